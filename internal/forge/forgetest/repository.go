package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"github.com/kiso-iac/kiso/internal/forge"
)

// Repository is a private repository.
type Repository struct {
	Owner *User
	Name  string
	URL   string // its web page

	hooks string
}

// Access is a collaborator's rights.
type Access = gitea.AccessMode

// The rights of a collaborator. Kiso's own account needs Admin.
const (
	Read  = gitea.AccessModeRead
	Write = gitea.AccessModeWrite
	Admin = gitea.AccessModeAdmin
)

// MergeStyle is a way to merge.
type MergeStyle = gitea.MergeStyle

// The ways to merge.
const (
	Merge                  = gitea.MergeStyleMerge
	Squash                 = gitea.MergeStyleSquash
	Rebase                 = gitea.MergeStyleRebase
	FastForward MergeStyle = "fast-forward-only"
)

// Repository creates an empty repository whose default branch is main.
func (g *Gitea) Repository(tb testing.TB, owner *User, name string, writers ...*User) *Repository {
	tb.Helper()
	created, _, err := owner.API.CreateRepo(gitea.CreateRepoOption{Name: name, Private: true})
	check(tb, err)
	r := &Repository{Owner: owner, Name: name, URL: created.HTMLURL}
	r.hooks = filepath.Join(g.dir, "data", "gitea-repositories", strings.ToLower(created.FullName)+".git", "hooks")
	// Each hook starts Gitea anew. This one only refuses pushes to refs/pull/.
	check(tb, os.Remove(filepath.Join(r.hooks, "update")))
	for _, u := range writers {
		r.Grant(tb, u, Write)
	}
	return r
}

// SkipProtection halves the cost of a push, in a test that protects no branch.
func (r *Repository) SkipProtection(tb testing.TB) {
	tb.Helper()
	check(tb, os.Remove(filepath.Join(r.hooks, "pre-receive")))
}

// Grant makes u a collaborator, or changes their rights.
func (r *Repository) Grant(tb testing.TB, u *User, access Access) {
	tb.Helper()
	_, err := r.Owner.API.AddCollaborator(r.Owner.Name, r.Name, u.Name, gitea.AddCollaboratorOption{Permission: &access})
	check(tb, err)
}

// CloneURL returns a URL with which Git acts as u.
func (r *Repository) CloneURL(u *User) string {
	clone, _ := url.Parse(r.URL + ".git")
	clone.User = url.UserPassword(u.Name, u.Token)
	return clone.String()
}

// Config opens the repository as u.
func (r *Repository) Config(u *User) forge.Config {
	return forge.Config{Kind: forge.Gitea, URL: r.URL, Token: u.Token}
}

// Fork copies the repository to u, who needs Read.
func (r *Repository) Fork(tb testing.TB, u *User) *Repository {
	tb.Helper()
	fork, _, err := u.API.CreateFork(r.Owner.Name, r.Name, gitea.CreateForkOption{})
	check(tb, err)
	return &Repository{Owner: u, Name: fork.Name, URL: fork.HTMLURL}
}

// Webhook sends pushes, pull requests, reviews and comments to a loopback URL.
func (r *Repository) Webhook(tb testing.TB, target, secret string) {
	tb.Helper()
	_, _, err := r.Owner.API.CreateRepoHook(r.Owner.Name, r.Name, gitea.CreateHookOption{
		Type: gitea.HookTypeGitea, Active: true,
		Events: []string{"push", "pull_request"}, // the second takes in reviews and comments
		Config: map[string]string{"url": target, "content_type": "json", "secret": secret},
	})
	check(tb, err)
}

// AwaitBranch waits until Gitea has taken note of a push that left branch at
// commit. Call it after a repository's first push.
func (r *Repository) AwaitBranch(tb testing.TB, branch, commit string) {
	tb.Helper()
	await(tb, branch+" is at "+commit, func() bool {
		// Until it has, a new repository counts as empty and its API fails.
		if repo, _, err := r.Owner.API.GetRepo(r.Owner.Name, r.Name); err != nil || repo.Empty {
			return false
		}
		b, _, err := r.Owner.API.GetRepoBranch(r.Owner.Name, r.Name, branch)
		return err == nil && b.Commit.ID == commit
	})
}

// Open opens a pull request and returns its number. A fork's head is OWNER:BRANCH.
func (r *Repository) Open(tb testing.TB, u *User, head, base, title string) int {
	tb.Helper()
	p, _, err := u.API.CreatePullRequest(r.Owner.Name, r.Name, gitea.CreatePullRequestOption{Head: head, Base: base, Title: title})
	check(tb, err)
	return int(p.Index)
}

// Approve approves the pull request's present head.
func (r *Repository) Approve(tb testing.TB, u *User, number int) {
	tb.Helper()
	r.review(tb, u, number, gitea.ReviewStateApproved)
}

// RequestChanges ends u's approval.
func (r *Repository) RequestChanges(tb testing.TB, u *User, number int) {
	tb.Helper()
	r.review(tb, u, number, gitea.ReviewStateRequestChanges)
}

func (r *Repository) review(tb testing.TB, u *User, number int, state gitea.ReviewStateType) {
	tb.Helper()
	r.awaitHead(tb, number)
	_, _, err := u.API.CreatePullReview(r.Owner.Name, r.Name, int64(number), gitea.CreatePullReviewOptions{State: state, Body: "Reviewed."})
	check(tb, err)
}

// awaitHead waits until the pull request has caught up with the last push to
// its branch, and returns it.
func (r *Repository) awaitHead(tb testing.TB, number int) (p *gitea.PullRequest) {
	tb.Helper()
	await(tb, "the pull request has its branch's last commit", func() bool {
		var err error
		p, _, err = r.Owner.API.GetPullRequest(r.Owner.Name, r.Name, int64(number))
		check(tb, err)
		refs, _, err := r.Owner.API.GetRepoRefs(r.Owner.Name, r.Name, fmt.Sprintf("pull/%d/head", number))
		return err == nil && refs[0].Object.SHA == p.Head.Sha
	})
	return p
}

// Comment adds a comment and returns its ID.
func (r *Repository) Comment(tb testing.TB, u *User, number int, body string) int64 {
	tb.Helper()
	c, _, err := u.API.CreateIssueComment(r.Owner.Name, r.Name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	check(tb, err)
	return c.ID
}

// Close closes a pull request without merging it.
func (r *Repository) Close(tb testing.TB, u *User, number int) {
	tb.Helper()
	_, _, err := u.API.EditPullRequest(r.Owner.Name, r.Name, int64(number), gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	check(tb, err)
}

// Merge waits until the pull request is mergeable, merges it, and returns the
// commit at which that left the base branch.
func (r *Repository) Merge(tb testing.TB, u *User, number int, style MergeStyle) string {
	tb.Helper()
	await(tb, "the pull request is merged (does it conflict, or lack approvals?)", func() bool {
		if !r.awaitHead(tb, number).Mergeable {
			return false
		}
		merged, resp, err := u.API.MergePullRequest(r.Owner.Name, r.Name, int64(number), gitea.MergePullRequestOption{Style: style})
		check(tb, err)
		// A push to either branch starts a new check, during which Gitea answers 405.
		if !merged && resp.StatusCode != http.StatusMethodNotAllowed {
			tb.Fatalf("merging pull request %d: %s", number, resp.Status)
		}
		return merged
	})
	p, _, err := u.API.GetPullRequest(r.Owner.Name, r.Name, int64(number))
	check(tb, err)
	return *p.MergedCommitID
}

// Comments returns a pull request's comments, oldest first. Own is never set.
func (r *Repository) Comments(tb testing.TB, number int) []forge.Comment {
	tb.Helper()
	found, _, err := r.Owner.API.ListIssueComments(r.Owner.Name, r.Name, int64(number), gitea.ListIssueCommentOptions{})
	check(tb, err)
	var comments []forge.Comment
	for _, c := range found {
		comments = append(comments, forge.Comment{ID: c.ID, Author: c.Poster.UserName, Body: c.Body, Created: c.Created, Edited: c.Updated.After(c.Created)})
	}
	return comments
}

// Statuses returns a commit's latest status for each context.
func (r *Repository) Statuses(tb testing.TB, commit string) map[string]forge.Status {
	tb.Helper()
	var all []*gitea.Status
	for page := 1; ; page++ {
		found, _, err := r.Owner.API.ListStatuses(r.Owner.Name, r.Name, commit, gitea.ListStatusesOption{ListOptions: gitea.ListOptions{Page: page, PageSize: PageSize}})
		check(tb, err)
		if all = append(all, found...); len(found) < PageSize {
			break
		}
	}
	slices.SortFunc(all, func(a, b *gitea.Status) int { return cmp.Compare(a.ID, b.ID) })
	latest := map[string]forge.Status{}
	for _, s := range all {
		latest[s.Context] = forge.Status{Context: s.Context, Description: s.Description, URL: s.TargetURL, State: forge.State(s.State)}
	}
	return latest
}
