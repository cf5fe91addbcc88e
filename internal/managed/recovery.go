package managed

import (
	"cmp"
	"context"
	"errors"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// Strays returns the resources that may exist without being in a deployment's state.
func (s *Service) Strays(ctx context.Context, name string) ([]store.Stray, error) {
	d, err := s.deployment(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.Deploy.Strays(ctx, &deploy.Target{Deployment: &store.Deployment{ID: d.detail.ID}})
}

// ImportRequest asks for a preview of imports, from a deployment's last source and inputs.
type ImportRequest struct {
	deploy.Adoption
	SkipChecks []string `json:"skip_checks,omitempty"`
}

// PlanImport queues such a preview, and returns its name.
func (s *Service) PlanImport(ctx context.Context, r Request, name string, req ImportRequest) (string, error) {
	if _, err := req.Check(); err != nil {
		return "", invalid("%v", err)
	}
	id := store.NewID("p")
	_, err := s.createPreview(ctx, r, locationOf(name), id, &configpb.Preview{Deployment: name}, func(j *job, d *deployment) (err error) {
		switch j.Adopt, j.ForApply, j.SkipChecks = &req.Adoption, true, req.SkipChecks; {
		case d.detail.Member == nil:
			j.Source, err = s.duplicate(d.detail.Latest)
			return err
		case d.detail.Planned == nil:
			return errMember
		}
		return s.repeat(j, *d.detail.Planned)
	})
	return locationOf(name) + "/previews/" + id, err
}

// EditRequest asks what an edit would do to a deployment's state, or with the StateHash of that answer to do it.
type EditRequest struct {
	run.Edit
	StateHash  string `json:"state_hash,omitempty"`
	BreakGlass string `json:"break_glass,omitempty"`
}

// EditState answers an EditRequest. A deployment that is to be changed must be idle and not locked.
func (s *Service) EditState(ctx context.Context, r Request, name string, req EditRequest) (*deploy.StateEdit, error) {
	d, _, err := s.changeable(ctx, Request{}, name)
	if err != nil {
		return nil, err
	}
	if verb, addresses := req.Command(); len(addresses) == 0 || verb == "mv" && len(req.Remove) > 0 {
		return nil, invalid("give either from and to, or remove")
	}
	service := s.Deploy.With(func(cfg *deploy.Config) { cfg.BreakGlass, cfg.Observe = req.BreakGlass, func(string, run.Event) {} })
	edit, err := service.TryHostedEdit(ctx, d.detail.ID, req.Edit)
	if faults, theirs := errors.AsType[run.Errors](err); theirs {
		return nil, invalid("%v", faults)
	}
	if err != nil || req.StateHash == "" {
		return edit, refusal(err)
	}
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	now, _, err := s.changeable(ctx, Request{}, name)
	if err := cmp.Or(err, s.checkIdle(ctx, name)); err != nil {
		return nil, err
	}
	if err = deploy.ErrStateChanged; now.detail.ID == d.detail.ID && edit.StateHash == req.StateHash {
		err = service.EditHosted(ctx, d.detail.ID, r.Subject, edit)
	}
	if errors.Is(err, deploy.ErrStateChanged) {
		return nil, status.Error(codes.Aborted, err.Error())
	} else if err != nil {
		return nil, refusal(err)
	}
	stale, err := s.outdated(ctx, now)
	if err != nil {
		return nil, err
	}
	return edit, s.write(ctx, nil, stale...)
}
