package forge

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v88/github"
)

func fromGitHub(p *github.PullRequest) *PullRequest {
	pull := &PullRequest{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(), Author: p.GetUser().GetLogin(),
		Head: p.GetHead().GetRef(), Base: p.GetBase().GetRef(), HeadCommit: p.GetHead().GetSHA(),
		Ref:  fmt.Sprintf("refs/pull/%d/head", p.GetNumber()),
		Fork: p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(), // a deleted fork is null
		Open: p.GetState() == "open", Merged: p.MergedAt != nil,
	}
	if pull.Merged { // until then the field names a trial merge
		pull.MergeCommit = p.GetMergeCommitSHA()
	}
	return pull
}

func oneFromGitHub(p *github.PullRequest, _ *github.Response, err error) (*PullRequest, error) {
	if err != nil {
		return nil, err
	}
	return fromGitHub(p), nil
}

func (g *githubAPI) pull(ctx context.Context, number int) (*PullRequest, error) {
	return oneFromGitHub(g.client.PullRequests.Get(ctx, g.owner, g.name, number))
}

func (g *githubAPI) openPulls(ctx context.Context, head, base string) ([]*PullRequest, error) {
	if head != "" {
		head = g.owner + ":" + head
	}
	pulls, err := githubPages(func(o github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return g.client.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{State: "open", Head: head, Base: base, ListOptions: o})
	})
	return convert(pulls, fromGitHub), err
}

func (g *githubAPI) mergedAs(ctx context.Context, base, commit string) (*PullRequest, error) {
	pulls, err := githubPages(func(o github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return g.client.PullRequests.ListPullRequestsWithCommit(ctx, g.owner, g.name, commit, &o)
	})
	if p := mergeOf(convert(pulls, fromGitHub), base, commit); p != nil || err != nil {
		return p, err
	}
	// For a commit on the default branch, GitHub names only the pull request
	// that introduced it, which may be another branch's. One page of the latest
	// merges keeps a direct push from costing the branch's whole history.
	pulls, _, err = g.client.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{
		State: "closed", Base: base, Sort: "updated", Direction: "desc", ListOptions: github.ListOptions{PerPage: 100},
	})
	return mergeOf(convert(pulls, fromGitHub), base, commit), err
}

func (g *githubAPI) createPull(ctx context.Context, head, base, title, body string) (*PullRequest, error) {
	p, err := oneFromGitHub(g.client.PullRequests.Create(ctx, g.owner, g.name, &github.NewPullRequest{Head: &head, Base: &base, Title: &title, Body: &body}))
	switch {
	case refused(err, http.StatusUnprocessableEntity, "A pull request already exists"):
		return nil, errExists
	case refused(err, http.StatusUnprocessableEntity, "No commits between"):
		return nil, ErrNothingToMerge
	case refused(err, http.StatusUnprocessableEntity, `"invalid"`):
		return nil, fmt.Errorf("%w: one of the two branches does not exist; push it first", ErrNotFound)
	}
	return p, err
}

func (g *githubAPI) editPull(ctx context.Context, number int, title, body string) (*PullRequest, error) {
	return oneFromGitHub(g.client.PullRequests.Edit(ctx, g.owner, g.name, number, &github.PullRequest{Title: &title, Body: &body}))
}

func (g *githubAPI) verdicts(ctx context.Context, number int) ([]verdict, error) {
	reviews, err := githubPages(func(o github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return g.client.PullRequests.ListReviews(ctx, g.owner, g.name, number, &o)
	})
	var verdicts []verdict
	for _, r := range reviews {
		switch state := r.GetState(); state {
		case "APPROVED", "CHANGES_REQUESTED", "DISMISSED":
			verdicts = append(verdicts, verdict{Approval{r.GetUser().GetLogin(), r.GetCommitID(), r.GetSubmittedAt().Time}, state == "APPROVED"})
		}
	}
	return verdicts, err
}

func (g *githubAPI) comments(ctx context.Context, number int) ([]Comment, error) {
	comments, err := githubPages(func(o github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return g.client.Issues.ListComments(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: o})
	})
	return convert(comments, func(c *github.IssueComment) Comment {
		author, created := c.GetUser().GetLogin(), c.GetCreatedAt().Time
		return Comment{ID: c.GetID(), Author: author, Body: c.GetBody(), Created: created, Edited: c.GetUpdatedAt().After(created), Own: author == g.self}
	}), err
}

func (g *githubAPI) addComment(ctx context.Context, number int, body string) error {
	_, _, err := g.client.Issues.CreateComment(ctx, g.owner, g.name, number, &github.IssueComment{Body: &body})
	return err
}

func (g *githubAPI) editComment(ctx context.Context, _ int, id int64, body string) error {
	_, _, err := g.client.Issues.EditComment(ctx, g.owner, g.name, id, &github.IssueComment{Body: &body})
	return err
}
