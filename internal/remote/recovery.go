package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// Named returns the target of a deployment that comes from no repository, as gcloud's do.
func (p *Pipeline) Named(ctx context.Context, name string) (*deploy.Target, error) {
	if managed.CheckName(name, "deployments") != nil {
		return nil, fmt.Errorf("%s is neither a folder nor a name like projects/P/locations/L/deployments/D", name)
	}
	var d struct{ Annotations map[string]string }
	if err := p.Call(ctx, http.MethodGet, "/v1/"+name, nil, &d); err != nil {
		return nil, err
	}
	// Only its repository says whether its environment is protected.
	if stack := d.Annotations["kiso.dev/stack"]; stack != "" {
		return nil, fmt.Errorf("%s is the stack %s; name its folder, in its repository", name, stack)
	}
	return &deploy.Target{Name: name, Deployment: &store.Deployment{ID: name}}, nil
}

// Strays returns the resources that may exist without being in a target's state.
func (p *Pipeline) Strays(ctx context.Context, t *deploy.Target) ([]store.Stray, error) {
	var list api.StrayList
	if err := p.Call(ctx, http.MethodGet, t.Deployment.ID+":strays", nil, &list); !Refused(err, http.StatusNotFound) {
		return list.Strays, err
	}
	return nil, nil
}

// Adopt plans imports or a recovery on the server, and applies that once reviewed.
func (p *Pipeline) Adopt(ctx context.Context, t *deploy.Target, a deploy.Adoption, review deploy.Review) (*deploy.Outcome, error) {
	o := &deploy.Outcome{Name: t.Name}
	switch {
	case t.Stack != nil && len(a.Imports) > 0:
		o.Finish(p.planImports(ctx, o, t, a))
	case len(p.Options.Vars) > 0:
		return nil, errors.New("the deployment's last inputs are used again, so --var and --var-file cannot be given")
	default:
		o.Finish(p.start(ctx, o, t.Deployment.ID+":planImport", managed.ImportRequest{Adoption: a, SkipChecks: p.SkipChecks}))
	}
	return p.reviewAndApply(ctx, o, review)
}

// planImports plans them with the stack's present files.
func (p *Pipeline) planImports(ctx context.Context, o *deploy.Outcome, t *deploy.Target, a deploy.Adoption) (err error) {
	if t.Stack.Err != nil {
		return deploy.Fault(p.Repo, t.Stack)
	}
	req := managed.StackRequest{Commit: p.Commit, ServiceAccount: p.ServiceAccount, ForApply: true}
	if req.Work, err = p.work(t.Stack); err != nil {
		return err
	}
	req.Adopt = &a
	if err := p.checkLocalState(ctx, t.Stack); err != nil {
		return err
	}
	if req.Source, err = p.source(); err != nil {
		return err
	}
	return p.start(ctx, o, p.Location+":planStack", req)
}

// EditState has the server show an edit, and once that is confirmed make it to the very same state.
func (p *Pipeline) EditState(ctx context.Context, t *deploy.Target, edit run.Edit, confirm func(*deploy.StateEdit) error) (*deploy.StateEdit, error) {
	if t.Stack != nil && t.Stack.Err == nil && t.Stack.LocalStatePath() == "" && !p.Rehearsal {
		return nil, deploy.ErrOwnBackend
	}
	var e deploy.StateEdit
	path, req := t.Deployment.ID+":editState", managed.EditRequest{Edit: edit, BreakGlass: p.BreakGlass}
	if err := p.Call(ctx, http.MethodPost, path, req, &e); Refused(err, http.StatusNotFound) {
		return nil, fmt.Errorf("%s has no state yet", t.Name)
	} else if err != nil {
		return nil, err
	}
	if err := confirm(&e); err != nil {
		return nil, err
	}
	req.StateHash = e.StateHash
	return &e, p.Call(ctx, http.MethodPost, path, req, &e)
}
