package web

import (
	"context"
	"errors"
	"path"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/store"
)

// folder is the backend of a local data folder, which other commands may be using too.
// Its names are deployments/ID, deployments/ID/revisions/r-N and previews/ID.
// A preview that could be applied by hand counts as waiting for approval.
type folder struct {
	*Local

	mu   sync.Mutex
	jobs map[string]*job // by preview
	// policy is the repository's as it was at a time.
	policy   deploy.Policy
	policyAt time.Time
	// pulledAt is when the last pull ended, unless one is pulling.
	pulledAt time.Time
	pulling  bool
}

func deploymentName(id string) string { return "deployments/" + id }
func previewName(id string) string    { return "previews/" + id }

func revisionName(r *store.Revision) string {
	return deploymentName(r.Deployment) + "/revisions/" + r.ID()
}

func notFound(name string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return status.Errorf(codes.NotFound, "the data folder has no %s", name)
	}
	return err
}

func (*folder) RoleOn(_ context.Context, c access.Caller, name string) access.Role {
	return c.RoleOn(name)
}

func (f *folder) Standings(ctx context.Context, _ access.Caller) ([]*managed.Standing, error) {
	f.collect(ctx)
	f.pull(ctx)
	s := f.Deploy.Store()
	deployments, err := s.AllDeployments(ctx)
	plans, plansErr := s.LatestPlans(ctx)
	revisions, revisionsErr := s.LatestRevisions(ctx)
	if err := errors.Join(err, plansErr, revisionsErr); err != nil {
		return nil, err
	}
	all := make([]*managed.Standing, len(deployments))
	for i, d := range deployments {
		if all[i], err = f.standing(ctx, d, plans[d.ID], revisions[d.ID]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// collect only logs a failure, since one stuck run must not hide the others.
func (f *folder) collect(ctx context.Context) {
	if err := f.Deploy.Collect(context.WithoutCancel(ctx)); err != nil {
		f.Log.Warn("cannot record an earlier run", "error", err)
	}
}

// pull does not wait, since a bucket may be far away: the overview's next refresh shows what it found.
func (f *folder) pull(ctx context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Pull == nil || f.pulling || time.Since(f.pulledAt) < f.Builds.Fresh {
		return
	}
	f.pulling = true
	go func() {
		if err := f.Pull(context.WithoutCancel(ctx)); err != nil {
			f.Log.Warn("cannot read the shared history", "error", err)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.pulling, f.pulledAt = false, time.Now()
	}()
}

func (f *folder) Standing(ctx context.Context, name string) (*managed.Standing, error) {
	s := f.Deploy.Store()
	d, err := s.Deployment(ctx, path.Base(name))
	if err != nil {
		return nil, notFound(name, err)
	}
	latest, planErr := store.Optional(s.LatestPreview(ctx, d.ID, store.PreviewReady))
	revision, err := store.Optional(s.LatestRevision(ctx, d.ID))
	if err := errors.Join(planErr, err); err != nil {
		return nil, err
	}
	return f.standing(ctx, d, latest, revision)
}

func (f *folder) standing(ctx context.Context, d *store.Deployment, latest *store.Preview, r *store.Revision) (*managed.Standing, error) {
	st := &managed.Standing{
		Name: deploymentName(d.ID), ID: d.ID, Stack: d.Stack, Dir: d.Path, Repository: d.Repository, Environment: d.Environment,
		Status: managed.New, Updated: d.Created, Plan: latest,
	}
	if latest != nil && (r == nil || r.Preview != latest.ID || r.Status != store.RevisionApplied) {
		st.Drift = latest.Summary.Drift
	}
	if r != nil {
		if st.Revision, st.Updated, st.Status = revisionName(r), r.Created, revisionStatuses[r.Status]; st.Status == managed.Running {
			st.Lock = &managed.Hold{Who: r.Author, Since: r.Created, Run: st.Revision}
			return st, nil
		}
	}
	current := func(p *store.Preview) bool { return p != nil && (r == nil || !p.Created.Before(r.Created)) }
	if current(latest) && !byHand(latest) {
		if latest.PullRequest != "" && latest.Changes && st.Status != deploy.Failed {
			st.Status = managed.Proposed
		}
		// It must not hide a plan that does wait.
		earlier, err := f.Deploy.Store().Previews(ctx, d.ID)
		if err != nil {
			return nil, err
		}
		latest = nil
		for _, p := range earlier {
			if p.Status == store.PreviewReady && byHand(p) {
				latest = p
			}
		}
	}
	if !current(latest) {
		return st, nil
	}
	if !latest.Changes {
		if st.Status == managed.New {
			st.Status = deploy.Applied // by the bare engine, before Kiso came
		}
		return st, nil
	}
	review, err := f.review(ctx, deploy.Entry{Preview: latest})
	switch {
	case err != nil:
		return nil, err
	case review.Status == managed.Awaiting:
		st.Status, st.Waiting = managed.Awaiting, review.Report
	case review.Status == deploy.Blocked:
		st.Status = deploy.Planned
	}
	return st, nil
}

var revisionStatuses = map[store.RevisionStatus]deploy.Status{
	store.RevisionApplying: managed.Running, store.RevisionApplied: deploy.Applied, store.RevisionFailed: deploy.Failed, store.RevisionCancelled: deploy.Failed,
}

func (f *folder) History(ctx context.Context, name string) (*managed.History, error) {
	d := &store.Deployment{ID: path.Base(name)}
	past, err := f.Deploy.History(ctx, &deploy.Target{Deployment: d})
	if err != nil {
		return nil, err
	}
	h := &managed.History{}
	for _, e := range past.Entries {
		h.Revisions = append(h.Revisions, reportOf(e))
	}
	for _, p := range past.Previews {
		r, err := f.review(ctx, deploy.Entry{Preview: p})
		if err != nil && p.PullRequest != "" { // its own code may have written its files, and must not hide the history
			r = &managed.Review{Report: reportOf(deploy.Entry{Preview: p})}
		} else if err != nil {
			return nil, err
		}
		h.Previews = append(h.Previews, r.Report)
	}
	h.States, err = f.Deploy.Store().StateVersions(ctx, d.ID)
	return h, err
}
