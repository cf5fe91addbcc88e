package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/engine"
	"github.com/kiso-iac/kiso/internal/executor"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// StateEdit is what a `state mv` or `state rm` does to one state. Its addresses are masked.
type StateEdit struct {
	Changes []StateChange `json:"changes"`
	// StateHash identifies the state that it was made from.
	StateHash string `json:"state_hash"`
	// Once it is made, Version is the new state's and Previous the old one's.
	Version  int `json:"version,omitempty"`
	Previous int `json:"previous,omitempty"`

	verb, summary string
	next          *tfstate.State
}

// StateChange moves an instance to To, or without that takes it out of state.
type StateChange struct {
	Address string `json:"address"`
	To      string `json:"to,omitempty"`
}

// ErrStateChanged refuses an edit of another state than the one that it was shown for.
var ErrStateChanged = errors.New("the state has changed since that edit was shown, so nothing was changed; run the command again")

// EditState has the engine edit a copy of a target's state, and once that is confirmed puts
// the copy in its place. The old state stays as a version.
func (p *Pipeline) EditState(ctx context.Context, t *Target, edit run.Edit, confirm func(*StateEdit) error) (*StateEdit, error) {
	state, err := p.State(ctx, t)
	if err != nil {
		return nil, err
	}
	e, err := p.tryEdit(ctx, t, state, edit)
	if err != nil {
		return nil, err
	}
	if err := confirm(e); err != nil {
		return nil, err
	}
	release, err := p.claim(ctx, t)
	if err != nil {
		return nil, err
	}
	defer release()
	current, backend, err := p.readState(ctx, t)
	if err != nil {
		return nil, err
	}
	if current.Hash != e.StateHash {
		return nil, ErrStateChanged
	}
	// Reading keeps a copy as a rule, but not of a state that lacks a later apply's result.
	if last, err := p.store.LatestState(ctx, t.Deployment.ID); err != nil || last.Hash != current.Hash {
		return nil, cmp.Or(err, errors.New("the backend's state is not the newest that Kiso has, so nothing was changed; see `kiso state versions`"))
	}
	// Under the backend's lock the engine compares serials, which refuses a write that came even later.
	if backend.Kind != run.BackendHosted {
		if _, e.next, err = p.stateRun(ctx, t, run.OpPush, func(_ *run.Spec, in files) { in[run.FilePush] = bytesOf(e.next.Raw) }); err != nil {
			return nil, err
		}
	}
	return e, p.recordEdit(context.WithoutCancel(ctx), t.Deployment.ID, p.cfg.Author, e)
}

// TryHostedEdit returns what an edit would do to a hosted deployment's state.
func (s *Service) TryHostedEdit(ctx context.Context, deployment string, edit run.Edit) (*StateEdit, error) {
	if err := cmp.Or(s.CheckRecorded(ctx, deployment), s.CheckHosted(ctx, deployment)); err != nil {
		return nil, err
	}
	state, err := s.latestCopy(ctx, deployment)
	if err != nil {
		return nil, err
	}
	return s.tryEdit(ctx, &Target{Deployment: &store.Deployment{ID: deployment}}, state, edit)
}

// EditHosted carries out such an edit. The caller keeps applies from starting.
func (s *Service) EditHosted(ctx context.Context, deployment, author string, e *StateEdit) error {
	if err := s.CheckRecorded(ctx, deployment); err != nil {
		return err
	}
	current, err := s.store.LatestState(ctx, deployment)
	if err != nil {
		return err
	}
	if current.Hash != e.StateHash {
		return ErrStateChanged
	}
	return s.recordEdit(context.WithoutCancel(ctx), deployment, author, e)
}

func (s *Service) recordEdit(ctx context.Context, deployment, author string, e *StateEdit) error {
	previous, err := s.store.LatestState(ctx, deployment) // the number before may be of a version that is kept aside
	if err != nil {
		return err
	}
	v, err := s.store.AddState(ctx, store.StateVersion{Deployment: deployment, Origin: e.verb}, e.next)
	if err != nil {
		return err
	}
	e.Version, e.Previous = v.Number, previous.Number
	detail := fmt.Sprintf("%s (state version %d)", e.summary, v.Number)
	if s.cfg.BreakGlass != "" {
		detail += " (broke glass: " + s.cfg.BreakGlass + ")"
	}
	return s.store.Audit(ctx, store.AuditEntry{Deployment: deployment, Author: author, Action: "state " + e.verb, Detail: detail})
}

// tryEdit edits a copy of a state. What is wrong with the edit itself comes as run.Errors.
func (s *Service) tryEdit(ctx context.Context, t *Target, state *tfstate.State, edit run.Edit) (*StateEdit, error) {
	verb, addresses := edit.Command()
	switch {
	case state.Encrypted:
		return nil, run.Errors{{Summary: "The state is encrypted, which Kiso does not read", Next: "Run `tofu state " + verb + "` in the stack's folder."}}
	case len(state.Entries()) == 0:
		return nil, run.Errors{{Summary: "The state is empty"}}
	}
	for _, address := range addresses {
		if _, err := run.ParseAddress(address); err != nil {
			return nil, run.Errors(run.Diagnose(err))
		}
	}
	found, err := s.engineOf(ctx, t, state)
	if err != nil {
		return nil, err
	}
	id := store.NewID("run")
	result, err := s.perform(ctx, t.Name, executor.Job{
		ID: id, Files: files{run.FileStateIn: bytesOf(state.Raw)},
		Spec: &run.Spec{Op: run.OpEdit, Work: id, Edit: &edit, Secrets: state.Secrets(), Config: run.Config{Dir: ".", Engine: found, Workspace: "default"}},
	})
	if err != nil {
		return nil, err
	}
	next, err := s.runState(id, run.FileState)
	if err := errors.Join(failure(result), err, s.exec.Discard(id)); err != nil {
		return nil, err
	}
	mask := state.Masker().Mask
	e := &StateEdit{StateHash: state.Hash, verb: verb, summary: mask(strings.Join(addresses, " ")), next: next}
	// A move keeps the end of each address, and so their order.
	arrived := onlyIn(next, state)
	for i, address := range onlyIn(state, next) {
		if e.Changes = append(e.Changes, StateChange{Address: mask(address)}); i < len(arrived) {
			e.Changes[i].To = mask(arrived[i])
		}
	}
	if len(e.Changes) == 0 {
		return nil, run.Errors{{Summary: "That would change nothing", Next: "`kiso state list` shows the addresses."}}
	}
	return e, nil
}

// onlyIn returns the addresses that one state has and another lacks.
func onlyIn(state, other *tfstate.State) (addresses []string) {
	theirs := holdingsOf(other).ids
	for _, e := range slices.DeleteFunc(state.Entries(), func(e tfstate.Entry) bool { _, both := theirs[e.Address]; return both }) {
		addresses = append(addresses, e.Address)
	}
	return addresses
}

// engineOf returns the engine that last applied a target, or else one of the kind that wrote its state.
func (s *Service) engineOf(ctx context.Context, t *Target, state *tfstate.State) (engine.Engine, error) {
	last, err := s.lastApplied(ctx, t.Deployment)
	if err != nil {
		return engine.Engine{}, err
	}
	req := engine.Request{Choice: s.cfg.Engine, Kind: engine.KindOf(nil, state.Raw)}
	if last != nil {
		return s.cfg.Finder.Exact(ctx, last.Config.Engine)
	}
	if t.Stack != nil {
		req.Choice, req.Dir, req.Root = cmp.Or(req.Choice, t.Stack.Engine), t.Stack.Dir, t.Stack.Dir
	}
	return s.cfg.Finder.Find(ctx, req)
}
