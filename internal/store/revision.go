package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
)

// RevisionStatus is how far an apply got.
type RevisionStatus string

// The statuses of a revision.
const (
	RevisionApplying  RevisionStatus = "applying"
	RevisionApplied   RevisionStatus = "applied"
	RevisionFailed    RevisionStatus = "failed"
	RevisionCancelled RevisionStatus = "cancelled"
)

// Revision is one apply of one preview.
type Revision struct {
	Deployment string         `json:"deployment"`
	Number     int            `json:"number"`
	Preview    string         `json:"preview"`
	Run        string         `json:"run"`
	Status     RevisionStatus `json:"status"`
	Created    time.Time      `json:"created"`
	Finished   time.Time      `json:"finished,omitzero"`
	Author     string         `json:"author"`
	Summary    plan.Summary   `json:"summary"`
	// StateVersion is the state that it left, or 0 if there was none.
	StateVersion int              `json:"state_version,omitempty"`
	Diagnostics  []run.Diagnostic `json:"diagnostics,omitempty"`
	Strays       []run.Stray      `json:"strays,omitempty"`
	// Settled names the earlier revisions' strays that are strays no longer.
	Settled []StrayKey `json:"settled,omitempty"`
	// Waivers are those that let the preview through, or quieted its warnings.
	Waivers []check.Waiver `json:"waivers,omitempty"`
	// BreakGlass is the reason given for applying a protected environment by hand.
	BreakGlass string `json:"break_glass,omitempty"`
	// Place is where its run is: a machine, a build service, or with "" the store's own folder.
	Place string `json:"place,omitempty"`
	// Lost says that somebody unlocked the deployment without word from that place.
	Lost bool `json:"lost,omitempty"`
}

// ID returns the revision's name, such as "r-0".
func (r *Revision) ID() string { return "r-" + strconv.Itoa(r.Number) }

// ParseRevisionID is the reverse of Revision.ID.
func ParseRevisionID(id string) (int, bool) {
	digits, ok := strings.CutPrefix(strings.ToLower(id), "r-")
	n, err := strconv.ParseUint(digits, 10, 31)
	return int(n), ok && err == nil
}

const insertRevision = `INSERT INTO revisions (deployment, number, preview, status, record) VALUES ($1, $2, $3, $4, $5)`

func revisionKey(r *Revision) string {
	return fmt.Sprintf("%s/revisions/%s", deploymentKey(r.Deployment), r.ID())
}

// BeginRevision numbers a revision and takes its deployment's lock. It fails
// if another is being applied, or if the preview was applied before.
func (s *Store) BeginRevision(ctx context.Context, r *Revision) error {
	err := s.on(ctx).QueryRowContext(ctx, `SELECT COALESCE(MAX(number) + 1, 0) FROM revisions WHERE deployment = $1`,
		r.Deployment).Scan(&r.Number)
	if err != nil {
		return outage(err)
	}
	// A revision that a restored database has forgotten still has its log, which must not pass for this one's.
	for ; ; r.Number++ {
		if err := s.exists(ctx, revisionKey(r)+"/"+run.FileEvents); errors.Is(err, ErrNotFound) {
			break
		} else if err != nil {
			return err
		}
	}
	r.Status = RevisionApplying
	return s.exec(ctx, insertRevision,
		r, r.Deployment, r.Number, r.Preview, r.Status)
}

// FinishRevision seals a revision with its log and frees the lock. It may be repeated.
func (s *Store) FinishRevision(ctx context.Context, r *Revision, log io.Reader) error {
	if err := s.create(ctx, revisionKey(r)+"/"+run.FileEvents, log); err != nil {
		return err
	}
	if err := s.createRecord(ctx, revisionKey(r)+"/revision.json", "revision", r); err != nil {
		return err
	}
	return s.exec(ctx, `UPDATE revisions SET status = $2, record = $3 WHERE preview = $1 AND status = 'applying'`, r, r.Preview, r.Status)
}

// WithdrawRevision forgets a revision whose apply never began, and frees the lock.
func (s *Store) WithdrawRevision(ctx context.Context, r *Revision) error {
	_, err := s.change(ctx, `DELETE FROM revisions WHERE preview = $1 AND status = 'applying'`, r.Preview)
	return err
}

// Revision returns one revision of a deployment.
func (s *Store) Revision(ctx context.Context, deployment string, number int) (*Revision, error) {
	return one[Revision](ctx, s, `SELECT record FROM revisions WHERE deployment = $1 AND number = $2`, deployment, number)
}

// RevisionOf returns the revision that applied a preview.
func (s *Store) RevisionOf(ctx context.Context, preview string) (*Revision, error) {
	return one[Revision](ctx, s, `SELECT record FROM revisions WHERE preview = $1`, preview)
}

// LatestRevision returns a deployment's newest revision.
func (s *Store) LatestRevision(ctx context.Context, deployment string) (*Revision, error) {
	return one[Revision](ctx, s, `SELECT record FROM revisions WHERE deployment = $1 ORDER BY number DESC`, deployment)
}

// Revisions returns a deployment's revisions, oldest first.
func (s *Store) Revisions(ctx context.Context, deployment string) ([]*Revision, error) {
	return list[Revision](ctx, s, `SELECT record FROM revisions WHERE deployment = $1 ORDER BY number`, deployment)
}

// OpenRevisionLog opens a finished revision's journal.
func (s *Store) OpenRevisionLog(r *Revision) (io.ReadCloser, error) {
	return s.openOf(revisionKey(r)+"/"+run.FileEvents, r.Preview)
}
