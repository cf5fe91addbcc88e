package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// locate returns where a target's state is, without finding an engine.
func (p *Pipeline) locate(ctx context.Context, t *Target) (run.Backend, error) {
	if t.Stack != nil && t.Stack.Err == nil {
		last, err := p.lastApplied(ctx, t.Deployment)
		return p.backend(t, last), err
	}
	old, err := p.fallback(ctx, t)
	if err != nil {
		return run.Backend{}, err
	}
	return old.Config.Backend, nil
}

// fallback returns the preview that stands in for a stack whose files are gone or broken.
func (p *Pipeline) fallback(ctx context.Context, t *Target) (*store.Preview, error) {
	old, err := p.lastKnown(ctx, t.Deployment)
	switch {
	case old != nil || err != nil:
		return old, err
	case t.Stack != nil:
		return nil, cmp.Or(p.keepInside(t.Stack), configError(p.repo, t.Stack.Err))
	}
	return nil, errNoSource
}

// stateRun has the engine do something to a target's state. The caller holds
// the claim. It returns the state if the run read one.
func (p *Pipeline) stateRun(ctx context.Context, t *Target, op run.Op, adjust func(*run.Spec, files)) (*run.Result, *tfstate.State, error) {
	d, err := p.draftStateRun(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	job, err := p.job(ctx, t, d, store.NewID("run"), op)
	if err != nil {
		return nil, nil, err
	}
	adjust(job.Spec, job.Files)
	result, err := p.perform(ctx, t.Name, job)
	if err != nil {
		return nil, nil, err
	}
	state, err := p.runState(job.ID, run.FileState)
	return result, state, errors.Join(failure(result), err, p.exec.Discard(job.ID))
}

func (p *Pipeline) draftStateRun(ctx context.Context, t *Target) (*draft, error) {
	if t.Stack == nil || t.Stack.Err != nil {
		old, err := p.fallback(ctx, t)
		if err != nil {
			return nil, err
		}
		return p.draftPreview(ctx, t, old)
	}
	d, err := p.draftStack(ctx, t, "")
	if err != nil {
		return nil, err
	}
	return d, p.addInputs(d, t.Stack, nil)
}

// State returns a target's present state, after any run that is changing it.
func (p *Pipeline) State(ctx context.Context, t *Target) (*tfstate.State, error) {
	release, err := p.claim(ctx, t)
	if err != nil {
		return nil, err
	}
	defer release()
	state, _, err := p.readState(ctx, t)
	return state, err
}

// Outputs returns those of a target's present state, with the sensitive ones masked unless reveal is set.
func (p *Pipeline) Outputs(ctx context.Context, t *Target, reveal bool) (map[string]tfstate.Output, error) {
	switch state, err := p.State(ctx, t); {
	case err != nil:
		return nil, err
	case state.Encrypted:
		return nil, fmt.Errorf("the state of %s is encrypted, which Kiso does not read; run `tofu output` in its folder", t.Name)
	case reveal:
		return state.Outputs, nil
	default:
		return state.MaskedOutputs(), nil
	}
}

func (p *Pipeline) readState(ctx context.Context, t *Target) (*tfstate.State, run.Backend, error) {
	backend, err := p.locate(ctx, t)
	if err != nil {
		return nil, backend, err
	}
	var state *tfstate.State
	switch backend.Kind {
	case run.BackendHosted:
		state, err = p.latestCopy(ctx, t.Deployment.ID)
	case run.BackendFile:
		state, err = tfstate.ReadFile(backend.Path)
	case run.BackendOwn:
		_, state, err = p.stateRun(ctx, t, run.OpPull, func(*run.Spec, files) {})
	}
	if err != nil {
		return nil, backend, err
	}
	doubt, err := p.observe(ctx, t.Deployment.ID, backend, state)
	if doubt != nil {
		p.note(t.Name, "%s", doubt.Error())
	}
	return state, backend, err
}

// StateVersion returns one of Kiso's copies of a target's state.
func (p *Pipeline) StateVersion(ctx context.Context, t *Target, number int) (*tfstate.State, error) {
	v, err := p.store.StateVersion(ctx, t.Deployment.ID, number)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("%s has no state version %d; `kiso state versions` lists them", t.Name, number)
	}
	if err != nil {
		return nil, err
	}
	return p.store.ReadState(v)
}

// StateVersions lists Kiso's copies of a target's state, oldest first.
func (p *Pipeline) StateVersions(ctx context.Context, t *Target) ([]*store.StateVersion, error) {
	return p.store.StateVersions(ctx, t.Deployment.ID)
}

// PushState replaces a target's state, keeping a copy of the one it replaces.
// Without force it refuses another lineage or an older serial.
func (p *Pipeline) PushState(ctx context.Context, t *Target, next *tfstate.State, force bool) (*store.StateVersion, error) {
	if next.Raw == nil {
		return nil, errors.New("the state to push is empty")
	}
	release, err := p.claim(ctx, t)
	if err != nil {
		return nil, err
	}
	defer release()
	current, backend, err := p.readState(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := current.CheckSuccessor(next); err != nil && !force {
		return nil, &run.Diagnostic{Summary: "That state was not pushed: " + err.Error(), Next: "Add --force if you mean to replace the current state."}
	}
	if backend.Kind != run.BackendHosted {
		_, next, err = p.stateRun(ctx, t, run.OpPush, func(spec *run.Spec, in files) {
			spec.Force, in[run.FilePush] = force, bytesOf(next.Raw)
		})
		if err != nil {
			return nil, err
		}
	}
	ctx = context.WithoutCancel(ctx)
	v, err := p.store.AddState(ctx, store.StateVersion{Deployment: t.Deployment.ID, Origin: originPush}, next)
	if err != nil {
		return nil, err
	}
	return v, p.audit(ctx, t, "state push", fmt.Sprintf("state version %d", v.Number))
}

func (p *Pipeline) audit(ctx context.Context, t *Target, action, detail string) error {
	return p.store.Audit(ctx, store.AuditEntry{Deployment: t.Deployment.ID, Author: p.cfg.Author, Action: action, Detail: detail})
}

// Unlock frees a target's state: it stops a run of Kiso's that holds it, then
// breaks the backend's own lock. Each holder is put to confirm first, and
// recorded. It reports whether anything was locked.
func (p *Pipeline) Unlock(ctx context.Context, t *Target, confirm func(holder string) error) (bool, error) {
	stopped, err := p.stopRun(ctx, t, confirm)
	if err != nil {
		return false, err
	}
	release, err := p.claim(ctx, t)
	if err != nil {
		return false, err
	}
	defer release()
	// The locks of hosted and local state end with the engine's process.
	backend, err := p.locate(ctx, t)
	if err != nil || backend.Kind == run.BackendHosted || backend.Kind == run.BackendFile && stopped {
		return stopped, err
	}
	result, _, err := p.stateRun(ctx, t, run.OpUnlock, func(*run.Spec, files) {})
	if err != nil || result.Holder == nil {
		return stopped, err
	}
	lock := result.Holder
	holder := fmt.Sprintf("%s since %s (lock %s)", lock.Who, lock.Created, lock.ID)
	if backend.Kind == run.BackendFile {
		return false, &run.Diagnostic{Summary: "The state file is locked by " + holder, Next: "That engine is still running. Stop it, and its lock goes with it."}
	}
	if err := confirm(holder); err != nil {
		return false, err
	}
	if _, _, err := p.stateRun(ctx, t, run.OpUnlock, func(spec *run.Spec, _ files) { spec.LockID = lock.ID }); err != nil {
		return false, err
	}
	return true, p.audit(context.WithoutCancel(ctx), t, "unlock", holder)
}

// stopGrace is how long an engine gets to save before an unlock kills it.
const stopGrace = time.Minute

func (p *Pipeline) stopRun(ctx context.Context, t *Target, confirm func(string) error) (bool, error) {
	u, err := p.unfinished(ctx, t.Deployment)
	id := u.runID()
	if p.elsewhere(u) {
		if err := confirm(u.String() + ", whose engine Kiso cannot see; go on only if you know that it is dead"); err != nil {
			return false, err
		}
		return true, p.GiveUp(ctx, u.revision, nil)
	}
	if err != nil || id == "" || !p.exec.Busy(id) {
		return false, err
	}
	if err := confirm(u.String() + ", which is still running and will be stopped"); err != nil {
		return false, err
	}
	if err := errors.Join(p.audit(ctx, t, "unlock", "stopped "+u.String()), p.exec.Cancel(id, false)); err != nil {
		return false, err
	}
	// The caller's claim waits for the run's end; the timer only makes sure that there is one.
	time.AfterFunc(stopGrace, func() { _ = p.exec.Cancel(id, true) })
	return true, nil
}
