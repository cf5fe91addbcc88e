package managed

import (
	"context"
	"path"
	"slices"
	"time"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/store"
)

// Decide approves or rejects a revision that waits for that.
func (s *Service) Decide(ctx context.Context, c access.Caller, name string, approve bool, comment string) error {
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	rev, err := s.revision(ctx, name)
	if err != nil {
		return err
	}
	d, err := s.deployment(ctx, prefix(name, 3))
	switch {
	case err != nil:
		return err
	case rev.detail.Approval == nil || rev.detail.Approval.By != "" || rev.view.GetState() != configpb.Revision_APPLYING:
		return unmet("%s is not waiting for approval", name)
	case approve && d.detail.Settings.OtherThanAuthor && slices.Contains(rev.detail.Authors, c.Subject):
		return status.Error(codes.PermissionDenied, "this deployment needs the approval of somebody other than the author")
	}
	rev.view.StateDetail, rev.detail.Approval = "", &Approval{By: c.Subject, Approved: approve, Comment: comment, Time: time.Now().UTC()}
	return s.enqueue(ctx, d.view.GetName(), nil, rev)
}

// ApplyPreview queues a revision that applies exactly a preview's plan, and returns its name.
func (s *Service) ApplyPreview(ctx context.Context, r Request, name string) (string, error) {
	first, _, err := s.applicable(ctx, r, name)
	if err != nil {
		return "", err
	}
	// Copying a large source must not hold up the server, so the checks are made again after it.
	source, err := s.duplicate(first.detail.Source)
	if err != nil {
		return "", err
	}
	kept := false
	defer s.discardUnless(&kept, source)
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return "", err
	}
	defer unlock()
	p, d, err := s.applicable(ctx, r, name)
	if err != nil {
		return "", err
	}
	j := p.detail
	if j.ID != first.detail.ID {
		return "", status.Error(codes.Aborted, "the preview was deleted and created again meanwhile")
	}
	j.ID, j.Source, j.From, j.Server, j.Authors = store.NewID("j"), source, path.Base(name), r.Server, append([]string{r.Subject}, j.Authors...)
	if j.BreakGlass = r.BreakGlass; j.RollbackOf != "" && j.Member != nil && s.RollingBack != nil {
		if err := s.RollingBack(ctx, locationOf(name), j.Member, r.Subject, j.RollbackOf); err != nil {
			return "", err
		}
	}
	d.view.Blueprint = &configpb.Deployment_TerraformBlueprint{TerraformBlueprint: p.view.GetTerraformBlueprint()}
	d.view.ServiceAccount, d.view.TfVersionConstraint = new(p.view.GetServiceAccount()), p.view.TfVersionConstraint
	action := configpb.Revision_UPDATE
	if d.detail.Revisions == 0 {
		action = configpb.Revision_CREATE
	}
	_, err = s.addRevision(ctx, r, d, j, action)
	kept = !refused(err)
	return d.view.GetLatestRevision(), err
}

// applicable returns a preview that a caller may have applied, with today's accounts, and its deployment.
func (s *Service) applicable(ctx context.Context, r Request, name string) (*preview, *deployment, error) {
	p, err := s.preview(ctx, name)
	switch {
	case err != nil:
		return nil, nil, err
	case p.view.GetDeployment() == "":
		return nil, nil, unmet("only a preview of a deployment can be applied")
	case p.view.GetState() != configpb.Preview_SUCCEEDED:
		return nil, nil, unmet("the preview is %s; make a new one", p.view.GetState())
	}
	d, _, err := s.changeable(ctx, Request{}, p.view.GetDeployment())
	switch {
	case err != nil:
	case p.detail.Deployment != d.detail.ID:
		err = unmet("the preview was made for an earlier deployment of that name; make a new one")
	case !d.detail.Settings.needsApproval():
		err = s.Require(ctx, r.Caller, d.view.GetName(), access.Approver)
	}
	if err == nil {
		p.detail.Account, p.detail.Planner, _, err = s.accounts(ctx, r.Caller, name, p.detail.Account)
	}
	if err == nil {
		err = s.checkNotQueued(ctx, p)
	}
	return p, d, err
}

// checkNotQueued refuses a second revision of one plan, which would report the first one's apply as its own.
func (s *Service) checkNotQueued(ctx context.Context, p *preview) error {
	queued, err := s.queuedRevisions(ctx, p.view.GetDeployment())
	for _, op := range queued {
		rev, err := s.revision(ctx, op.detail.Job)
		if err != nil {
			return err
		}
		if rev.detail.Preview == p.detail.Preview {
			return unmet("%s is already applying this preview", rev.view.GetName())
		}
	}
	return err
}
