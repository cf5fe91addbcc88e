package deploy

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// Options are one command's settings. They apply to each stack that it takes.
type Options struct {
	Mode run.Mode
	// Vars are --var and --var-file in the order given.
	Vars []run.Layer
	// Env holds TF_VAR_ values by variable name.
	Env map[string]string
	// Jobs is how many stacks run at once.
	Jobs int
	// DataDir is kept out of snapshots, should it lie inside a stack.
	DataDir string
	// Policy is what plans are checked against, beyond the rules.
	Policy Policy
	// Proceed, if set, is asked just before each stack's apply, from any goroutine. A Halted skips the stack.
	Proceed func(ctx context.Context, stack string) error
}

// Halted is the reason why a stack that passed its review is not applied after all.
type Halted string

func (h Halted) Error() string { return string(h) }

// Permit asks Proceed.
func (o Options) Permit(ctx context.Context, stack string) error {
	if o.Proceed == nil {
		return nil
	}
	return o.Proceed(ctx, stack)
}

// Pipeline takes a repository's stacks through a Service.
type Pipeline struct {
	*Service
	repo  *stack.Repo
	opts  Options
	slots chan struct{}

	// hosted is the one stack that a pipeline from Service.Hosted changes.
	hosted *Target
	// leaving names the stacks that its submitter destroys along with that one.
	leaving []string

	byName   map[string]*stack.Stack
	upstream map[string]bool // the stacks that another needs, by name

	mu sync.Mutex
	// seen holds the remote states of upstream stacks, which cost a run to read.
	seen map[string]*tfstate.State
	// views holds what this command has planned or applied, and copies the states of other stacks, by name.
	views, copies map[string]*view
}

// Pipeline returns the pipeline for one command. It knows the stacks that repo
// has now, so call repo.Select, which may add one, first.
func (s *Service) Pipeline(repo *stack.Repo, opts Options) *Pipeline {
	p := &Pipeline{
		Service: s, repo: repo, opts: opts, slots: make(chan struct{}, max(opts.Jobs, 1)),
		byName: map[string]*stack.Stack{}, upstream: map[string]bool{}, seen: map[string]*tfstate.State{},
		views: map[string]*view{}, copies: map[string]*view{},
	}
	for _, st := range repo.Stacks {
		p.byName[st.Name] = st
		for _, need := range st.Needs {
			p.upstream[need.Name] = true
		}
	}
	return p
}

// Target is a deployment with the stack that it comes from.
type Target struct {
	Name string
	// Stack is nil if the stack has left the repository.
	Stack      *stack.Stack
	Deployment *store.Deployment
}

// Target returns a stack's deployment, creating it on first use.
func (p *Pipeline) Target(ctx context.Context, st *stack.Stack) (*Target, error) {
	t, err := p.knownTarget(ctx, st)
	if err == nil && t.Deployment == nil {
		key := store.Key{Repository: p.cfg.Repository, Path: st.Path, Environment: st.Environment, Workspace: st.Workspace}
		t.Deployment, err = p.store.EnsureDeployment(ctx, key, st.Name)
	}
	return t, err
}

// knownTarget leaves Deployment nil if the stack has none yet.
func (p *Pipeline) knownTarget(ctx context.Context, st *stack.Stack) (*Target, error) {
	if p.hosted != nil && p.hosted.Stack == st {
		return p.hosted, nil
	}
	known, err := p.store.DeploymentsAt(ctx, p.cfg.Repository, st.Path)
	t := &Target{Name: st.Name, Stack: st}
	for _, d := range known {
		if d.Workspace == st.Workspace && belongsTo(d, st, known) && (t.Deployment == nil || d.Environment == st.Environment) {
			t.Deployment = d
		}
	}
	return t, err
}

// belongsTo reports whether d, one of a folder's deployments, is one of st's.
func belongsTo(d *store.Deployment, st *stack.Stack, folder []*store.Deployment) bool {
	if d.Environment == st.Environment {
		// Going from one environment to several, or back, changes the default workspace.
		return d.Stack == st.Name || d.Workspace == st.Workspace
	}
	// The environment of a folder that has only one is a label, and may change.
	return d.Stack == d.Path && st.Name == st.Path && !slices.ContainsFunc(folder, func(other *store.Deployment) bool {
		return other.Environment == st.Environment && other.Workspace == st.Workspace
	})
}

// Fault returns a stack's Err as the user should see it.
func Fault(repo *stack.Repo, st *stack.Stack) error {
	err := configError(repo, st.Err)
	if d, ok := errors.AsType[*run.Diagnostic](err); ok && d.Next == "" {
		d.Next = "Correct the file, then run the command again."
	}
	return err
}

// takeSlot waits until fewer than Options.Jobs stacks are running.
func (p *Pipeline) takeSlot(ctx context.Context) (release func(), err error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := ctx.Err(); err != nil {
		<-p.slots
		return nil, err
	}
	return func() { <-p.slots }, nil
}
