package deploy

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/engine"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/stack"
)

// Plan is Sequence.Plan on this machine.
func (p *Pipeline) Plan(ctx context.Context, stacks []*stack.Stack) []*Outcome {
	return p.sequence().Plan(ctx, stacks)
}

func (p *Pipeline) sequence() Sequence {
	return Sequence{
		Repo: p.repo, Destroy: p.opts.Mode.Destroy, PlanOne: p.planStack, ApplyOne: p.applyOutcome,
		Check: func(ctx context.Context, outcomes []*Outcome) {
			if p.check(ctx, outcomes); p.opts.Mode.Destroy {
				p.spareNeeded(ctx, outcomes)
				p.warnOfDependents(ctx, outcomes)
			}
		},
		Drop: func(o *Outcome) { p.see(o.Name, nil) }, Observe: p.cfg.Observe,
	}
}

// planStack plans one stack, given what became of those it needs.
func (p *Pipeline) planStack(ctx context.Context, o *Outcome, before Earlier, forApply bool) {
	err := p.tryPlan(ctx, o, before, forApply)
	// What a data source looks up may be exactly what an upstream apply will create.
	if upstream := before.find((*Outcome).Pending); upstream != nil && onlyDataSourcesFailed(err) {
		*o = Outcome{Name: o.Name, stack: o.stack, target: o.target}
		err = waitFor("%s cannot be read until %s is applied", run.Diagnose(err)[0].Address, upstream.Name)
	}
	// So may the bucket that is to hold the state.
	if upstream := before.find((*Outcome).Pending); upstream != nil && err != nil && strings.Contains(err.Error(), "storage: bucket doesn't exist") {
		*o = Outcome{Name: o.Name, stack: o.stack, target: o.target}
		err = waitFor("its state bucket does not exist until %s is applied", upstream.Name)
	}
	o.Finish(err)
}

func (p *Pipeline) tryPlan(ctx context.Context, o *Outcome, before Earlier, forApply bool) error {
	if o.stack.Err != nil {
		return p.fault(o.stack)
	}
	if upstream := before.find(func(u *Outcome) bool { return u.Status == Waiting && readsOutputs(o.stack, u.stack) }); upstream != nil {
		return waitFor("needs %s, which is waiting", upstream.Name)
	}
	release, err := p.takeSlot(ctx)
	if err != nil {
		return err
	}
	defer release()
	if o.target, err = p.Target(ctx, o.stack); err != nil {
		return err
	}
	for kind := engine.Kind(""); ; kind = otherKind(o.Preview.Config.Engine.Kind) {
		d, err := p.draftPlan(ctx, o.target, before, kind)
		if _, waiting := errors.AsType[*waitingError](err); waiting && p.opts.Mode.Destroy {
			return p.planFromHistory(ctx, o, err, forApply)
		}
		if err != nil {
			return err
		}
		d.forApply = forApply
		if err = p.planDraft(ctx, o, d); p.cfg.ReadOnly && p.cfg.Disposable && lacksState(err) {
			// Such a plan is only read, so a state that is known to be absent need not be the real one.
			*o = Outcome{Name: o.Name, stack: o.stack, target: o.target}
			d.preview.Config.Backend = run.Backend{Kind: run.BackendFile, Path: filepath.Join(p.cfg.Dir, "absent", o.target.Deployment.ID, "terraform.tfstate")}
			err = p.planDraft(ctx, o, d)
		}
		switch {
		case err == nil:
			return p.saveProviderLock(o.stack, o.Preview)
		case !errors.Is(err, errOtherEngine):
			return err
		}
	}
}

// lacksState recognises the gcs backend's init failing to create a missing state, which it first locks.
func lacksState(err error) bool {
	return err != nil && strings.Contains(err.Error(), ".tflock") && (strings.Contains(err.Error(), "storage.objects.create") || strings.Contains(err.Error(), "Error 403"))
}

func (p *Pipeline) draftPlan(ctx context.Context, t *Target, before Earlier, kind engine.Kind) (*draft, error) {
	d, err := p.draftStack(ctx, t, kind)
	if err != nil {
		return nil, err
	}
	linked, err := p.resolveLinks(ctx, d, t.Stack, before)
	if err != nil {
		return nil, err
	}
	if err := p.resolveRemoteStates(ctx, d, before); err != nil {
		return nil, err
	}
	return d, p.addInputs(d, t.Stack, linked)
}

// planDraft creates a draft's preview and notes it on the outcome.
func (p *Pipeline) planDraft(ctx context.Context, o *Outcome, d *draft) error {
	if o.stack != nil {
		d.preview.StateID = o.stack.StateID()
	}
	made, err := p.createPreview(ctx, o.target, d)
	if o.Preview, o.Plan = made.Preview, made.plan; made.Preview != nil {
		o.add(made.Diagnostics)
	}
	if err != nil {
		return err
	}
	p.remember(o.Name, made.state)
	o.Status = Unchanged
	if made.Changes {
		o.Status = Planned
	}
	return nil
}

// planFromHistory plans a destroy that today's files cannot express, because
// they or the outputs they need are gone, from the source and inputs last used.
func (p *Pipeline) planFromHistory(ctx context.Context, o *Outcome, cause error, forApply bool) error {
	state, err := p.State(ctx, o.target)
	if err != nil {
		return err
	}
	if state.Count() == 0 && len(state.Outputs) == 0 {
		o.Status = Unchanged
		return nil
	}
	old, err := p.lastKnown(ctx, o.target.Deployment)
	if err != nil {
		return err
	}
	if old == nil {
		return errors.New(cause.Error()) // no longer something to wait for
	}
	d, err := p.draftPreview(ctx, o.target, old)
	if err != nil {
		return err
	}
	d.forApply = forApply
	if err := p.resolveRemoteStates(ctx, d, nil); err != nil {
		return err
	}
	return p.planDraft(ctx, o, d)
}

func readsOutputs(st, from *stack.Stack) bool {
	return slices.ContainsFunc(st.Links, func(l stack.Link) bool { return l.From == from }) ||
		slices.ContainsFunc(st.RemoteStates, func(r stack.RemoteState) bool { return r.From == from })
}

var dataAddress = regexp.MustCompile(`^(module\.[^.\[]+(\[.*?\])?\.)*data\.`)

func onlyDataSourcesFailed(err error) bool {
	errs, ok := errors.AsType[run.Errors](err)
	// OpenTofu reports a missing remote state twice, once with the address only in the summary.
	return ok && !slices.ContainsFunc(errs, func(d run.Diagnostic) bool { return !dataAddress.MatchString(cmp.Or(d.Address, d.Summary)) })
}
