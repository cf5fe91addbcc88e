package cloudbuild

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/executor"
	"github.com/kiso-iac/kiso/internal/pause"
	"github.com/kiso-iac/kiso/internal/run"
)

// Target says where and as whom a deployment's builds run.
type Target struct {
	// Deployment is the pipeline's ID.
	Deployment, Project, Region string
	// Account is an email. Pool is empty for Google's default one.
	Account, Pool string
	// Scratch is a folder for the outputs on their way to the store.
	Scratch string
	// Found is told the ID of each build that is followed.
	Found func(build string)
}

// Executor has one deployment's runs in builds. Its methods keep the contract of executor.Local.
type Executor struct {
	*Service
	target  Target
	scratch executor.Local
	// launches holds a launch by run ID, as a head start: an Attach can do without.
	launches sync.Map
}

// Executor returns one for a target.
func (s *Service) Executor(t Target) *Executor {
	return &Executor{Service: s, target: t, scratch: executor.Local{Dir: t.Scratch}}
}

// Place is the same on every worker that has the bucket. In another, no claim would hold a build back.
func (e *Executor) Place() string {
	return executor.BuildPlaces + strings.TrimPrefix(e.bucket.URL, "gs://") + "/" + e.target.Deployment
}

func (e *Executor) parent() string {
	return "projects/" + e.target.Project + "/locations/" + e.target.Region
}

func (e *Executor) folderOf(account string) *bucket.Bucket {
	return e.bucket.Below("accounts/" + account)
}

// enter records a run unless it is, and returns the entry that holds.
func (e *Executor) enter(ctx context.Context, id string, offered entry) (held entry, err error) {
	if err := e.bucket.PutRecord(ctx, "runs/"+id, "run", offered); err != nil {
		return held, err
	}
	return held, e.bucket.GetRecord(ctx, "runs/"+id, &held)
}

// lookUp returns nil for a run that has no objects.
func (e *Executor) lookUp(ctx context.Context, id string) (*watch, error) {
	var held entry
	err := e.bucket.GetRecord(ctx, "runs/"+id, &held)
	if errors.Is(err, bucket.ErrNotFound) || err == nil && held.Account == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return e.watch(id, held), nil
}

// callLimit bounds one exchange with Google, its retries included, and transferLimit that of a run's files.
const (
	callLimit     = time.Minute
	transferLimit = 15 * time.Minute
)

// with calls do unless the run has no objects.
func (e *Executor) with(id string, limit time.Duration, do func(context.Context, *watch) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	w, err := e.lookUp(ctx, id)
	if w == nil {
		return err
	}
	return do(ctx, w)
}

// Follow passes on a run's events for as long as it has a build.
func (e *Executor) Follow(ctx context.Context, id string, offset int64, each func(run.Event)) (int64, error) {
	w, err := e.lookUp(ctx, id)
	if w == nil {
		return offset, err
	}
	for w.offset = offset; ; {
		busy := e.Busy(id)
		if err := w.relay(ctx, each); err != nil || !busy {
			return w.offset, err
		}
		if !pause.For(ctx, lookEvery*e.Emulator.interval()) {
			return w.offset, context.Cause(ctx)
		}
	}
}

// Busy reports whether the run has a build that has not ended, or there is no telling.
func (e *Executor) Busy(id string) (busy bool) {
	err := e.with(id, callLimit, func(ctx context.Context, _ *watch) error {
		builds, err := e.tagged(ctx, id)
		busy = len(live(builds)) > 0
		return err
	})
	return busy || err != nil
}

// Cancel asks a run's engine to save and stop, or with force has it killed. Either way the
// build goes on to hand over its state; Attach cancels one that does not.
func (e *Executor) Cancel(id string, force bool) error {
	key := keyCancel
	if force {
		key = keyKill
	}
	return e.with(id, callLimit, func(ctx context.Context, w *watch) error { return w.x.Ensure(ctx, key, nil) })
}

// Open opens a file of a run whose result Attach has returned.
func (e *Executor) Open(id, name string) (io.ReadCloser, error) { return e.scratch.Open(id, name) }

// Discard deletes a run's files.
func (e *Executor) Discard(id string) error {
	// The run is recorded, so this is no reason to fail it.
	if err := e.with(id, transferLimit, func(ctx context.Context, w *watch) error { return w.x.account.RemoveAll(ctx, id) }); err != nil {
		e.log.Warn("a build's files are left in the bucket", "run", id, "error", err)
	}
	return e.scratch.Discard(id)
}
