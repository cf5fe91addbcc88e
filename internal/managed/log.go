package managed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/kiso-iac/kiso/internal/pause"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// logInterval is how often a log is written, and read by those who follow it.
const logInterval = 100 * time.Millisecond

// jobLog sends a job's events to the store, where any server can read them.
type jobLog struct {
	store   *store.Store
	job     string
	closing chan struct{}
	sender  sync.WaitGroup
	sending sync.Mutex

	mu     sync.Mutex
	unsent []byte
	// seen holds every line, since an apply that is picked up tells all its events again.
	seen map[string]bool
}

func (s *Service) openLog(ctx context.Context, job string) (*jobLog, error) {
	earlier, _, err := s.store.ReadLog(ctx, job, 0)
	if err != nil {
		return nil, err
	}
	l := &jobLog{store: s.store, job: job, closing: make(chan struct{}), seen: map[string]bool{}}
	for line := range strings.Lines(string(earlier)) {
		l.seen[line] = true
	}
	l.sender.Go(func() {
		for open := true; open; {
			select {
			case <-l.closing:
				open = false
			case <-time.After(logInterval):
			}
			_ = l.flush(ctx) // a log that cannot be written must not stop an apply, and the next flush tries again
		}
	})
	return l, nil
}

func (l *jobLog) close() {
	close(l.closing)
	l.sender.Wait()
}

// add reports whether the event is new.
func (l *jobLog) add(e run.Event) bool {
	text, _ := json.Marshal(e) // only strings, numbers and a time
	line := string(text) + "\n"
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen[line] {
		return false
	}
	l.seen[line], l.unsent = true, append(l.unsent, line...)
	return true
}

func (l *jobLog) flush(ctx context.Context) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	l.mu.Lock()
	lines := l.unsent
	l.mu.Unlock()
	if len(lines) == 0 {
		return nil
	}
	if err := l.store.AppendLog(ctx, l.job, lines); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsent = l.unsent[len(lines):]
	return nil
}

// Follow passes on the events of a revision or a preview until it ends.
func (s *Service) Follow(ctx context.Context, name string, use func(run.Event), caughtUp func()) error {
	for part := 0; ; {
		j, report, err := s.job(ctx, name)
		if err != nil {
			return err
		}
		var lines []byte
		if lines, part, err = s.store.ReadLog(ctx, j.ID, part); err != nil {
			return err
		}
		_, _ = run.ReadEvents(bytes.NewReader(lines), use) // memory cannot fail to be read
		if caughtUp(); report.Ended() {
			if part == 0 {
				return s.replayExpired(ctx, j, use)
			}
			return nil
		}
		if !pause.For(ctx, logInterval) {
			return ctx.Err()
		}
	}
}

// replayExpired passes on what the pipeline keeps for good of a job whose log has expired.
func (s *Service) replayExpired(ctx context.Context, j job, use func(run.Event)) error {
	if _, err := s.store.Preview(ctx, j.Preview); errors.Is(err, store.ErrNotFound) {
		return nil
	}
	e, err := s.Deploy.EntryOf(ctx, j.Preview)
	if err != nil {
		return err
	}
	return s.Deploy.LogSoFar(e, use)
}
