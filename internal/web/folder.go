package web

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/run"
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
		if err != nil {
			return nil, err
		}
		h.Previews = append(h.Previews, r.Report)
	}
	h.States, err = f.Deploy.Store().StateVersions(ctx, d.ID)
	return h, err
}

// entry finds a run. A preview that was applied is the same run as its revision.
func (f *folder) entry(ctx context.Context, name string) (e deploy.Entry, err error) {
	s, id := f.Deploy.Store(), path.Base(name)
	if parts := strings.Split(name, "/"); parts[0] == "deployments" {
		number, ok := store.ParseRevisionID(id)
		r, err := s.Revision(ctx, parts[1], number)
		if !ok {
			err = store.ErrNotFound
		}
		if err != nil {
			return e, notFound(name, err)
		}
		id = r.Preview
	}
	if e.Preview, err = s.Preview(ctx, id); err == nil {
		e.Revision, err = store.Optional(s.RevisionOf(ctx, id))
	}
	return e, notFound(name, err)
}

func (f *folder) Events(ctx context.Context, name string, use func(run.Event)) error {
	e, err := f.entry(ctx, name)
	if err != nil {
		return err
	}
	return f.Deploy.LogSoFar(e, use)
}

func (f *folder) Review(ctx context.Context, name string) (*managed.Review, error) {
	f.collect(ctx)
	// Asked first: a job that ends after its entry was read would leave that entry looking untouched.
	busy := f.jobOf(path.Base(name)).cancel != nil
	e, err := f.entry(ctx, name)
	if err != nil {
		return nil, err
	}
	r, err := f.review(ctx, e)
	if err == nil && busy {
		r.Status, r.Stale = managed.Running, ""
	}
	return r, err
}

// reportOf says what an entry's own records do.
func reportOf(e deploy.Entry) *managed.Report {
	p := e.Preview
	r := &managed.Report{Name: previewName(p.ID), Deployment: deploymentName(p.Deployment), Preview: p, Revision: e.Revision, Diagnostics: p.Diagnostics}
	r.Status = map[store.PreviewStatus]deploy.Status{
		store.PreviewPlanning: managed.Running, store.PreviewReady: deploy.Unchanged, store.PreviewFailed: deploy.Failed, store.PreviewCancelled: deploy.Skipped,
	}[p.Status]
	switch {
	case e.Revision != nil:
		r.Name, r.Status, r.Diagnostics = revisionName(e.Revision), revisionStatuses[e.Revision.Status], e.Revision.Diagnostics
	case p.Changes:
		r.Status = deploy.Planned
	}
	return r
}

func (f *folder) review(ctx context.Context, e deploy.Entry) (_ *managed.Review, err error) {
	r := &managed.Review{Report: reportOf(e)}
	if e.Preview.Status != store.PreviewReady {
		return r, nil
	}
	r.Stored = e.Preview
	r.Report.Report, err = f.Deploy.StoredChecks(e.Preview)
	if r.Unchecked = errors.Is(err, store.ErrNotFound); err != nil && !r.Unchecked {
		return nil, err
	}
	if r.Approval, err = f.decision(ctx, e.Preview.ID); err != nil {
		return nil, err
	}
	if e.Revision != nil {
		r.Waive(e.Preview.Stack, slices.Clone(e.Revision.Waivers))
		return r, nil
	}
	if len(r.Findings) > 0 {
		f.currentPolicy(ctx).Waive(e.Preview.Stack, &r.Report.Report)
	}
	if r.Status == deploy.Unchanged {
		return r, nil
	}
	if r.Stale, err = f.Deploy.Staleness(ctx, e.Preview); err != nil {
		r.Stale = err.Error() // a damaged state file is one stack's trouble, and not the overview's
	}
	switch j := f.jobOf(e.Preview.ID); {
	case j.cancel != nil:
		r.Status, r.Stale = managed.Running, ""
	case r.Approval != nil && !r.Approval.Approved:
		r.Status = deploy.Skipped
	case r.Stale != "":
	case r.Count(check.Error) > 0:
		r.Status = deploy.Blocked
	case !byHand(e.Preview):
	case j.outcome != nil && j.outcome.Broken() && j.outcome.Status != deploy.Blocked: // a waiver may have come since
		r.Status, r.Reason, r.Stale, r.Diagnostics = j.outcome.Status, j.outcome.Reason, j.outcome.Stale, j.outcome.Diagnostics
	default:
		r.Status, r.Approval = managed.Awaiting, nil
	}
	return r, nil
}

// currentPolicy reads the repository once for all the plans of a page. One that cannot be read waives nothing.
func (f *folder) currentPolicy(ctx context.Context) deploy.Policy {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.policyAt) > 2*time.Second {
		f.policy = deploy.Policy{}
		if p, err := f.Open(ctx, run.Mode{}); err == nil {
			f.policy = p.Policy()
		}
		f.policyAt = time.Now()
	}
	return f.policy
}

func decisionName(preview string) string { return "decisions/" + preview }

// decision returns nil if there is none.
func (f *folder) decision(ctx context.Context, preview string) (a *managed.Approval, err error) {
	record, err := f.Deploy.Store().Record(ctx, decisionName(preview))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(record.Detail, &a)
	}
	return a, err
}
