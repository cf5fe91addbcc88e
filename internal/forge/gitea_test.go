package forge_test

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/kiso-iac/kiso/internal/forge"
	"github.com/kiso-iac/kiso/internal/forge/forgetest"
)

// giteaWorld is a real Gitea, and a clone from which author pushes.
type giteaWorld struct {
	repo  *forgetest.Repository
	users map[string]*forgetest.User
	dir   string
}

func TestGitea(t *testing.T) {
	t.Parallel()
	server := forgetest.StartGitea(t)
	w := &giteaWorld{users: map[string]*forgetest.User{}, dir: t.TempDir()}
	for _, name := range []string{"author", "writer", "second", "third", "reader", "kiso"} {
		w.users[name] = server.User(t, name)
	}
	w.repo = server.Repository(t, w.users["author"], "infra", w.users["writer"], w.users["second"], w.users["third"])
	w.repo.Grant(t, w.users["reader"], forgetest.Read)
	w.repo.Grant(t, w.users["kiso"], forgetest.Admin)
	w.git(t, "init", "--initial-branch=main")
	w.git(t, "remote", "add", "origin", w.repo.CloneURL(w.users["author"]))
	w.repo.AwaitBranch(t, "main", w.commit(t, "main"))
	awaitEvents := w.watch(t)

	target, err := url.Parse(server.URL)
	ok(t, err)
	c := contract{world: w, front: newFront(t, httputil.NewSingleHostReverseProxy(target)), self: "kiso", cfg: w.repo.Config(w.users["kiso"])}
	c.cfg.URL = c.front.URL + "/author/infra"
	c.cfg.Token = server.Token(t, w.users["kiso"], "write:repository", "write:issue", "read:user") // as documented
	c.run(t)

	t.Run("webhooks", func(t *testing.T) {
		awaitEvents(t, "push", "pull_request", "pull_request_approved", "pull_request_rejected", "issue_comment")
	})
	t.Run("ref", func(t *testing.T) {
		p, err := c.f.PullRequest(t.Context(), c.number)
		ok(t, err)
		equal(t, "the ref", w.git(t, "ls-remote", "origin", p.Ref), p.HeadCommit+"\t"+p.Ref)
		equal(t, "comments", len(w.repo.Comments(t, c.number)), 6)
	})
	t.Run("pull request without a branch", func(t *testing.T) {
		w.git(t, "commit", "--allow-empty", "--message=proposal")
		w.git(t, "push", w.repo.CloneURL(w.users["reader"]), "HEAD:refs/for/main/proposal")
		pulls, err := c.f.OpenPullRequests(t.Context())
		ok(t, err)
		p := pulls[len(pulls)-1]
		if p.Author != "reader" || p.Base != "main" || !p.Fork {
			t.Errorf("got %+v, want a fork's", p)
		}
		w.repo.Close(t, w.users["reader"], p.Number)
		p, err = c.f.PullRequest(t.Context(), p.Number)
		ok(t, err)
		equal(t, "open or merged", p.Open || p.Merged, false)
	})
	t.Run("existing rules", func(t *testing.T) { w.testExistingRules(t, c.f) })
	t.Run("teams", func(t *testing.T) { w.testTeams(t, server) })
	t.Run("too few rights", func(t *testing.T) {
		f := open(t, w.repo.Config(w.users["writer"]))
		_, err := f.CanWrite(t.Context(), "second")
		fails(t, err, forge.ErrDenied, "docs/forges.md")
		fails(t, f.Protect(t.Context(), "main", forge.Protection{}), forge.ErrDenied, "administrator")
	})
}

func (w *giteaWorld) testExistingRules(t *testing.T, f forge.Forge) { //nolint:thelper // a test, not a helper
	api := w.users["author"].API
	for _, rule := range []gitea.CreateBranchProtectionOption{
		{RuleName: "squash*", EnablePush: true},
		{RuleName: "rebased", EnablePush: true, UnprotectedFilePatterns: "*.tf", RequireSignedCommits: true, EnableMergeWhitelist: true, MergeWhitelistUsernames: []string{"writer"}},
	} {
		_, _, err := api.CreateBranchProtection("author", "infra", rule)
		ok(t, err)
	}
	ok(t, f.Protect(t.Context(), "squashed", forge.Protection{}))
	fails(t, f.Protect(t.Context(), "squashed", forge.Protection{Approvals: 1}), nil, `"squash*"`)
	ok(t, f.Protect(t.Context(), "rebased", forge.Protection{Approvals: 1}))
	rule, _, err := api.GetBranchProtection("author", "infra", "rebased")
	ok(t, err)
	if rule.EnablePush || rule.UnprotectedFilePatterns != "" || !rule.RequireSignedCommits || len(rule.MergeWhitelistUsernames) != 1 {
		t.Errorf("the rule is now %+v", rule)
	}
}

func (w *giteaWorld) testTeams(t *testing.T, server *forgetest.Gitea) { //nolint:thelper // a test, not a helper
	api := w.users["kiso"].API
	_, _, err := api.CreateOrg(gitea.CreateOrgOption{Name: "platform"})
	ok(t, err)
	_, _, err = api.CreateOrgRepo("platform", gitea.CreateRepoOption{Name: "infra", Private: true})
	ok(t, err)
	token := server.Token(t, w.users["kiso"], "write:repository", "read:user", "read:organization")
	f := open(t, forge.Config{Kind: forge.Gitea, URL: server.URL + "/platform/infra.git", Token: token})
	for user, code := range map[string]string{"writer": "write", "reader": "read"} {
		team, _, err := api.CreateTeam("platform", gitea.CreateTeamOption{
			Name: user + "s", Permission: gitea.AccessModeRead, IncludesAllRepositories: true,
			Units: []gitea.RepoUnitType{gitea.RepoUnitCode}, UnitsMap: map[string]string{"repo.code": code, "repo.issues": "write"},
		})
		ok(t, err)
		_, err = api.AddTeamMember(team.ID, user)
		ok(t, err)
	}
	for user, want := range map[string]bool{"writer": true, "reader": false, "second": false} {
		got, err := f.CanWrite(t.Context(), user)
		ok(t, err)
		equal(t, "CanWrite "+user, got, want)
	}
}

// watch checks every real delivery, and returns a function that waits for events.
func (w *giteaWorld) watch(t *testing.T) func(*testing.T, ...string) {
	t.Helper()
	var seen, ids sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		event, err := forge.ParseWebhook(forge.Gitea, "秘密", r.Header, body)
		if _, again := ids.LoadOrStore(event.ID, true); err != nil || again || !event.Relevant {
			t.Errorf("delivery of %s: %+v, %v", r.Header.Get("X-Gitea-Event"), event, err)
		}
		_, err = forge.ParseWebhook(forge.Gitea, "秘密", r.Header, append(body, ' '))
		fails(t, err, forge.ErrSignature, "")
		seen.Store(r.Header.Get("X-Gitea-Event"), true)
	}))
	t.Cleanup(receiver.Close)
	w.repo.Webhook(t, receiver.URL, "秘密")
	return func(t *testing.T, events ...string) {
		t.Helper()
		deadline := time.Now().Add(time.Minute)
		for _, event := range events {
			for _, found := seen.Load(event); !found; _, found = seen.Load(event) {
				if time.Now().After(deadline) {
					t.Fatalf("no %s event came", event)
				}
				time.Sleep(100 * time.Millisecond)
			}
		}
	}
}

func (w *giteaWorld) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=author", "-c", "user.email=author@example.com"}, args...)...)
	cmd.Dir = w.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (w *giteaWorld) git(t *testing.T, args ...string) string {
	t.Helper()
	out, err := w.tryGit(args...)
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
	return out
}

func (w *giteaWorld) commit(t *testing.T, branch string) string {
	t.Helper()
	ok(t, os.WriteFile(filepath.Join(w.dir, rand.Text()), []byte(rand.Text()), 0o600))
	w.git(t, "add", ".")
	w.git(t, "commit", "--message=change")
	w.git(t, "push", "origin", "HEAD:refs/heads/"+branch)
	return w.git(t, "rev-parse", "HEAD")
}

func (w *giteaWorld) pushAs(t *testing.T, author, committer string) string {
	t.Helper()
	w.git(t, "-c", "user.email="+committer, "commit", "--allow-empty", "--message=change", "--author=somebody <"+author+">")
	w.git(t, "push", "origin", "HEAD:refs/heads/"+rand.Text())
	return w.git(t, "rev-parse", "HEAD")
}

func (w *giteaWorld) push(t *testing.T, branch string) string {
	t.Helper()
	w.git(t, "fetch", "origin")
	if _, err := w.tryGit("checkout", "--detach", "origin/"+branch); err != nil {
		w.git(t, "checkout", "--detach", "origin/main")
	}
	return w.commit(t, branch)
}

func (w *giteaWorld) branch(t *testing.T, name string) {
	t.Helper()
	w.git(t, "push", "origin", "origin/main:refs/heads/"+name)
}

func (w *giteaWorld) open(t *testing.T, head, base string) int {
	t.Helper()
	return w.repo.Open(t, w.users["author"], head, base, "Change")
}

func (w *giteaWorld) openFromFork(t *testing.T, head, base string) int {
	t.Helper()
	w.repo.Fork(t, w.users["reader"])
	return w.repo.Open(t, w.users["reader"], "reader:"+head, base, "Change")
}

func (w *giteaWorld) review(t *testing.T, user string, number int, approve bool) {
	t.Helper()
	if approve {
		w.repo.Approve(t, w.users[user], number)
	} else {
		w.repo.RequestChanges(t, w.users[user], number)
	}
}

func (w *giteaWorld) dismiss(t *testing.T, user string, number int) {
	t.Helper()
	api := w.users["author"].API
	reviews, _, err := api.ListPullReviews("author", "infra", int64(number), gitea.ListPullReviewsOptions{})
	ok(t, err)
	for _, r := range reviews {
		if r.Reviewer.UserName == user {
			_, err := api.DismissPullReview("author", "infra", int64(number), r.ID, gitea.DismissPullReviewOptions{Message: "No."})
			ok(t, err)
		}
	}
}

func (w *giteaWorld) comment(t *testing.T, user string, number int, body string) {
	t.Helper()
	w.repo.Comment(t, w.users[user], number, body)
}

func (w *giteaWorld) merge(t *testing.T, number int, style forgetest.MergeStyle) string {
	t.Helper()
	return w.repo.Merge(t, w.users["writer"], number, style)
}

func (w *giteaWorld) statuses(t *testing.T, commit string) map[string]forge.Status {
	t.Helper()
	return w.repo.Statuses(t, commit)
}

func (w *giteaWorld) rules(t *testing.T, branch string) rules {
	t.Helper()
	rule, resp, err := w.users["author"].API.GetBranchProtection("author", "infra", branch)
	if resp != nil && resp.StatusCode == http.StatusNotFound {
		return rules{}
	}
	ok(t, err)
	found := rules{NoPush: !rule.EnablePush, NoForce: true, Dismiss: rule.DismissStaleApprovals, Approvals: int(rule.RequiredApprovals)}
	if rule.EnablePush { // the library does not show the setting, so try
		out, _ := w.tryGit("push", "--force", "origin", "origin/"+branch+"~:refs/heads/"+branch)
		found.NoForce = strings.Contains(out, "protected from force push")
	}
	return found
}

func (w *giteaWorld) acceptsGit(t *testing.T, user, password string) bool {
	t.Helper()
	_, err := w.tryGit("ls-remote", w.repo.CloneURL(&forgetest.User{Name: user, Token: password}))
	return err == nil
}
