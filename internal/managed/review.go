package managed

import (
	"context"
	"errors"
	"path"
	"slices"

	"cloud.google.com/go/config/apiv1/configpb"

	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// ConsolePath is where a server's pages are. A run's are its name with ":plan" or ":logs" below that.
const ConsolePath = "/ui/"

// Review is a report without its plan, and with what it takes to decide on it.
type Review struct {
	*Report
	// Stored is the pipeline's preview, if it has a plan. It holds secrets.
	Stored *store.Preview
	// Unchecked says that the rules have yet to be run on that plan.
	Unchecked bool
	// AppliedAs names the revision that took up this preview.
	AppliedAs string
	// NeedsApproval says that applying it only asks for approval, which Barred may not give.
	NeedsApproval bool
	Barred        []string
}

// Review returns that of a revision or a preview. It does not read the plan, however large.
func (s *Service) Review(ctx context.Context, name string) (*Review, error) {
	j, report, err := s.job(ctx, name)
	if err != nil {
		return nil, err
	}
	r := &Review{Report: report}
	if r.Stored, err = s.summarise(ctx, report, j); err != nil {
		return nil, err
	}
	if r.Stored != nil {
		report.Report, err = s.Deploy.StoredChecks(r.Stored)
		if r.Unchecked = errors.Is(err, store.ErrNotFound); err != nil && !r.Unchecked {
			return nil, err
		}
		r.Waive(r.Stored.Stack, slices.Clone(j.Result.Waivers))
	}
	// A preview may have no deployment, or outlive it.
	if d, _ := s.deployment(ctx, r.Deployment); d != nil && d.detail.ID == j.Deployment {
		return r, s.reviewAgainst(ctx, r, j, d)
	}
	r.Deployment = ""
	return r, nil
}

func (s *Service) reviewAgainst(ctx context.Context, r *Review, j job, d *deployment) (err error) {
	if r.NeedsApproval = d.detail.Settings.needsApproval(); d.detail.Settings.OtherThanAuthor {
		r.Barred = j.Authors
	}
	if r.Revision == nil {
		err = each(s.revisionsOf(ctx, d), func(rev *revision) error {
			if rev.detail.From == path.Base(r.Name) {
				r.AppliedAs, r.Stale = rev.view.GetName(), ""
			}
			return nil
		})
	}
	if open := r.Status == Awaiting || r.Status == deploy.Planned && r.AppliedAs == ""; err == nil && open && r.Stale == "" && r.Stored != nil {
		r.Stale, err = s.Deploy.Staleness(ctx, r.Stored)
	}
	return err
}

// Events is Follow without the wait for more.
func (s *Service) Events(ctx context.Context, name string, use func(run.Event)) error {
	once, caughtUp := context.WithCancel(ctx)
	defer caughtUp()
	if err := s.Follow(once, name, use, caughtUp); !errors.Is(err, context.Canceled) {
		return err
	}
	return ctx.Err()
}

// Replan makes a preview of a revision's or a preview's source and inputs against today's state, and returns its name.
func (s *Service) Replan(ctx context.Context, r Request, name string) (string, error) {
	old, report, err := s.job(ctx, name)
	if err != nil {
		return "", err
	}
	if report.Deployment == "" {
		return "", unmet("only a plan of a deployment can be made again")
	}
	var blueprint *configpb.TerraformBlueprint
	if report.Revision != nil {
		rev, _ := Get[*configpb.Revision](ctx, s, name, "deployments", "revisions") // it was just read
		blueprint = rev.GetTerraformBlueprint()
	} else {
		p, _ := Get[*configpb.Preview](ctx, s, name, "previews") // likewise
		blueprint = p.GetTerraformBlueprint()
	}
	spec := &configpb.Preview{Deployment: report.Deployment, Blueprint: &configpb.Preview_TerraformBlueprint{TerraformBlueprint: blueprint}}
	if old.Account != "" {
		spec.ServiceAccount = prefix(name, 1) + "/serviceAccounts/" + old.Account
	}
	if old.Mode.Destroy {
		spec.PreviewMode = configpb.Preview_DELETE
	}
	id := store.NewID("p")
	_, err = s.createPreview(ctx, r, locationOf(name), id, spec, func(j *job, _ *deployment) error {
		// Whoever wrote the change is still its author, and may not approve it.
		j.Work, j.RollbackOf, j.Authors = old.Work, old.RollbackOf, append(j.Authors, old.Authors...)
		j.PullRequest, j.ForApply = old.PullRequest, old.PullRequest == ""
		return s.repeat(j, old)
	})
	return locationOf(name) + "/previews/" + id, err
}
