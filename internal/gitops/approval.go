package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/forge"
)

// accept takes the plans that a merged pull request's approvers saw. It reports who may not
// approve it, and whether somebody else did. Tree is the merged commit's, or "" for an earlier one.
func (g *gate) accept(ctx context.Context, pr *forge.PullRequest, tree string) (barred []string, ok bool, err error) {
	alone, err := g.alone(ctx)
	if err != nil {
		return nil, false, err
	}
	reviews, err := g.book.reviewsOf(ctx, pr.Number, pr.HeadCommit)
	if err != nil {
		return nil, false, err
	}
	var seen *review
	if !alone {
		if barred, err = g.authors(ctx, pr); err != nil {
			return nil, false, err
		}
		approvals, err := g.Forge.Approvals(ctx, pr.Number)
		if approvals = approvalsOf(approvals, pr.HeadCommit, barred); len(approvals) == 0 {
			return nil, false, err
		}
		seen = lastSeen(reviews, approvals)
	} else if len(reviews) > 0 {
		seen = &reviews[len(reviews)-1]
	}
	if seen == nil {
		return barred, true, nil
	}
	previews := map[string]string{}
	for name, shown := range seen.Stacks {
		g.approved[name], previews[name] = append(g.approved[name], shown), shown.Preview
	}
	if seen.Tree == tree {
		g.job.Reviewed = previews
	}
	return barred, true, nil
}

// alone reports whether a merge needs nobody's approval.
func (g *gate) alone(ctx context.Context) (bool, error) {
	alone := g.settings.SelfApproval.Is("true")
	if !alone || g.settings.branch(g.Environment) != g.main || g.progress.Commit == "" {
		return alone, nil
	}
	// The default branch now holds the merge, which must not waive its own review.
	before, err := g.settingsAt(ctx, g.progress.Commit)
	if err != nil || before.SelfApproval.Is("true") {
		return err == nil, err
	}
	// A team of one can still switch approvals off, in a merge that changes no stack.
	err = g.choose(ctx)
	return err == nil && len(g.stacks)+len(g.deleted) == 0, err
}

// authors returns whose change a pull request is. Where Kiso opened it, its own author says nothing of that,
// and nor does a merge at its head, such as `kiso branches sync` makes; so the last commit before any counts too.
func (g *gate) authors(ctx context.Context, pr *forge.PullRequest) ([]string, error) {
	if !g.Mirror.contains(ctx, pr.HeadCommit, pr.HeadCommit) { // a squash left it on no branch
		// A forge may drop the ref of an old pull request, which must not stop every later apply.
		if _, err := g.Mirror.fetchRef(ctx, pr.Ref); err != nil && !strings.Contains(err.Error(), "couldn't find remote ref") {
			return nil, err
		}
	}
	args := []string{"rev-list", "--first-parent", "--no-merges", "--max-count=1", "--ignore-missing", pr.HeadCommit}
	if g.progress.Commit != "" {
		args = append(args, "^"+g.progress.Commit)
	}
	last, err := g.Mirror.local(ctx, args...)
	if err != nil {
		return nil, err
	}
	users := []string{pr.Author}
	for _, commit := range slices.Compact(strings.Fields(pr.HeadCommit + " " + last)) {
		more, err := g.Forge.Authors(ctx, commit)
		if err != nil {
			return nil, err
		}
		users = append(users, more...)
	}
	return users, nil
}

// lookBack bounds the commits that are searched for merges whose builds failed or never ran.
const lookBack = 30

func (g *gate) acceptEarlier(ctx context.Context, latest *forge.PullRequest) error {
	if g.progress.Commit == "" || !g.Mirror.contains(ctx, g.job.Commit, g.progress.Commit) {
		return nil
	}
	commits, err := g.Mirror.local(ctx, "rev-list", "--first-parent", "--skip=1", fmt.Sprint("--max-count=", lookBack), g.progress.Commit+".."+g.job.Commit)
	for commit := range strings.FieldsSeq(commits) {
		pr, err := g.Forge.MergedAs(ctx, latest.Base, commit)
		if pr != nil {
			_, _, err = g.accept(ctx, pr, "")
		}
		if err != nil {
			return err
		}
	}
	return err
}

// approvalsOf returns those of a head, less those of users who are barred.
func approvalsOf(approvals []forge.Approval, head string, barred []string) []forge.Approval {
	return slices.DeleteFunc(slices.Clone(approvals), func(a forge.Approval) bool {
		return a.Commit != "" && a.Commit != head || among(barred, a.User)
	})
}

// lastSeen returns the newest review that was shown before one of the approvals, or nil.
// It compares the forge's times only with each other, so no clock of ours matters.
func lastSeen(reviews []review, approvals []forge.Approval) *review {
	for _, r := range slices.Backward(reviews) {
		for _, a := range approvals {
			if !slices.ContainsFunc(r.Earlier, func(e forge.Approval) bool { return e.User == a.User && !a.Time.After(e.Time) }) {
				return &r
			}
		}
	}
	return nil
}
