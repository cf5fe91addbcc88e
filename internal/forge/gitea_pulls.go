package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"code.gitea.io/sdk/gitea"
)

func fromGitea(p *gitea.PullRequest) *PullRequest {
	pull := &PullRequest{
		Number: int(p.Index), URL: p.HTMLURL, Title: p.Title, Body: p.Body, Author: giteaName(p.Poster),
		Head: p.Head.Name, Base: p.Base.Name, HeadCommit: p.Head.Sha,
		Ref: fmt.Sprintf("refs/pull/%d/head", p.Index),
		// Any reader can push a pull request to refs/for/, and it has no branch.
		Fork: p.Head.RepoID != p.Base.RepoID || p.Head.Name == "",
		Open: p.State == gitea.StateOpen, Merged: p.HasMerged,
	}
	if p.MergedCommitID != nil {
		pull.MergeCommit = *p.MergedCommitID
	}
	return pull
}

func oneFromGitea(p *gitea.PullRequest, _ *gitea.Response, err error) (*PullRequest, error) {
	if err != nil {
		return nil, err
	}
	if p.Head == nil || p.Base == nil { // Gitea answers null when it cannot read the repository
		return nil, errors.New("the answer holds no pull request; see Gitea's log")
	}
	return fromGitea(p), nil
}

func (g *giteaAPI) pull(ctx context.Context, number int) (*PullRequest, error) {
	p, err := oneFromGitea(g.client(ctx).GetPullRequest(g.owner, g.name, int64(number)))
	if err != nil {
		return nil, err
	}
	return g.withMergedHead(ctx, p)
}

// withMergedHead corrects HeadCommit, for which Gitea gives the branch's
// present tip even after the merge. The pull request's own ref stays put.
func (g *giteaAPI) withMergedHead(ctx context.Context, p *PullRequest) (*PullRequest, error) {
	if p == nil || !p.Merged {
		return p, nil
	}
	refs, _, err := g.client(ctx).GetRepoRefs(g.owner, g.name, p.Ref)
	if err != nil {
		return nil, err
	}
	p.HeadCommit = refs[0].Object.SHA
	return p, nil
}

func (g *giteaAPI) openPulls(ctx context.Context, _, _ string) ([]*PullRequest, error) {
	return g.pulls(ctx, gitea.StateOpen)
}

func (g *giteaAPI) pulls(ctx context.Context, state gitea.StateType) ([]*PullRequest, error) {
	pulls, err := giteaPages(func(o gitea.ListOptions) ([]*gitea.PullRequest, *gitea.Response, error) {
		return g.client(ctx).ListRepoPullRequests(g.owner, g.name, gitea.ListPullRequestsOptions{State: state, ListOptions: o})
	})
	return convert(pulls, fromGitea), err
}

func (g *giteaAPI) mergedAs(ctx context.Context, base, commit string) (*PullRequest, error) {
	p, err := oneFromGitea(g.client(ctx).GetCommitPullRequest(g.owner, g.name, commit))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	pulls := []*PullRequest{p}
	if p.Base != base { // fast-forwards can leave several branches at one commit
		if pulls, err = g.pulls(ctx, gitea.StateClosed); err != nil {
			return nil, err
		}
	}
	return g.withMergedHead(ctx, mergeOf(pulls, base, commit))
}

func (g *giteaAPI) createPull(ctx context.Context, head, base, title, body string) (*PullRequest, error) {
	// Gitea would open an empty pull request.
	ahead, _, err := g.client(ctx).CompareCommits(g.owner, g.name, base, head)
	if err != nil {
		return nil, err
	}
	if ahead.TotalCommits == 0 {
		return nil, ErrNothingToMerge
	}
	p, err := oneFromGitea(g.client(ctx).CreatePullRequest(g.owner, g.name, gitea.CreatePullRequestOption{Head: head, Base: base, Title: title, Body: body}))
	if refused(err, http.StatusConflict, "already exists") {
		return nil, errExists
	}
	return p, err
}

func (g *giteaAPI) editPull(ctx context.Context, number int, title, body string) (*PullRequest, error) {
	return oneFromGitea(g.client(ctx).EditPullRequest(g.owner, g.name, int64(number), gitea.EditPullRequestOption{Title: title, Body: &body}))
}

func (g *giteaAPI) verdicts(ctx context.Context, number int) ([]verdict, error) {
	reviews, err := giteaPages(func(o gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		return g.client(ctx).ListPullReviews(g.owner, g.name, int64(number), gitea.ListPullReviewsOptions{ListOptions: o})
	})
	var verdicts []verdict
	for _, r := range reviews {
		if approved := r.State == gitea.ReviewStateApproved; approved || r.State == gitea.ReviewStateRequestChanges {
			verdicts = append(verdicts, verdict{Approval{giteaName(r.Reviewer), r.CommitID, r.Submitted}, approved && !r.Dismissed})
		}
	}
	return verdicts, err
}

func (g *giteaAPI) comments(ctx context.Context, number int) ([]Comment, error) {
	// Gitea does not page this list: every page would repeat all of it.
	comments, _, err := g.client(ctx).ListIssueComments(g.owner, g.name, int64(number), gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}})
	return convert(comments, func(c *gitea.Comment) Comment {
		author := giteaName(c.Poster)
		if c.OriginalAuthor != "" { // migrated, and booked to whoever imported it
			author = ""
		}
		return Comment{ID: c.ID, Author: author, Body: c.Body, Created: c.Created, Edited: c.Updated.After(c.Created), Own: author == g.self.UserName}
	}), err
}

func (g *giteaAPI) addComment(ctx context.Context, number int, body string) error {
	_, _, err := g.client(ctx).CreateIssueComment(g.owner, g.name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	return err
}

func (g *giteaAPI) editComment(ctx context.Context, _ int, id int64, body string) error {
	_, _, err := g.client(ctx).EditIssueComment(g.owner, g.name, id, gitea.EditIssueCommentOption{Body: body})
	return err
}

// giteaPages goes by the total, as some lists have no Link header. A short
// page is not the end: the server may cap the size, and it drops other users'
// draft reviews after paging.
func giteaPages[T any](list func(gitea.ListOptions) ([]T, *gitea.Response, error)) ([]T, error) {
	seen := 0
	return allPages(func(page int) ([]T, int, error) {
		items, resp, err := list(gitea.ListOptions{Page: page, PageSize: giteaPageSize})
		if err != nil {
			return nil, 0, err
		}
		total, err := strconv.Atoi(resp.Header.Get("X-Total-Count"))
		if err != nil {
			return nil, 0, errors.New("the answer has no X-Total-Count header; let the proxy in front of Gitea pass it on")
		}
		if seen += len(items); seen >= total || len(items) == 0 && page*giteaPageSize >= total {
			return items, 0, nil
		}
		return items, page + 1, nil
	})
}
