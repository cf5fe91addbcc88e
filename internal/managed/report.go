package managed

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"time"

	"cloud.google.com/go/config/apiv1/configpb"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// The statuses of a report whose run has not ended.
const (
	Running  deploy.Status = "running" // or queued
	Awaiting deploy.Status = "awaiting-approval"
)

// Report is a revision or a preview as Kiso's own API shows it. It holds no input and no secret.
type Report struct {
	Name       string        `json:"name"`
	Deployment string        `json:"deployment,omitempty"`
	Status     deploy.Status `json:"status"`
	Reason     string        `json:"reason,omitempty"`
	// Stale says why the plan can no longer be applied.
	Stale       string           `json:"stale,omitempty"`
	Diagnostics []run.Diagnostic `json:"diagnostics,omitempty"`
	Approval    *Approval        `json:"approval,omitempty"`
	// Silent names the place where the apply runs, while no worker there answers.
	Silent   string          `json:"silent,omitempty"`
	Preview  *store.Preview  `json:"preview"`
	Revision *store.Revision `json:"revision,omitempty"`
	// Plan and the findings are left out of lists.
	Plan *plan.Plan `json:"plan,omitempty"`
	check.Report
}

// Ended reports whether there is nothing more to wait for.
func (r *Report) Ended() bool { return r.Status != Running && r.Status != Awaiting }

func newReport(name string, j job, created time.Time, ended bool) *Report {
	r := &Report{Name: name, Status: j.Result.Status, Reason: j.Result.Reason, Stale: j.Result.Stale, Diagnostics: j.Result.Diagnostics, Approval: j.Approval}
	r.Preview = &store.Preview{
		ID: j.From, Status: store.PreviewFailed, Created: created, Author: j.Authors[len(j.Authors)-1], Commit: j.Source.Commit,
		RollbackOf: j.RollbackOf, PullRequest: j.PullRequest, Config: run.Config{Mode: j.Mode},
	}
	if j.Adopt != nil {
		r.Preview.Config.Mode = run.ImportOnly(nil)
	}
	if j.Member != nil {
		r.Preview.Stack = j.Member.Name
	}
	switch {
	case ended:
	case j.Approval != nil && j.Approval.By == "":
		r.Status = Awaiting
	default:
		r.Status, r.Preview.Status = Running, store.PreviewPlanning
	}
	return r
}

func reportPreview(p *preview) *Report {
	r := newReport(p.view.GetName(), p.detail, p.view.GetCreateTime().AsTime(), p.view.GetState() != configpb.Preview_CREATING)
	r.Deployment, r.Preview.ID, r.Preview.Diagnostics = p.view.GetDeployment(), path.Base(r.Name), r.Diagnostics
	if p.view.GetState() == configpb.Preview_STALE {
		r.Stale = "the state has changed since it was planned"
	}
	return r
}

func reportRevision(rev *revision) *Report {
	j := rev.detail
	r := newReport(rev.view.GetName(), j, rev.view.GetCreateTime().AsTime(), rev.view.GetState() != configpb.Revision_APPLYING)
	r.Deployment = prefix(r.Name, 3)
	r.Revision = &store.Revision{
		Status: store.RevisionApplying, Preview: j.From, Created: r.Preview.Created, Author: j.Authors[0], StateVersion: j.StateVersion,
		Diagnostics: r.Diagnostics, Strays: j.Result.Strays, Waivers: j.Result.Waivers, BreakGlass: j.BreakGlass,
	}
	r.Revision.Number, _ = store.ParseRevisionID(path.Base(r.Name)) // the server named it
	if r.Ended() {
		r.Revision.Status, r.Revision.Finished = store.RevisionFailed, rev.view.GetUpdateTime().AsTime()
	}
	switch {
	case rev.view.GetState() == configpb.Revision_APPLIED:
		r.Revision.Status = store.RevisionApplied
	case r.Ended() && r.Reason == string(store.RevisionCancelled):
		r.Revision.Status = store.RevisionCancelled
	}
	return r
}

// job returns the job of a revision or a preview, and as much of its report as that holds.
func (s *Service) job(ctx context.Context, name string) (job, *Report, error) {
	if _, collection := topOf(name); collection == "previews" {
		p, err := s.preview(ctx, name)
		if err != nil {
			return job{}, nil, err
		}
		return p.detail, reportPreview(p), nil
	}
	rev, err := s.revision(ctx, name)
	if err != nil {
		return job{}, nil, err
	}
	return rev.detail, reportRevision(rev), nil
}

// summarise adds what a job's plan does, and returns the pipeline's preview if there still is one.
func (s *Service) summarise(ctx context.Context, r *Report, j job) (*store.Preview, error) {
	p, err := store.Optional(s.store.Preview(ctx, j.Preview))
	if p == nil {
		if j.Preview != "" {
			r.Stale = "it was never applied, and has expired"
		}
		return nil, err
	}
	shown := r.Preview
	shown.Status, shown.Finished, shown.Changes, shown.Summary = p.Status, p.Finished, p.Changes, p.Summary
	shown.PullRequest, shown.Strays = p.PullRequest, p.Strays
	shown.Config.Engine.Kind, shown.Config.Engine.Version = p.Config.Engine.Kind, p.Config.Engine.Version
	if r.Revision != nil {
		r.Revision.Summary = p.Summary
	}
	return p, s.noteSilence(ctx, r, j)
}

// Report returns that of a revision or a preview, with its plan if it has one.
func (s *Service) Report(ctx context.Context, name string) (*Report, error) {
	j, r, err := s.job(ctx, name)
	if err != nil {
		return nil, err
	}
	p, err := s.summarise(ctx, r, j)
	if p == nil {
		return r, err
	}
	if r.Plan, err = s.Deploy.PlanOf(p); err != nil {
		return nil, err
	}
	if r.Report, err = s.Deploy.StoredChecks(p); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	r.Waive(p.Stack, slices.Clone(j.Result.Waivers))
	return r, nil
}

// Planned is Report for a caller who needs the plan.
func (s *Service) Planned(ctx context.Context, name string) (*Report, error) {
	r, err := s.Report(ctx, name)
	if err == nil && r.Plan == nil {
		return nil, unmet("%s has no plan: it is still being made, failed or expired", name)
	}
	return r, err
}

// History is what happened to a deployment, oldest first.
type History struct {
	Revisions []*Report `json:"revisions"`
	// Previews are those that no revision applied.
	Previews []*Report             `json:"previews"`
	States   []*store.StateVersion `json:"states"`
	// Audit has the edits of its state, and the locks that Kiso freed.
	Audit []*store.AuditEntry `json:"audit,omitempty"`
}

// History returns a deployment's.
func (s *Service) History(ctx context.Context, name string) (*History, error) {
	d, err := s.deployment(ctx, name)
	if err != nil {
		return nil, err
	}
	h, applied := &History{Revisions: []*Report{}, Previews: []*Report{}}, map[string]bool{}
	err = each(s.revisionsOf(ctx, d), func(rev *revision) error {
		r := reportRevision(rev)
		h.Revisions, applied[rev.detail.From] = append(h.Revisions, r), true
		_, err := s.summarise(ctx, r, rev.detail)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = each(s.ownedBy(ctx, d.detail.ID), func(p *preview) (err error) {
		if r := reportPreview(p); !applied[r.Preview.ID] {
			h.Previews = append(h.Previews, r)
			_, err = s.summarise(ctx, r, p.detail)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if h.Audit, err = s.store.AuditEntries(ctx, d.detail.ID); err != nil {
		return nil, err
	}
	h.States, err = s.store.StateVersions(ctx, d.detail.ID)
	return h, err
}

// OpenPlanFile opens run.FilePlan or run.FilePlanJSON of a preview. They hold secrets.
func (s *Service) OpenPlanFile(ctx context.Context, name, file string) (io.ReadCloser, error) {
	j, _, err := s.job(ctx, name)
	if err != nil {
		return nil, err
	}
	f, err := s.store.OpenPreviewFile(j.Preview, file)
	if errors.Is(err, store.ErrNotFound) {
		return nil, unmet("%s has no plan: it is still being made, failed or expired", name)
	}
	return f, err
}

// CancelRun is Cancel for the operation of a revision or a preview.
func (s *Service) CancelRun(ctx context.Context, c access.Caller, name string) error {
	j, _, err := s.job(ctx, name)
	if err != nil {
		return err
	}
	return s.Cancel(ctx, c, j.Operation)
}

// Resources returns those of a revision; there are none until it has ended.
func (s *Service) Resources(ctx context.Context, name string) ([]Resource, error) {
	if _, err := s.revision(ctx, name); err != nil {
		return nil, err
	}
	var list []Resource
	err := s.loadPlain(ctx, name+"/resources", &list)
	return list, err
}
