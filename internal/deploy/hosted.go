package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// hostedRepository holds the deployments that come from no repository.
const hostedRepository = "hosted:"

// NewHosted creates a deployment whose state Kiso holds, and returns its ID. A name that is used again gets a new one.
func (s *Service) NewHosted(ctx context.Context, name string) (string, error) {
	d, err := s.store.EnsureDeployment(ctx, store.Key{Repository: hostedRepository, Path: name, Environment: store.NewID("n"), Workspace: "default"}, name)
	if err != nil {
		return "", err
	}
	return d.ID, nil
}

// Member says which stack of a whole repository a submission is about.
type Member struct {
	store.Key
	Name string `json:"name"`
	// Selected is --workspace, and BackendConfig the K=V of --backend-config.
	Selected      string   `json:"selected_workspace,omitempty"`
	BackendConfig []string `json:"backend_config,omitempty"`
	// BackendArgs are the K=V that the stack's backend has on the submitter's
	// machine, where a bare init may have left some that no file here holds.
	BackendArgs []string `json:"backend_args,omitempty"`
}

// Work is what to plan of a submission's files.
type Work struct {
	// Member is nil for a single root module.
	Member *Member     `json:"member,omitempty"`
	Vars   []run.Layer `json:"vars,omitempty"`
	// Env holds TF_VAR_ values by variable name.
	Env  map[string]string `json:"env,omitempty"`
	Mode run.Mode          `json:"mode,omitzero"`
	// Version is a constraint on Terraform's; without one the usual engine is found.
	Version    string   `json:"version,omitempty"`
	SkipChecks []string `json:"skip_checks,omitempty"`
	// Leaving names the stacks that the same command destroys.
	Leaving []string `json:"leaving,omitempty"`
	// Adopt makes it a plan of imports. An ID may be a secret, so it is not part of Mode, which viewers see.
	Adopt *Adoption `json:"adopt,omitempty"`
}

// Submission is a configuration that somebody handed to a server.
type Submission struct {
	Work
	Deployment string
	// Root is the folder of its files, and Dir the root module's slash path in that.
	Root, Dir string
}

// Hosted plans and applies one submission.
type Hosted struct {
	p     *Pipeline
	st    *stack.Stack
	adopt *Adoption
}

// Hosted reads a submission's files. Its errors are the submitter's.
func (s *Service) Hosted(ctx context.Context, sub Submission) (*Hosted, error) {
	d, err := s.store.Deployment(ctx, sub.Deployment)
	if err != nil {
		return nil, err
	}
	repo, st, err := sub.load()
	if err != nil {
		return nil, err
	}
	policy, err := NewPolicy(repo, sub.SkipChecks)
	if err != nil {
		return nil, err
	}
	s = s.With(func(cfg *Config) {
		if cfg.Repository = d.Repository; sub.Version != "" {
			cfg.Engine, st.EngineVersion = "terraform", sub.Version
		}
	})
	p := s.Pipeline(repo, Options{Vars: sub.Vars, Env: sub.Env, Mode: sub.Mode, Policy: policy})
	p.hosted, p.leaving = &Target{st.Name, st, d}, sub.Leaving
	return &Hosted{p, st, sub.Adopt}, nil
}

func (sub Submission) load() (*stack.Repo, *stack.Stack, error) {
	opts := stack.Options{Within: sub.Root, Workspace: "default", Vars: map[string]string{}, EnvVars: sub.Env}
	for _, layer := range sub.Vars {
		if layer.File == "" {
			opts.Vars[layer.Name] = layer.Value
		}
	}
	m := sub.Member
	if m != nil {
		opts.Workspace, opts.BackendConfig = m.Selected, m.BackendConfig
	}
	repo, err := stack.Load(sub.Root, opts)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Join(sub.Root, sub.Dir)
	stacks, err := repo.Select(dir, "")
	stacks = slices.DeleteFunc(stacks, func(st *stack.Stack) bool {
		return st.Dir != dir || m != nil && (st.Environment != m.Environment || st.Workspace != m.Workspace)
	})
	switch {
	case err != nil && !errors.Is(err, stack.ErrNoStacks):
		return nil, nil, err
	case len(stacks) != 1 && m != nil:
		return nil, nil, fmt.Errorf("the source has no stack %s in the workspace %s; give the workspace with --workspace or in kiso.yaml", m.Name, m.Workspace)
	case len(stacks) != 1:
		return nil, nil, fmt.Errorf("the source has no root module at %q: that folder must hold .tf files, for one environment", sub.Dir)
	case m != nil:
		adoptBackendArgs(&stacks[0].Backend, m.BackendArgs)
		return repo, stacks[0], nil
	}
	return repo, stacks[0], standAlone(repo, stacks[0])
}

// adoptBackendArgs keeps a backend that lacks its submitter's settings from naming another state.
func adoptBackendArgs(b *stack.Backend, args []string) {
	if b.Type == "" || len(b.Args) > 0 {
		return
	}
	config := map[string]string{}
	maps.Copy(config, b.Config)
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		config[key] = value
	}
	b.Args, b.Config = args, config
}

// standAlone makes a stack its repository's only one, with its state on the server.
func standAlone(repo *stack.Repo, st *stack.Stack) error {
	switch {
	case st.Module != nil && st.Module.Backend != nil:
		file, _ := filepath.Rel(repo.Root, st.Module.Backend.Pos.File) // both are absolute
		return &run.Diagnostic{Summary: "The configuration has a backend block, but the server holds this deployment's state", File: file, Line: st.Module.Backend.Pos.Line, Next: "Remove the block."}
	case len(st.Links) > 0:
		return errors.New("kiso.yaml takes an input from another stack, which a single deployment cannot; give it as an input value or an external value")
	}
	st.Needs, st.After, st.RemoteStates, repo.Stacks = nil, nil, nil, []*stack.Stack{st}
	return nil
}

// Upstream is how the plan of another stack went, in the same command.
type Upstream struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Preview string `json:"preview,omitempty"`
}

// Plan makes and checks a preview.
func (h *Hosted) Plan(ctx context.Context, upstream []Upstream, forApply bool) *Outcome {
	o := &Outcome{Name: h.st.Name, stack: h.st}
	before, err := h.recall(ctx, upstream)
	if o.Finish(err); err == nil {
		if h.adopt != nil {
			o.target = h.p.hosted
			o.Finish(h.p.planAdoption(ctx, o, *h.adopt))
		} else {
			h.p.planStack(ctx, o, before, forApply)
		}
		h.p.sequence().Check(ctx, []*Outcome{o})
	}
	return o
}

// recall lets links and checks see the upstream plans, as if this pipeline had made them.
func (h *Hosted) recall(ctx context.Context, upstream []Upstream) (Earlier, error) {
	before := Earlier{}
	for _, u := range upstream {
		o := &Outcome{Name: u.Name, Status: u.Status, stack: h.p.byName[u.Name]}
		var err error
		switch {
		case o.stack == nil:
			err = fmt.Errorf("the source has no stack %s", u.Name)
		case o.Status == Waiting:
			err = h.p.seeWaiting(ctx, o)
		default:
			if o.Preview, err = h.p.Preview(ctx, u.Preview); err == nil {
				o.Plan, err = h.p.PlanOf(o.Preview)
			}
			if err == nil {
				err = h.p.seePlanned(o)
			}
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(h.st.Needs, o.stack) {
			before[o.Name] = o
		}
	}
	return before, nil
}

// Apply applies a preview of the submission, unless it is stale or blocked. It
// never starts twice: called again, as after a restart, it reports the first apply.
func (h *Hosted) Apply(ctx context.Context, id string) *Outcome {
	o := &Outcome{Name: h.st.Name, Status: Unchanged, stack: h.st, target: h.p.hosted}
	o.Finish(h.apply(ctx, o, id))
	return o
}

func (h *Hosted) apply(ctx context.Context, o *Outcome, id string) error {
	p := h.p
	begun, err := store.Optional(p.store.RevisionOf(context.WithoutCancel(ctx), id))
	if err != nil {
		return err
	}
	if begun != nil {
		// As for a run that this process started, the end of ctx stops the engine but not the wait for its state.
		defer context.AfterFunc(ctx, func() { _ = p.exec.Cancel(begun.Run, false) })() // it may be over
		ctx = context.WithoutCancel(ctx)
	}
	release, err := p.claim(ctx, o.target)
	if err != nil {
		return err
	}
	release()
	e, err := p.EntryOf(ctx, id)
	if err != nil {
		return err
	}
	if o.Preview = e.Preview; o.Preview.Changes {
		o.Status = Planned
	}
	if o.Plan, err = p.PlanOf(o.Preview); err != nil {
		return err
	}
	if o.Revision = e.Revision; o.Revision != nil {
		// Whoever recorded it may have had nobody to tell.
		if err := p.LogSoFar(e, func(event run.Event) { p.cfg.Observe(o.Name, event) }); err != nil {
			return err
		}
		o.add(o.Revision.Diagnostics)
		if o.Status = Applied; o.Revision.Status != store.RevisionApplied {
			o.Status = Failed
		}
		return nil
	}
	if err := p.checkApplicable(ctx, o.Preview); err != nil {
		return err
	}
	// Not reviewAndApply, whose search for renamed stacks would read every hosted deployment.
	if p.check(ctx, []*Outcome{o}); o.Status != Planned {
		return nil
	}
	return p.applyOutcome(ctx, o)
}

// HostedState returns a hosted deployment's state, or with a number that version of it.
func (s *Service) HostedState(ctx context.Context, deployment string, version int) (*tfstate.State, error) {
	if version == 0 {
		return s.latestCopy(ctx, deployment)
	}
	v, err := s.store.StateVersion(ctx, deployment, version)
	if err != nil {
		return nil, err
	}
	return s.store.ReadState(v)
}

// ErrOwnBackend means that the server has only copies of a deployment's state.
var ErrOwnBackend = errors.New("the stack keeps its state in its own backend, so change it there")

// ErrApplying means that an apply has yet to hand over its state.
var ErrApplying = errors.New("an apply of this deployment is still running; wait for it to end")

// CheckRecorded returns ErrApplying unless the store has the state of every apply of a deployment. It does not wait.
func (s *Service) CheckRecorded(ctx context.Context, deployment string) error {
	d, err := s.store.Deployment(ctx, deployment)
	if err != nil {
		return err
	}
	u, err := s.unfinished(ctx, d)
	if u.revision != nil {
		if _, err = s.collect(ctx, d); err == nil {
			u, err = s.unfinished(ctx, d)
		}
	}
	if err == nil && u.revision != nil {
		return ErrApplying
	}
	return err
}

// CheckHosted returns ErrOwnBackend unless the server holds a deployment's state.
func (s *Service) CheckHosted(ctx context.Context, deployment string) error {
	last, err := s.lastApplied(ctx, &store.Deployment{ID: deployment})
	if last != nil && last.Config.Backend.Kind != run.BackendHosted {
		return ErrOwnBackend
	}
	return err
}

// PushHosted replaces a hosted deployment's state; the old one stays as a version. The caller
// keeps applies from starting. It does not wait for plans, each of which has its own copy.
func (s *Service) PushHosted(ctx context.Context, deployment string, state *tfstate.State) error {
	if err := cmp.Or(s.CheckRecorded(ctx, deployment), s.CheckHosted(ctx, deployment)); err != nil {
		return err
	}
	_, err := s.store.AddState(ctx, store.StateVersion{Deployment: deployment, Origin: originPush}, state)
	return err
}
