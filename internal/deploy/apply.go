package deploy

import (
	"context"

	"github.com/kiso-iac/kiso/internal/stack"
)

// Review is shown outcomes before any of their plans is applied, and returns
// an error unless they may be. Calls never overlap.
type Review func(outcomes []*Outcome) error

// Apply is Sequence.Apply on this machine.
func (p *Pipeline) Apply(ctx context.Context, stacks []*stack.Stack, review Review) ([]*Outcome, error) {
	outcomes, err := p.sequence().Apply(ctx, stacks, func(outcomes []*Outcome) error {
		defer p.forgetStates()
		return review(outcomes)
	})
	if err == nil {
		p.recordHandovers(context.WithoutCancel(ctx), outcomes)
	}
	return outcomes, err
}

// applyOutcome applies an outcome's preview, if it has changes and is fresh.
func (p *Pipeline) applyOutcome(ctx context.Context, o *Outcome) error {
	if o.Preview == nil {
		return nil
	}
	release, err := p.takeSlot(ctx)
	if err != nil {
		return err
	}
	defer release()
	// Even "no changes" holds only for the outputs that it was planned with.
	if err := p.checkUpstream(ctx, o.Preview); err != nil || o.Status == Unchanged {
		return err
	}
	// The stacks that were to be destroyed first must be by now.
	if err := p.protectStateBuckets(ctx, o, func(*stack.Stack) bool { return false }); err != nil {
		return err
	}
	if err := p.opts.Permit(ctx, o.Name); err != nil {
		return err
	}
	revision, state, err := p.applyPreview(ctx, o, p.ephemeralEnv(o.Preview.Config.Inputs))
	p.remember(o.Name, state)
	if o.Revision = revision; revision != nil {
		o.add(revision.Diagnostics)
	}
	if err == nil {
		o.Status = Applied
		p.seeApplied(o, state)
	}
	return err
}
