package store

import (
	"time"

	"github.com/kiso-iac/kiso/internal/run"
)

// StrayKey names a revision's stray. It has the revision's preview, because machines that share a history number it differently.
type StrayKey struct {
	Preview string `json:"preview"`
	Address string `json:"address"`
}

// Stray is a revision's stray that no later one has settled.
type Stray struct {
	run.Stray
	Preview string    `json:"preview"`
	Since   time.Time `json:"since"`
	// The rest is what a recovery found. It puts a predicted ID in ID.
	Fate Fate `json:"fate,omitempty"`
	// Needs has the changes that a waiting one waits for, and Detail the engine's reason
	// for a refused one, or the planned settings of an unidentified one.
	Needs  []string `json:"needs,omitempty"`
	Detail string   `json:"detail,omitempty"`
}

// Key returns the name by which a revision settles it.
func (s Stray) Key() StrayKey { return StrayKey{s.Preview, s.Address} }

// Fate is what a recovery does with a stray.
type Fate string

// The fates that settle a stray.
const (
	FateImport    Fate = "import"
	FateRecorded  Fate = "recorded"  // the state has it after all
	FateAbsent    Fate = "absent"    // it does not exist
	FateStateOnly Fate = "stateonly" // it existed nowhere but in the lost state
	FateForgotten Fate = "forgotten" // at the user's word
)

// The fates that leave it to the user.
const (
	FateUnidentified Fate = "unidentified" // its ID cannot be known
	FateOccupied     Fate = "occupied"     // another object has its address
	FateWaiting      Fate = "waiting"      // its import would apply other changes too
	FateRefused      Fate = "refused"      // by the engine or the provider
)

// Settles reports whether nothing is left to do once the recovery is applied.
func (f Fate) Settles() bool {
	return f == FateImport || f == FateRecorded || f == FateAbsent || f == FateStateOnly || f == FateForgotten
}
