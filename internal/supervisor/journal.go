package supervisor

import (
	"encoding/json"
	"os"
	"time"

	"github.com/kiso-iac/kiso/internal/run"
)

// journal appends events to a run's log.
type journal struct {
	*os.File
	// last is the time of the newest event that an earlier supervisor wrote.
	last time.Time
}

func openJournal(path string) (*journal, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &journal{File: f}
	whole, err := run.ReadEvents(f, func(e run.Event) { j.last = e.Time })
	if err != nil {
		f.Close()
		return nil, err
	}
	// A line that a crash left unfinished would swallow the next event.
	if n, _ := f.ReadAt(make([]byte, 1), whole); n > 0 {
		_, _ = f.WriteString("\n") // as in write
	}
	return j, nil
}

// write ignores failure: a log that cannot be written must not stop an apply.
func (j *journal) write(e run.Event) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	} else if !e.Time.After(j.last) {
		return // a salvage reads the engine's output from its start
	}
	e.Time = e.Time.UTC()
	_ = json.NewEncoder(j.File).Encode(e)
}
