package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
)

// Status is where a stack stands at the end of a step.
type Status string

// The statuses.
const (
	Planned   Status = "planned" // changes are pending
	Unchanged Status = "unchanged"
	Applied   Status = "applied"
	Waiting   Status = "waiting" // for another stack's outputs
	Blocked   Status = "blocked" // by error findings
	Failed    Status = "failed"
	Skipped   Status = "skipped"
)

// Outcome is what became of one stack.
type Outcome struct {
	Name   string
	Status Status
	// Reason says why it is waiting or was skipped.
	Reason string
	// Stale says why its preview could no longer be applied, if that is how it failed.
	Stale string
	// Outage says that it failed because the store did.
	Outage      bool
	Preview     *store.Preview
	Plan        *plan.Plan
	Revision    *store.Revision
	Diagnostics []run.Diagnostic
	// Checks is what the rules say of the plan, and Waivers those that took effect on it.
	Checks  check.Report
	Waivers []check.Waiver

	stack  *stack.Stack // nil if it has left the repository
	target *Target
}

// waitingError means that a stack cannot be planned until another is applied.
type waitingError struct{ reason string }

func (e *waitingError) Error() string { return e.reason }

// Stack returns nil if the stack has left the repository.
func (o *Outcome) Stack() *stack.Stack { return o.stack }

// Pending reports whether the stack has, or may have, something to apply.
func (o *Outcome) Pending() bool { return o.Status == Planned || o.Status == Waiting }

// Done reports whether the stack is as its plan wants it.
func (o *Outcome) Done() bool { return o.Status == Applied || o.Status == Unchanged }

// Broken reports whether the stack failed, is blocked, or was skipped.
func (o *Outcome) Broken() bool {
	return o.Status == Failed || o.Status == Blocked || o.Status == Skipped
}

func (o *Outcome) hold(status Status, reason string) { o.Status, o.Reason = status, reason }

// Finish sets the status that an error stands for; nil leaves it as it is.
func (o *Outcome) Finish(err error) {
	if wait, ok := errors.AsType[*waitingError](err); ok {
		o.hold(Waiting, wait.reason)
		return
	}
	if reason, ok := errors.AsType[Halted](err); ok {
		o.hold(Skipped, string(reason))
		return
	}
	if stale, ok := errors.AsType[*StaleError](err); ok {
		o.Stale = stale.Reason
	}
	if store.IsOutage(err) {
		o.Outage = true
	}
	switch {
	case err == nil:
	case !errors.Is(err, context.Canceled):
		o.hold(Failed, "")
		o.add(run.Diagnose(err))
	case o.Revision != nil:
		o.hold(Failed, "cancelled")
	default:
		o.hold(Skipped, "cancelled")
	}
}

// add appends the diagnostics that are new; a plan and its apply repeat warnings.
func (o *Outcome) add(diagnostics []run.Diagnostic) {
	known := o.Diagnostics
	for _, d := range diagnostics {
		if !slices.Contains(known, d) {
			o.Diagnostics = append(o.Diagnostics, d)
		}
	}
}

// fate completes "needs X, which ..." for a broken outcome.
func (o *Outcome) fate() string {
	switch o.Status {
	case Failed:
		return "failed"
	case Blocked:
		return "is blocked"
	default:
		return "was skipped"
	}
}
