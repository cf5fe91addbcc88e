package web

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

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
