package remote

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/snapshot"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
)

// Target returns a stack's deployment, whose ID is its name on the server. It need not exist yet.
func (p *Pipeline) Target(_ context.Context, st *stack.Stack) (*deploy.Target, error) {
	return &deploy.Target{Name: st.Name, Stack: st, Deployment: &store.Deployment{ID: managed.StackDeployment(p.Location, p.key(st)), Key: p.key(st)}}, nil
}

// Removed returns the server's deployments of stacks at or below dir that the repository no longer has.
func (p *Pipeline) Removed(ctx context.Context, dir, env string) (removed []deploy.Removed, err error) {
	var known api.StackList
	err = p.Call(ctx, http.MethodGet, p.Location+":stacks?repository="+url.QueryEscape(p.Repository), nil, &known)
	present := map[store.Key]bool{}
	for _, st := range p.Repo.Stacks {
		key := p.key(st)
		key.Workspace = "" // another workspace's deployment is not selected, but not gone either
		present[key] = true
	}
	for _, s := range known.Stacks {
		key := s.Member.Key
		key.Workspace = ""
		if !present[key] && snapshot.Within(dir, filepath.Join(p.Repo.Root, key.Path)) && (env == "" || env == key.Environment) {
			t := &deploy.Target{Name: s.Member.Name, Deployment: &store.Deployment{ID: s.Name, Key: s.Member.Key}}
			r := deploy.Removed{Target: t, Resources: s.Resources, Settled: s.Resources == 0}
			for _, st := range p.Repo.Stacks {
				if r.Shadowed = r.Shadowed || st.Name == r.Name; s.StateID != "" && st.StateID() == s.StateID {
					r.MovedTo = st.Name
				}
			}
			removed = append(removed, r)
		}
	}
	return removed, err
}

// FormerTarget returns the deployment of the stack that was in dir, or nil.
func (p *Pipeline) FormerTarget(ctx context.Context, dir, env, workspace string) (*deploy.Target, error) {
	removed, err := p.Removed(ctx, dir, env)
	removed = slices.DeleteFunc(removed, func(r deploy.Removed) bool {
		return filepath.Join(p.Repo.Root, r.Deployment.Path) != dir || workspace != "" && r.Deployment.Workspace != workspace
	})
	switch len(removed) {
	case 0:
		return nil, err
	case 1:
		return removed[0].Target, nil
	}
	return nil, fmt.Errorf("%s had %d deployments; choose one with --env or --workspace", dir, len(removed))
}

func (p *Pipeline) entry(r *managed.Report) deploy.Entry {
	p.runs.Store(r.Preview, r.Name)
	return deploy.Entry{Revision: r.Revision, Preview: r.Preview}
}

func (p *Pipeline) runOf(preview *store.Preview) string {
	name, _ := p.runs.Load(preview)
	text, _ := name.(string)
	return text
}

// history is empty for a stack that the server has never seen.
func (p *Pipeline) history(ctx context.Context, t *deploy.Target) (h managed.History, err error) {
	if err = p.Call(ctx, http.MethodGet, t.Deployment.ID+":history", nil, &h); Refused(err, http.StatusNotFound) {
		err = nil
	}
	return h, err
}

// History returns a target's revisions, previews and edits of state. The rest of the audit log is the administrator's.
func (p *Pipeline) History(ctx context.Context, t *deploy.Target) (h deploy.History, err error) {
	theirs, err := p.history(ctx, t)
	h.Audit = theirs.Audit
	for _, r := range theirs.Revisions {
		h.Entries = append(h.Entries, p.entry(r))
	}
	for _, r := range theirs.Previews {
		h.Previews = append(h.Previews, p.entry(r).Preview)
	}
	return h, err
}

func (p *Pipeline) report(ctx context.Context, name string) (*managed.Report, error) {
	var r managed.Report
	return &r, p.Call(ctx, http.MethodGet, name, nil, &r)
}

// Revision returns a target's revision by its ID, with its preview.
func (p *Pipeline) Revision(ctx context.Context, t *deploy.Target, id string) (*store.Revision, *store.Preview, error) {
	number, ok := store.ParseRevisionID(id)
	r, err := p.report(ctx, fmt.Sprintf("%s/revisions/r-%d", t.Deployment.ID, number))
	if !ok || Refused(err, http.StatusNotFound) {
		return nil, nil, fmt.Errorf("%s has no revision %s; `kiso history` lists them", t.Name, id)
	}
	if err != nil {
		return nil, nil, err
	}
	return r.Revision, p.entry(r).Preview, nil
}

// EntryOf returns a preview by its ID.
func (p *Pipeline) EntryOf(ctx context.Context, preview string) (deploy.Entry, error) {
	r, err := p.report(ctx, p.Location+"/previews/"+preview)
	if err != nil {
		return deploy.Entry{}, err
	}
	return p.entry(r), nil
}

// Details returns an entry's plan, which may be nil, and its findings.
func (p *Pipeline) Details(ctx context.Context, e deploy.Entry) (*plan.Plan, check.Report, error) {
	r, err := p.report(ctx, p.runOf(e.Preview))
	return r.Plan, r.Report, err
}

// Log passes on the events of an entry's plan and then of its apply, following a run that is still going.
func (p *Pipeline) Log(ctx context.Context, e deploy.Entry, each func(run.Event)) error {
	if e.Revision != nil && e.Revision.Preview != "" {
		if _, err := p.Follow(ctx, p.Location+"/previews/"+e.Revision.Preview, each); err != nil && !Refused(err, http.StatusNotFound) {
			return err
		}
	}
	_, err := p.Follow(ctx, p.runOf(e.Preview), each)
	return err
}

// Digest returns that of an outcome's plan.
func (p *Pipeline) Digest(ctx context.Context, o *deploy.Outcome) (digest plan.Digest, err error) {
	err = p.Call(ctx, http.MethodGet, p.runOf(o.Preview)+":digest", nil, &digest)
	return digest, err
}
