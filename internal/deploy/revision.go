package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kiso-iac/kiso/internal/executor"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// StaleError means that a preview no longer describes what an apply would do.
type StaleError struct{ Preview, Reason string }

func (e *StaleError) Error() string {
	return fmt.Sprintf("Preview %s is stale: %s. Nothing was applied; plan again.", e.Preview, e.Reason)
}

const stateChanged = "the state has changed since it was planned"

// checkApplicable refuses a preview that the store alone shows to be unfit.
func (s *Service) checkApplicable(ctx context.Context, p *store.Preview) error {
	if p.Status != store.PreviewReady {
		return fmt.Errorf("preview %s has no plan to apply (it is %s); plan again", p.ID, p.Status)
	}
	if r, err := store.Optional(s.store.RevisionOf(ctx, p.ID)); r != nil || err != nil {
		if err == nil {
			err = &StaleError{p.ID, "it was already used by " + r.ID()}
		}
		return err
	}
	var hash string
	switch backend := p.Config.Backend; backend.Kind {
	case run.BackendFile:
		state, err := tfstate.ReadFile(backend.Path)
		if err != nil {
			return err
		}
		hash = state.Hash
	default:
		last, err := store.Optional(s.store.LatestState(ctx, p.Deployment))
		if last == nil || backend.Kind == run.BackendOwn && last.Created.Before(p.Created) {
			return err // only the run can tell
		}
		hash = last.Hash
	}
	if hash != p.StateHash {
		return &StaleError{p.ID, stateChanged}
	}
	return nil
}

// applyPreview applies exactly an outcome's preview. It returns a revision if the
// engine's apply began, whatever the error, and the state that it left.
func (s *Service) applyPreview(ctx context.Context, o *Outcome, env []string) (*store.Revision, *tfstate.State, error) {
	t, p := o.target, o.Preview
	release, err := s.claim(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	if err := s.checkApplicable(ctx, p); err != nil {
		return nil, nil, err
	}
	job := executor.Job{
		ID: store.NewID("run"), Env: env, Files: files{},
		Spec: &run.Spec{Op: run.OpApply, Work: p.ID, Config: p.Config, StateHash: p.StateHash, Secrets: o.Plan.Secrets()},
	}
	var unread error // a run's result would only have its text, and hide an outage of the store
	for _, name := range []string{run.FileSource, run.FilePlanned, run.FilePlan} {
		job.Files[name] = func(w io.Writer) error {
			unread = s.previewFile(p.ID, name)(w)
			return unread
		}
	}
	if job.Spec.Config.Engine, err = s.cfg.Finder.Exact(ctx, p.Config.Engine); err != nil {
		return nil, nil, err
	}
	if err := s.addHostedState(ctx, t.Deployment, job); err != nil {
		return nil, nil, err
	}
	r := &store.Revision{Deployment: p.Deployment, Preview: p.ID, Run: job.ID, Created: time.Now().UTC(), Author: s.cfg.Author, Summary: p.Summary, Waivers: o.Waivers, BreakGlass: s.cfg.BreakGlass, Place: s.Place()}
	if err := s.store.BeginRevision(ctx, r); err != nil {
		return nil, nil, err
	}
	stop := s.checkpoint(ctx, r)
	result, err := s.perform(ctx, t.Name, job)
	if stop(); err != nil {
		return r, nil, err
	}
	state, err := s.finishRevision(context.WithoutCancel(ctx), r, result)
	switch {
	case err != nil:
		return r, nil, errors.Join(fmt.Errorf("record %s: %w", r.ID(), err), errors.New("the run's result is kept, and the next command will record it"))
	case result.Outcome == run.Stale:
		return nil, nil, &StaleError{p.ID, stateChanged}
	case !result.Began:
		return nil, nil, cmp.Or(unread, failure(result))
	}
	return r, state, failure(result)
}

// finishRevision stores the state that an apply left, then seals the revision,
// which frees the deployment. A run that changed nothing leaves no revision.
func (s *Service) finishRevision(ctx context.Context, r *store.Revision, result *run.Result) (*tfstate.State, error) {
	if !result.Began {
		if err := s.store.WithdrawRevision(ctx, r); err != nil {
			return nil, err
		}
		return nil, s.exec.Discard(r.Run)
	}
	stored, saved, err := s.keepApplied(ctx, r, result)
	if err != nil {
		return nil, err
	}
	if stored != nil {
		if r.StateVersion = stored.Number; stored.Unsaved {
			result.Diagnostics = append(result.Diagnostics, *s.unsavedState(stored))
		}
	}
	if result.Lost {
		if result.Strays, err = s.possibleStrays(ctx, r); err != nil {
			return nil, err
		}
	}
	r.Status = cmp.Or(map[run.Outcome]store.RevisionStatus{
		run.Succeeded: store.RevisionApplied, run.Cancelled: store.RevisionCancelled,
	}[result.Outcome], store.RevisionFailed)
	r.Finished, r.Diagnostics, r.Strays = time.Now().UTC(), result.Diagnostics, result.Strays
	log, err := s.runFile(r.Run, run.FileEvents)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if err := s.store.FinishRevision(ctx, r, log); err != nil {
		return nil, err
	}
	if saved.Raw == nil {
		saved = nil
	}
	return saved, errors.Join(s.auditFreed(ctx, r.Deployment, r.Author, "an apply", result), s.exec.Discard(r.Run))
}

// keepApplied stores the newest state that an apply left, if any. It also returns the one that the backend has.
func (s *Service) keepApplied(ctx context.Context, r *store.Revision, result *run.Result) (stored *store.StateVersion, saved *tfstate.State, err error) {
	saved, savedErr := s.runState(r.Run, run.FileState)
	newest, unsavedErr := s.runState(r.Run, run.FileUnsaved)
	if err := errors.Join(savedErr, unsavedErr); err != nil {
		return nil, nil, err
	}
	if newest.Raw == nil {
		newest = saved
	}
	if err = s.settle(ctx, r, result, newest); err == nil && newest.Raw != nil {
		stored, err = s.store.AddAppliedState(ctx, r, newest, newest != saved)
	}
	return stored, saved, err
}

// lastApplied returns the preview of a deployment's newest revision, or nil.
// It holds the engine, providers and backend settings that the deployment uses.
func (s *Service) lastApplied(ctx context.Context, d *store.Deployment) (*store.Preview, error) {
	r, err := store.Optional(s.store.LatestRevision(ctx, d.ID))
	if r == nil {
		return nil, err
	}
	return s.store.Preview(ctx, r.Preview)
}
