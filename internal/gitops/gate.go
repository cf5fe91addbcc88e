package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/forge"
	"github.com/kiso-iac/kiso/internal/plan"
)

// gate lets a plan be applied only if somebody has approved that very plan.
type gate struct {
	*work
	pr *forge.PullRequest // nil without a forge
	// approved has the plans that may be applied, by stack, newest first. It is nil if the environment has no review.
	approved map[string][]reviewedPlan
	// begun has those that an earlier attempt at this commit was applying.
	begun map[string]plan.Digest

	// mu is held while the gate is asked. The rest is why it stopped.
	mu      sync.Mutex
	held    map[string]plan.Digest
	unseen  []*deploy.Outcome
	freeze  *Order
	movedTo string
	fault   error
}

// newGate returns nil, having given its verdict, for a commit that must not even be
// planned: a plan runs the commit's code, with the credentials of an apply.
func (w *work) newGate(ctx context.Context, pr *forge.PullRequest, tree string) (*gate, error) {
	g := &gate{work: w, pr: pr, held: map[string]plan.Digest{}}
	if w.progress.Attempt != w.job.Commit {
		w.progress.Attempt, w.progress.Passed = w.job.Commit, nil
	}
	if g.begun = maps.Clone(w.progress.Passed); !w.settings.reviewed(w.Environment) {
		return g, nil
	}
	g.approved = map[string][]reviewedPlan{}
	var codes []string
	if w.Forge != nil {
		if pr == nil {
			w.end(forge.Failure, "Not applied, because this is a direct push and no reviewed merge")
			return nil, nil
		}
		barred, ok, err := g.accept(ctx, pr, tree)
		if err == nil && !ok {
			w.end(forge.Failure, "Not applied, because nobody but the author approved the merge")
			w.note("Get another pull request approved: its plan will include this change. A team of one can set `gitops.self_approval`.")
		}
		if !ok {
			return nil, err
		}
		if codes, err = w.commands(ctx, pr, string(Approve), barred); err != nil {
			return nil, err
		}
		if err := g.acceptEarlier(ctx, pr); err != nil {
			return nil, err
		}
	}
	for _, o := range w.orders {
		codes = append(codes, o.Code)
	}
	holds, err := w.book.holds(ctx, w.job.Commit)
	for _, h := range holds {
		if slices.Contains(codes, h.Code) {
			for name, digest := range h.Plans {
				g.approved[name] = slices.Insert(g.approved[name], 0, reviewedPlan{Status: deploy.Planned, Digest: digest})
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

var errStopped = errors.New("the gate stopped it")

// review is called before each apply, however long the planning took.
func (g *gate) review(ctx context.Context, p Pipeline) deploy.Review {
	return func(outcomes []*deploy.Outcome) error {
		planned := slices.DeleteFunc(slices.Clone(outcomes), func(o *deploy.Outcome) bool { return o.Status != deploy.Planned })
		if len(planned) == 0 {
			return nil
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		pass, err := g.judge(ctx, p, planned)
		if g.fault = errors.Join(g.fault, err); !pass {
			return errStopped
		}
		return nil
	}
}

func (g *gate) judge(ctx context.Context, p Pipeline, planned []*deploy.Outcome) (pass bool, err error) {
	// Had a newer commit been applied before these plans were made, they would undo it.
	tip, err := g.Mirror.tipNow(ctx, g.settings.branch(g.Environment))
	if err != nil || tip != g.job.Commit {
		g.movedTo = tip
		return false, err
	}
	orders, err := g.book.orders(ctx)
	if err != nil {
		return false, err
	}
	freezes, digests := frozen(orders), map[string]plan.Digest{}
	pass = true
	for _, o := range planned {
		if g.stoppedBy(freezes, o.Name) {
			return false, nil
		}
		if digests[o.Name], err = p.Digest(ctx, o); err != nil {
			return false, err
		}
		if differences := g.differences(o.Name, digests[o.Name]); differences != nil {
			pass, g.held[o.Name], g.unseen = false, digests[o.Name], append(g.unseen, o)
			g.Differences = append(g.Differences, append([]string{o.Name}, differences...))
		}
	}
	if !pass {
		return false, nil
	}
	if g.progress.Passed == nil {
		g.progress.Passed = map[string]plan.Digest{}
	}
	for name, digest := range digests {
		if _, again := g.begun[name]; !again {
			g.progress.Passed[name] = digest
		}
		if !slices.Contains(g.progress.Touched, name) {
			g.progress.Touched = append(g.progress.Touched, name)
		}
	}
	err = g.record(ctx)
	return err == nil, err
}

func (g *gate) stoppedBy(freezes map[string]Order, stack string) bool {
	for _, name := range []string{"", stack} {
		if freeze, ok := freezes[name]; ok {
			g.freeze = &freeze
			return true
		}
	}
	return false
}

// proceed stops the stacks that still wait their turn when a freeze comes, or a newer commit's run begins.
func (g *gate) proceed(ctx context.Context, stack string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	orders, ordersErr := g.book.orders(ctx)
	latest, progressErr := g.book.progress(ctx)
	if err := errors.Join(ordersErr, progressErr); err != nil {
		return err
	}
	if g.stoppedBy(frozen(orders), stack) {
		return deploy.Halted("frozen by " + g.freeze.By)
	}
	if newest := latest.newest(); latest.ID != g.lastSeen && newest != "" && !g.Mirror.contains(ctx, g.job.Commit, newest) {
		return deploy.Halted(fmt.Sprintf("the newer commit %.8s takes over", newest))
	}
	return nil
}

// differences returns nil for a plan that may be applied.
func (g *gate) differences(name string, digest plan.Digest) []string {
	begun, resumed := g.begun[name]
	if g.approved == nil || resumed && digest.Differences(begun, true) == nil {
		return nil
	}
	shown := g.approved[name]
	if slices.ContainsFunc(shown, func(r reviewedPlan) bool {
		return r.Status == deploy.Planned && digest.Differences(r.Digest, false) == nil
	}) {
		return nil
	}
	switch {
	case resumed:
		return digest.Differences(begun, true)
	case len(shown) == 0:
		return []string{"no plan of it was reviewed"}
	case shown[0].Status == deploy.Planned || shown[0].Status == deploy.Unchanged && len(digest) > 0:
		return digest.Differences(shown[0].Digest, false)
	}
	return []string{fmt.Sprintf("it was %s at the review", shown[0].Status)}
}

// hold keeps the plans that were stopped, for somebody to approve.
func (g *gate) hold(ctx context.Context) error {
	h := storedHold{Hold{Code: holdCode(g.job.Commit, g.held), Commit: g.job.Commit}, g.held}
	var text strings.Builder
	fmt.Fprintln(&text, differencesText(g.Differences))
	for _, o := range g.unseen {
		o.Status, o.Reason = deploy.Waiting, "for approval"
		fmt.Fprintf(&text, "%s: %s\n\n%s%s\n", o.Name, o.Preview.Summary, planText(o, false), findingsText(o))
	}
	h.Text = text.String()
	if err := errors.Join(g.book.hold(ctx, h), g.record(ctx)); err != nil {
		return err
	}
	g.end(forge.Failure, "Waiting for approval, because the plan is not the one reviewed")
	how := "run " + code("kiso approve "+g.Environment+" "+h.Code)
	if g.pr != nil {
		how = "somebody other than the author comments " + code("/kiso approve "+h.Code)
	}
	g.note("To apply the plan below, %s. Without a server, then run the build again.", how)
	return nil
}
