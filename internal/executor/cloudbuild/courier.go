package cloudbuild

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/kiso-iac/kiso/internal/executor"
	"github.com/kiso-iac/kiso/internal/run"
)

// A courier takes what a run writes in its build to the bucket.
type courier struct {
	Step
	x        exchange
	local    executor.Local
	deadline time.Time
	applies  bool
	source   string // a plan's digest of it

	states  int
	written time.Time // of the last state that was sent
	parts   int
	offset  int64
	// unsent is the journal's next part. It must not grow between tries, as the first may have arrived.
	unsent []byte
}

// contentOf returns nil for a file that the run has not written.
func (c *courier) contentOf(name string, offset int64) ([]byte, error) {
	f, err := os.Open(filepath.Join(c.Dir, c.x.id, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(f)
}

// ship sends what is new of an apply's state, and of the journal.
func (c *courier) ship(ctx context.Context) error {
	return errors.Join(c.shipState(ctx), c.shipJournal(ctx))
}

func (c *courier) shipState(ctx context.Context) error {
	written := c.local.Written(c.x.id, run.FileState)
	if !c.applies || written.Equal(c.written) {
		return nil
	}
	state, err := c.contentOf(run.FileState, 0)
	if err != nil {
		return err
	}
	c.states++ // a try that seems to fail may still take its number
	if err = c.x.Ensure(ctx, numbered(keyStates, c.states), state); err == nil {
		c.written = written
	}
	return err
}

func (c *courier) shipJournal(ctx context.Context) (err error) {
	for retry := true; retry; {
		if retry = len(c.unsent) > 0; !retry {
			if c.unsent, err = c.contentOf(run.FileEvents, c.offset); len(c.unsent) == 0 {
				return err
			}
		}
		if err := c.x.Ensure(ctx, numbered(keyJournal, c.parts), c.unsent); err != nil {
			return err
		}
		c.parts, c.offset, c.unsent = c.parts+1, c.offset+int64(len(c.unsent)), nil
	}
	return nil
}

// deliver sends a run's outputs, its state first, and then the receipt. It can be repeated.
func (c *courier) deliver(ctx context.Context, result *run.Result) error {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	r := receipt{*result, map[string]string{run.FileSource: c.source}}
	for _, name := range outputs {
		if name == run.FileSource || c.applies && name != run.FileState && name != run.FileUnsaved {
			continue // an input
		}
		content, err := c.contentOf(name, 0)
		if err == nil && content != nil {
			r.Files[name], err = digest(content), c.x.Ensure(ctx, keyOutputs+"/"+name, content)
		}
		if err != nil {
			return err
		}
	}
	text, err := json.Marshal(r)
	if err := errors.Join(err, c.shipJournal(ctx)); err != nil {
		return err
	}
	if err := c.x.Ensure(ctx, keyReceipt, text); err != nil || c.applies {
		return err
	}
	return c.vouch(text)
}
