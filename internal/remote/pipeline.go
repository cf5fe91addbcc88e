package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/pause"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// Config is what a command says about its runs on a server.
type Config struct {
	*Client
	// Location is like "projects/P/locations/L".
	Location       string
	ServiceAccount string
	// Repository is its name on the server, the same for every clone.
	Repository, Commit      string
	Repo                    *stack.Repo
	Options                 deploy.Options
	Workspace               string
	BackendConfig           []string
	SkipChecks              []string
	PullRequest, BreakGlass string
	// Reviewed has the IDs of previews, by stack, to take in place of a first plan if they are still good.
	Reviewed map[string]string
	// Rehearsal says that the server is a sandbox.
	Rehearsal bool
	Observe   func(stack string, e run.Event)
}

// Pipeline takes a repository's stacks through a server.
type Pipeline struct {
	Config
	source func() (string, error)
	staged string // the path of the upload, once there is one
	slots  chan struct{}
	// runs holds the name of the preview or revision that each *store.Preview came from.
	runs sync.Map
	// reused holds the stacks whose reviewed preview has had its chance.
	reused sync.Map
}

// Open returns the pipeline for one command.
func Open(ctx context.Context, cfg Config) *Pipeline {
	p := &Pipeline{Config: cfg, slots: make(chan struct{}, max(cfg.Options.Jobs, 1))}
	p.source = sync.OnceValues(func() (string, error) { return p.upload(ctx) })
	return p
}

func (p *Pipeline) sequence(stacks []*stack.Stack) deploy.Sequence {
	var leaving []string
	if p.Options.Mode.Destroy {
		for _, st := range stacks {
			leaving = append(leaving, st.Name)
		}
	}
	return deploy.Sequence{
		Repo: p.Repo, Destroy: p.Options.Mode.Destroy, Observe: p.Observe, ApplyOne: p.apply,
		PlanOne: func(ctx context.Context, o *deploy.Outcome, before deploy.Earlier, forApply bool) {
			o.Finish(p.plan(ctx, o, before, leaving, forApply))
		},
		// The server has checked each plan, and keeps nothing of those that are dropped.
		Check: func(context.Context, []*deploy.Outcome) {}, Drop: func(*deploy.Outcome) {},
	}
}

// Plan makes a preview of each stack on the server.
func (p *Pipeline) Plan(ctx context.Context, stacks []*stack.Stack) []*deploy.Outcome {
	return p.sequence(stacks).Plan(ctx, stacks)
}

// Apply plans the stacks, has the plans reviewed, and has the server apply exactly those.
func (p *Pipeline) Apply(ctx context.Context, stacks []*stack.Stack, review deploy.Review) ([]*deploy.Outcome, error) {
	return p.sequence(stacks).Apply(ctx, stacks, review)
}

func (p *Pipeline) key(st *stack.Stack) store.Key {
	return store.Key{Repository: p.Repository, Path: st.Path, Environment: st.Environment, Workspace: st.Workspace}
}

func (p *Pipeline) plan(ctx context.Context, o *deploy.Outcome, before deploy.Earlier, leaving []string, forApply bool) error {
	st := o.Stack()
	if st.Err != nil {
		return deploy.Fault(p.Repo, st)
	}
	if _, again := p.reused.LoadOrStore(st.Name, true); !again && p.Reviewed[st.Name] != "" {
		// One that has expired is simply made again.
		if r, err := p.report(ctx, p.Location+"/previews/"+p.Reviewed[st.Name]); err == nil && r.Stale == "" && r.Status == deploy.Planned {
			p.fill(o, r)
			return nil
		}
	}
	req := managed.StackRequest{PullRequest: p.PullRequest, Commit: p.Commit, ServiceAccount: p.ServiceAccount, ForApply: forApply}
	var err error
	if req.Work, err = p.work(st); err != nil {
		return err
	}
	req.Leaving = leaving
	if err := p.checkLocalState(ctx, st); err != nil {
		return err
	}
	if req.Source, err = p.source(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if upstream := before[name]; upstream.Status != deploy.Applied { // an applied one is in its state
			req.Upstream = append(req.Upstream, p.runOf(upstream.Preview))
		}
	}
	return p.start(ctx, o, p.Location+":planStack", req)
}

// work sends only the variables that the stack declares.
func (p *Pipeline) work(st *stack.Stack) (deploy.Work, error) {
	w := deploy.Work{
		Member: &deploy.Member{Key: p.key(st), Name: st.Name, Selected: p.Workspace, BackendConfig: p.BackendConfig, BackendArgs: st.Backend.Args},
		Mode:   p.Options.Mode, SkipChecks: p.SkipChecks, Env: map[string]string{},
	}
	for name, v := range st.Module.Variables {
		value, inEnv := p.Options.Env[name]
		if v.Ephemeral && (inEnv || slices.ContainsFunc(p.Options.Vars, func(l run.Layer) bool { return l.Name == name })) {
			return w, fmt.Errorf("the variable %s is ephemeral, but a server stores its inputs; read the value with an ephemeral resource instead", name)
		}
		if inEnv {
			w.Env[name] = value
		}
	}
	for _, layer := range p.Options.Vars {
		if layer.File != "" {
			layer.File = filepath.Base(layer.File)
		} else if _, declared := st.Module.Variables[layer.Name]; !declared {
			continue
		}
		w.Vars = append(w.Vars, layer)
	}
	return w, nil
}

// checkLocalState keeps the server from creating again what a state file here already has.
func (p *Pipeline) checkLocalState(ctx context.Context, st *stack.Stack) error {
	if p.Rehearsal || st.LocalStatePath() == "" {
		return nil
	}
	local, err := tfstate.ReadFile(st.LocalStatePath())
	if err != nil || local.Count() == 0 {
		return err
	}
	t, _ := p.Target(ctx, st) // it cannot fail
	if versions, err := p.StateVersions(ctx, t); err != nil || len(versions) > 0 {
		return err
	}
	return &run.Diagnostic{
		Summary: "This stack has resources in " + st.LocalStatePath() + ", which the server does not know",
		Next:    "Hand that state over with `kiso state push PATH FILE`, or unset KISO_SERVER.",
	}
}

func (p *Pipeline) apply(ctx context.Context, o *deploy.Outcome) error {
	if o.Status != deploy.Planned {
		return nil
	}
	preview := o.Preview
	var now managed.Report
	err := p.Call(ctx, http.MethodGet, p.runOf(preview), nil, &now)
	if err == nil && now.Stale == "" {
		err = p.start(ctx, o, now.Name+":apply", api.ApplyRequest{BreakGlass: p.BreakGlass})
		now.Stale = o.Stale
	}
	if now.Stale != "" {
		return &deploy.StaleError{Preview: preview.ID, Reason: now.Stale}
	}
	return err
}

// start asks for a run, shows its events, and gives the outcome its result.
// The end of ctx cancels the run but not the wait, because the engine still has state to save.
func (p *Pipeline) start(ctx context.Context, o *deploy.Outcome, path string, request any) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, applying := request.(api.ApplyRequest); applying {
		if err := p.Options.Permit(ctx, o.Name); err != nil {
			return err
		}
	}
	keep := context.WithoutCancel(ctx)
	var made api.Named
	if err := p.Call(keep, http.MethodPost, path, request, &made); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		if err := p.Call(keep, http.MethodPost, made.Name+":cancel", nil, nil); err != nil {
			p.Observe(o.Name, run.Event{Time: time.Now(), Kind: run.EventNote, Text: "cannot stop the run: " + err.Error()})
		}
	})()
	report, err := p.Follow(keep, made.Name, func(e run.Event) { p.Observe(o.Name, e) })
	if err != nil {
		return errors.Join(err, fmt.Errorf("the run goes on as %s", made.Name))
	}
	p.fill(o, report)
	return nil
}

func (p *Pipeline) fill(o *deploy.Outcome, r *managed.Report) {
	o.Status, o.Reason, o.Stale, o.Checks = r.Status, r.Reason, r.Stale, r.Report
	o.Preview, o.Revision, o.Plan, o.Diagnostics = p.entry(r).Preview, r.Revision, r.Plan, r.Diagnostics
}

// outageLimit is how long a run is followed through a server that does not answer, as over a restart.
const outageLimit = 2 * time.Minute

// Follow passes on each event of a revision or a preview once, and returns its report when it has ended.
func (c *Client) Follow(ctx context.Context, name string, each func(run.Event)) (*managed.Report, error) {
	for seen, heard := 0, time.Now(); ; {
		events, err := c.open(ctx, http.MethodGet, name+":logs", nil, api.EventStream)
		if n := 0; err == nil {
			_, err = run.ReadEvents(events, func(e run.Event) {
				if n++; n > seen {
					seen = n
					each(e)
				}
			})
			events.Close()
			heard = time.Now()
		}
		var report managed.Report
		if err == nil {
			if err = c.Call(ctx, http.MethodGet, name, nil, &report); err == nil && report.Ended() {
				return &report, nil
			}
		}
		refusal, refused := errors.AsType[*Error](err)
		if refused && refusal.Code < http.StatusInternalServerError || time.Since(heard) > outageLimit || !pause.For(ctx, retryInterval) {
			return nil, errors.Join(err, ctx.Err())
		}
	}
}

// reviewAndApply finishes a single outcome, and returns the review's error.
func (p *Pipeline) reviewAndApply(ctx context.Context, o *deploy.Outcome, review deploy.Review) (*deploy.Outcome, error) {
	if err := review([]*deploy.Outcome{o}); err != nil {
		return o, err
	}
	o.Finish(p.apply(ctx, o))
	return o, nil
}

// ApplyPreview applies one of the server's previews, once reviewed, unless it is stale.
func (p *Pipeline) ApplyPreview(ctx context.Context, id, _, _ string, review deploy.Review) (*deploy.Outcome, error) {
	if len(p.Options.Vars)+len(p.SkipChecks) > 0 {
		return nil, errors.New("--var and --skip-check cannot change a server's preview; give them to `kiso plan` instead")
	}
	report, err := p.Follow(ctx, p.Location+"/previews/"+id, func(run.Event) {})
	if err != nil {
		return nil, err
	}
	o := &deploy.Outcome{Name: report.Preview.Stack}
	if p.fill(o, report); o.Stale != "" {
		o.Finish(&deploy.StaleError{Preview: id, Reason: o.Stale})
		return o, nil
	}
	return p.reviewAndApply(ctx, o, review)
}

// Rollback plans a revision's source and inputs against today's state, and applies that once reviewed.
func (p *Pipeline) Rollback(ctx context.Context, t *deploy.Target, revision string, review deploy.Review) (*deploy.Outcome, error) {
	_, old, err := p.Revision(ctx, t, revision)
	if err != nil {
		return nil, err
	}
	o := &deploy.Outcome{Name: t.Name}
	o.Finish(p.start(ctx, o, p.runOf(old)+":rollback", api.RollbackRequest{SkipChecks: p.SkipChecks}))
	return p.reviewAndApply(ctx, o, review)
}

// DestroyRemoved destroys a stack that has left the repository, from the files that the server last applied.
func (p *Pipeline) DestroyRemoved(ctx context.Context, t *deploy.Target, review deploy.Review) (*deploy.Outcome, error) {
	removed, err := p.Removed(ctx, p.Repo.Root, "")
	if err != nil {
		return nil, err
	}
	o := &deploy.Outcome{Name: t.Name}
	if i := slices.IndexFunc(removed, func(r deploy.Removed) bool { return r.Deployment.ID == t.Deployment.ID && r.MovedTo != "" }); i >= 0 {
		o.Finish(fmt.Errorf("its state now belongs to %s; to destroy those resources, destroy that stack", removed[i].MovedTo))
		return o, nil
	}
	o.Finish(p.start(ctx, o, t.Deployment.ID+":planDestroy", nil))
	return p.reviewAndApply(ctx, o, review)
}
