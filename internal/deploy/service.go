// Package deploy is the pipeline: source, preview, approval, revision, state
// version. Every transition is stored before it is acted on, so any command
// can finish what a killed one began. It knows nothing of terminals or HTTP.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/kiso-iac/kiso/internal/engine"
	"github.com/kiso-iac/kiso/internal/executor"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// Config is how a Service reaches the world.
type Config struct {
	// Dir holds the store and the runs. Rehearsals have their own.
	Dir string
	// Store says where else the store is, and how it is encrypted. Its Dir is ignored.
	Store store.Config
	// Executor, if set, has the runs instead of this machine.
	Executor Executor
	// Repository tells this repository's deployments from others in the store.
	Repository string
	// Author and Commit are recorded on what the service makes.
	Author, Commit string
	// Engine is the user's choice of engine, which beats kiso.yaml's.
	Engine string
	Finder *engine.Finder
	Mirror engine.Mirror
	// Sandbox makes every run a rehearsal.
	Sandbox *run.Sandbox
	// Confinement is set on a server, and Env is added to each run's environment.
	Confinement *run.Confinement
	Env         []string
	// ReadOnly says that the account may not write to a backend, so plans take no lock.
	ReadOnly bool
	// Disposable says that this machine's files end with the command, so no state may be kept in them.
	Disposable bool
	// PullRequest is recorded on previews, and BreakGlass on revisions.
	PullRequest, BreakGlass string
	LockTimeout             time.Duration
	Parallelism             int
	Broker                  run.Broker
	// PreviewTTL is how long a preview that nobody applies is kept.
	PreviewTTL time.Duration
	// Observe is told each event of each stack's runs, from any goroutine.
	Observe func(stack string, e run.Event)
	// Kill is closed to kill the engines that a cancelled context is still waiting for.
	Kill <-chan struct{}
	// Detach is closed to stop waiting for runs. An apply then goes on, and any other is cancelled.
	Detach <-chan struct{}

	begun func(*store.Preview) // see Pipeline.OnPreview
}

// Service runs previews and revisions on this machine.
type Service struct {
	cfg   Config
	store *store.Store
	local executor.Local
	exec  Executor
}

// Open opens the store and records every run that ended with nobody watching.
func Open(ctx context.Context, cfg Config) (*Service, error) {
	cfg.Store.Dir = cfg.Dir
	st, err := store.Open(ctx, cfg.Store)
	if err != nil {
		return nil, err
	}
	s := &Service{cfg: cfg, store: st, local: executor.Local{Dir: filepath.Join(cfg.Dir, "runs")}}
	if err = st.CheckKind(ctx, cfg.Sandbox != nil); err == nil && st.Shared() {
		s.local.Machine, err = executor.MachineOf(ctx, s.local.Dir)
	}
	if s.exec = s.local; err == nil {
		err = s.Tidy(ctx)
	}
	// A shared store's servers see to that, with their own settings.
	if err == nil && !st.Shared() {
		err = st.ExpirePreviews(ctx, time.Now().Add(-cfg.PreviewTTL))
	}
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return s, nil
}

// With returns a service on the same store, with some settings changed.
func (s *Service) With(change func(*Config)) *Service {
	other := *s
	if change(&other.cfg); other.cfg.Executor != nil {
		other.exec = other.cfg.Executor
	}
	return &other
}

// Store returns the store, in which a server keeps its own records too.
func (s *Service) Store() *store.Store { return s.store }

// Close releases the store.
func (s *Service) Close() error { return s.store.Close() }

func (s *Service) note(stack, format string, args ...any) {
	s.cfg.Observe(stack, run.Event{Time: time.Now(), Kind: run.EventNote, Text: fmt.Sprintf(format, args...)})
}

// files are the writers of a run's input files, by name.
type files = map[string]func(io.Writer) error

// perform starts a job and waits for its result. The end of ctx cancels the
// run but not the wait, because the engine still has state to save.
func (s *Service) perform(ctx context.Context, stack string, job executor.Job) (*run.Result, error) {
	job.Spec.Mirror, job.Spec.Sandbox = s.cfg.Mirror, s.cfg.Sandbox
	job.Spec.LockTimeout, job.Spec.Parallelism, job.Spec.Broker = s.cfg.LockTimeout, s.cfg.Parallelism, s.cfg.Broker
	job.Spec.NoLock = s.cfg.ReadOnly && job.Spec.Op == run.OpPlan && job.Spec.Config.Backend.Kind == run.BackendOwn
	job.Spec.Confinement, job.Env = s.cfg.Confinement, append(job.Env, s.cfg.Env...)
	if err := s.exec.Start(job); err != nil {
		return neverStarted(err), nil
	}
	done := make(chan struct{})
	defer close(done)
	go func() {
		for i, signal := range []<-chan struct{}{ctx.Done(), s.cfg.Kill} {
			select {
			case <-done:
				return
			case <-signal:
				if err := s.exec.Cancel(job.ID, i > 0); err != nil {
					s.note(stack, "cannot stop the run: %v", err)
				}
			}
		}
	}()
	result, err := s.attach(context.WithoutCancel(ctx), job.ID, func(e run.Event) { s.cfg.Observe(stack, e) })
	if errors.Is(err, ErrDetached) && job.Spec.Op == run.OpPlan {
		err = errors.Join(err, s.exec.Cancel(job.ID, false))
	}
	return result, err
}

// attach waits for a run's result.
func (s *Service) attach(ctx context.Context, id string, each func(run.Event)) (*run.Result, error) {
	ctx, stop := s.detachable(ctx)
	defer stop()
	result, err := s.exec.Attach(ctx, id, s.cfg.Env, 0, each)
	if errors.Is(err, executor.ErrNotStarted) {
		return neverStarted(err), nil
	}
	return result, err
}

func neverStarted(err error) *run.Result {
	return &run.Result{Outcome: run.Failed, Diagnostics: run.Diagnose(err)}
}

// failure returns why a run did not succeed, or nil.
func failure(result *run.Result) error {
	errs, _ := run.Split(result.Diagnostics)
	switch {
	case result.Outcome == run.Succeeded:
		return nil
	case result.Outcome == run.Cancelled:
		return context.Canceled
	case len(errs) > 0:
		return errs
	}
	return fmt.Errorf("the run ended as %s", result.Outcome)
}

// copyOf returns a writer of what open yields.
func copyOf(open func() (io.ReadCloser, error)) func(io.Writer) error {
	return func(w io.Writer) error {
		r, err := open()
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = io.Copy(w, r)
		return err
	}
}

func bytesOf(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

func (s *Service) previewFile(id, name string) func(io.Writer) error {
	return copyOf(func() (io.ReadCloser, error) { return s.store.OpenPreviewFile(id, name) })
}

// runFile opens one of a run's files, or an empty one if the run never wrote it.
func (s *Service) runFile(id, name string) (io.ReadCloser, error) {
	f, err := s.exec.Open(id, name)
	if errors.Is(err, os.ErrNotExist) {
		return os.Open(os.DevNull)
	}
	return f, err
}
