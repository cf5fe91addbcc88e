package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// job is a plan or an apply that a folder's console began. It outlives its request.
type job struct {
	// cancel is nil once it has ended. Outcome then keeps what no record does: why an apply never began.
	cancel  context.CancelFunc
	outcome *deploy.Outcome
}

// jobOf returns a copy of a preview's, which is zero if it has none.
func (f *folder) jobOf(preview string) job {
	f.mu.Lock()
	defer f.mu.Unlock()
	return *cmp.Or(f.jobs[preview], &job{})
}

// start runs a job, and closes the channel when it has ended.
func (f *folder) start(ctx context.Context, j *job, do func(context.Context) (*deploy.Outcome, error)) <-chan struct{} {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	j.cancel = cancel
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer cancel()
		o, err := do(ctx)
		o = cmp.Or(o, &deploy.Outcome{})
		o.Finish(err)
		f.mu.Lock()
		defer f.mu.Unlock()
		*j = job{outcome: &deploy.Outcome{Status: o.Status, Reason: o.Reason, Stale: o.Stale, Diagnostics: o.Diagnostics}}
	}()
	return ended
}

// Decide applies a preview that is approved.
func (f *folder) Decide(ctx context.Context, c access.Caller, name string, approve bool, comment string) error {
	notWaiting := status.Errorf(codes.FailedPrecondition, "%s is not waiting for approval", name)
	r, err := f.Review(ctx, name)
	if err != nil || r.Status != managed.Awaiting {
		return cmp.Or(err, notWaiting)
	}
	var breakGlass string
	if approve {
		breakGlass, err = f.breakGlass(ctx, r, comment)
	}
	detail, encodeErr := json.Marshal(managed.Approval{By: c.Subject, Approved: approve, Comment: comment, Time: time.Now().UTC()})
	if err := cmp.Or(err, encodeErr); err != nil {
		return err
	}
	id := r.Stored.ID
	f.mu.Lock()
	defer f.mu.Unlock()
	if j := f.jobs[id]; j != nil && j.cancel != nil {
		return notWaiting // a second click
	}
	if err := f.Deploy.Store().WriteRecords(ctx, nil, store.Record{Name: decisionName(id), Detail: detail}); err != nil || !approve {
		return err
	}
	f.jobs[id] = &job{}
	f.start(ctx, f.jobs[id], func(ctx context.Context) (*deploy.Outcome, error) {
		defer f.Builds.forget() // a rollback freezes its stack
		return f.Apply(ctx, r.Stored, breakGlass)
	})
	return nil
}

// breakGlass returns an approval's comment if its stack is protected. It refuses another repository's.
func (f *folder) breakGlass(ctx context.Context, r *managed.Review, comment string) (string, error) {
	owner, err := f.Standing(ctx, r.Deployment)
	if err != nil {
		return "", err
	}
	if !f.Builds.covers(owner) {
		return "", fmt.Errorf("%s is a stack of another repository; run kiso ui in that one", owner.Stack)
	}
	if protected, err := f.Builds.Protected(owner); !protected || err != nil {
		return "", err
	}
	return comment, nil
}

func (f *folder) ApplyPreview(ctx context.Context, r managed.Request, name string) (string, error) {
	return name, f.Decide(ctx, r.Caller, name, true, r.BreakGlass)
}

func (f *folder) Rollback(ctx context.Context, _ managed.Request, name string, _ []string) (string, error) {
	e, err := f.entry(ctx, name)
	if err != nil {
		return "", err
	}
	return f.plan(ctx, e.Preview, run.Mode{}, func(ctx context.Context, p *deploy.Pipeline, t *deploy.Target) (*deploy.Outcome, error) {
		later := errors.New("the review comes later")
		o, err := p.Rollback(ctx, t, e.Revision.ID(), func([]*deploy.Outcome) error { return later })
		if errors.Is(err, later) {
			err = nil
		}
		return o, err
	})
}

func (f *folder) Replan(ctx context.Context, _ managed.Request, name string) (string, error) {
	e, err := f.entry(ctx, name)
	if err != nil {
		return "", err
	}
	if e.Revision == nil && e.Preview.PullRequest != "" {
		return "", errors.New("a pull request's code is never run here; push to it, or run its build again")
	}
	return f.plan(ctx, e.Preview, e.Preview.Config.Mode, func(ctx context.Context, p *deploy.Pipeline, _ *deploy.Target) (*deploy.Outcome, error) {
		return p.Replan(ctx, e.Preview), nil
	})
}

// plan starts a plan of an earlier preview's deployment, and returns the new preview's name as soon as it has one.
func (f *folder) plan(ctx context.Context, old *store.Preview, mode run.Mode, do func(context.Context, *deploy.Pipeline, *deploy.Target) (*deploy.Outcome, error)) (string, error) {
	pipeline, err := f.Open(ctx, mode)
	if err != nil {
		return "", err
	}
	t, err := pipeline.TargetOf(ctx, old)
	if err != nil {
		return "", err
	}
	j, begun := &job{}, make(chan string, 1)
	pipeline.OnPreview(func(p *store.Preview) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.jobs[p.ID] = j
		select {
		case begun <- p.ID:
		default: // a second try, with the other engine
		}
	})
	ended := f.start(ctx, j, func(ctx context.Context) (*deploy.Outcome, error) { return do(ctx, pipeline, t) })
	select {
	case id := <-begun:
		return previewName(id), nil
	case <-ctx.Done():
		return "", ctx.Err()
	case <-ended:
	}
	if len(begun) > 0 {
		return previewName(<-begun), nil
	}
	return "", errors.New(cmp.Or(run.Errors(j.outcome.Diagnostics).Error(), j.outcome.Reason, "there was nothing to plan"))
}

// CancelRun also stops a run that another command began.
func (f *folder) CancelRun(ctx context.Context, _ access.Caller, name string) error {
	e, err := f.entry(ctx, name)
	if err != nil {
		return err
	}
	if j := f.jobOf(e.Preview.ID); j.cancel != nil {
		j.cancel()
	} else if reportOf(e).Status == managed.Running {
		return f.Deploy.Interrupt(e)
	}
	return nil
}
