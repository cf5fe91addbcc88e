package deploy

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/redact"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// Strays returns the resources that may exist without being in a target's state as Kiso last saw it, oldest first.
func (s *Service) Strays(ctx context.Context, t *Target) ([]store.Stray, error) {
	strays, err := s.unsettled(ctx, t.Deployment.ID)
	if len(strays) == 0 {
		return nil, err
	}
	state, err := s.latestCopy(ctx, t.Deployment.ID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(strays, holdingsOf(state).has), nil
}

// unsettled returns the strays of a deployment's revisions that no revision has settled.
func (s *Service) unsettled(ctx context.Context, deployment string) (strays []store.Stray, err error) {
	revisions, err := s.store.Revisions(ctx, deployment)
	settled := map[store.StrayKey]bool{}
	for _, r := range revisions {
		for _, key := range r.Settled {
			settled[key] = true
		}
		for _, stray := range r.Strays {
			strays = append(strays, store.Stray{Stray: stray, Preview: r.Preview, Since: r.Finished})
		}
	}
	return slices.DeleteFunc(strays, func(stray store.Stray) bool { return settled[stray.Key()] }), err
}

// settle notes on a revision the strays that its recovery dealt with, and those that the state
// held before or after it. They then stay settled, whatever is destroyed later.
func (s *Service) settle(ctx context.Context, r *store.Revision, result *run.Result, after *tfstate.State) error {
	strays, err := s.unsettled(ctx, r.Deployment)
	if len(strays) == 0 {
		return err
	}
	p, err := s.store.Preview(ctx, r.Preview)
	if err != nil {
		return err
	}
	before, err := s.latestCopy(ctx, r.Deployment)
	if err != nil {
		return err
	}
	recovered := map[store.StrayKey]bool{}
	for _, stray := range p.Strays {
		recovered[stray.Key()] = stray.Fate.Settles() && result.Outcome == run.Succeeded
	}
	was, is := holdingsOf(before), holdingsOf(after)
	for _, stray := range strays {
		if recovered[stray.Key()] || was.has(stray) || is.has(stray) {
			r.Settled = append(r.Settled, stray.Key())
		}
	}
	return nil
}

// noteStrays has a plan warn of the strays that its state lacks. A recovery lists them itself,
// and is worth applying even if it only settles some.
func (s *Service) noteStrays(ctx context.Context, p *store.Preview, result *run.Result, state *tfstate.State) error {
	if p.Config.Mode.Importing() {
		result.Changes = result.Changes || slices.ContainsFunc(p.Strays, func(stray store.Stray) bool { return stray.Fate.Settles() })
		return nil
	}
	strays, err := s.unsettled(ctx, p.Deployment)
	if len(strays) > 0 {
		p.Strays = slices.DeleteFunc(strays, holdingsOf(state).has)
	}
	if len(p.Strays) == 0 {
		return err
	}
	lines := make([]string, len(p.Strays))
	for i, stray := range p.Strays {
		lines[i] = stray.String()
	}
	result.Diagnostics = append(result.Diagnostics, run.Diagnostic{
		Warning: true, Summary: "An earlier apply may have left resources out of state, and this plan does not know of them", Detail: strings.Join(lines, "\n"),
		Next: fmt.Sprintf("Run `%s` first.", run.Hint(s.cfg.Sandbox, "recover PATH")),
	})
	return nil
}

// auditFreed records that a run freed the lock of its own killed engine.
func (s *Service) auditFreed(ctx context.Context, deployment, author, of string, result *run.Result) error {
	if result.Freed == nil {
		return nil
	}
	return s.store.Audit(ctx, store.AuditEntry{Deployment: deployment, Author: author, Action: "unlock", Detail: fmt.Sprintf("lock %s, of the killed engine of %s", result.Freed.ID, of)})
}

// holdings is what a state has.
type holdings struct {
	ids     map[string]string  // by address
	objects map[[2]string]bool // by type and ID
}

func holdingsOf(state *tfstate.State) holdings {
	h := holdings{map[string]string{}, map[[2]string]bool{}}
	for _, e := range state.Entries() {
		h.ids[e.Address], h.objects[[2]string{e.Type, e.ID}] = e.ID, true
	}
	return h
}

// has reports whether the state holds a stray. One with an ID is that very object, at any
// address. Of the others it is enough that their address has a new object.
func (h holdings) has(stray store.Stray) bool {
	typ := plan.TypeOf(stray.Address)
	if identified(stray.ID) {
		if found := h.objects[[2]string{typ, stray.ID}]; found || !stateOnly.MatchString(typ) {
			return found
		}
	}
	id, present := h.ids[stray.Address]
	return present && (stray.Replaces == "" || id != stray.Replaces)
}

// identified reports whether an ID names an object. A random_password's is "none".
func identified(id string) bool {
	return id != "" && id != "none" && !strings.Contains(id, redact.Placeholder)
}

// stateOnly matches the types that stand for nothing in a cloud, so that making one again leaves nothing behind.
var stateOnly = regexp.MustCompile(`^(terraform_data$|(archive|cloudinit|local|null|random|time|tls)_)`)
