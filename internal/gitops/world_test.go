package gitops

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/forge"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
)

// world is a real Git repository between a forge and a cloud that are only maps, so that a
// test can step in at any moment of a run. The tests in e2e have a real forge and engine.
type world struct {
	forge.Forge
	t       *testing.T
	dir     string
	history *bucket.Bucket
	only    string

	pulls     []*forge.PullRequest
	approvals map[int][]forge.Approval
	remarks   []forge.Comment
	comment   string
	statuses  map[string]forge.Status // by commit and context
	// commentErr fails SetComment.
	commentErr error

	// cloud has the text of each stack's main.tf, as it was last applied.
	cloud map[string]string
	// afterPlan, afterReview and beforeApply run once each, at those moments.
	afterPlan, afterReview, beforeApply func()
}

const (
	devStack = "net/environments/dev"
	prdStack = "net/environments/prd"
)

func newWorld(t *testing.T, settings string) *world {
	t.Helper()
	t.Parallel()
	w := &world{
		t: t, dir: t.TempDir(), history: bucket.Folder(t.TempDir()),
		approvals: map[int][]forge.Approval{}, statuses: map[string]forge.Status{}, cloud: map[string]string{},
	}
	w.git("init", "-q", "-b", "main")
	w.must(os.WriteFile(filepath.Join(w.dir, "kiso.yaml"), []byte(settings), 0o600))
	w.write(devStack, "0")
	w.write(prdStack, "0")
	w.git("add", "-A")
	w.git("commit", "-qm", "first", "--author", "founder <founder@example.com>")
	for _, branch := range []string{"env/dev", "env/prd", "env/prd_review"} {
		w.git("branch", branch)
	}
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	out, err := (&Mirror{}).git(w.t.Context(), w.dir, identity, args...)
	w.must(err)
	return out
}

func source(value string) string { return `resource "terraform_data" "a" { input = "` + value + `" }` }

// write deletes the stack for the value "".
func (w *world) write(name, value string) {
	dir := filepath.Join(w.dir, name)
	if w.must(os.RemoveAll(dir)); value != "" {
		w.must(os.MkdirAll(dir, 0o700))
		w.must(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source(value)), 0o600))
	}
}

// push changes one stack as the user "author". A new branch starts at main.
func (w *world) push(branch, name, value string) (commit string) {
	if exec.Command("git", "-C", w.dir, "checkout", "-q", branch).Run() != nil {
		w.git("checkout", "-qb", branch, "main")
	}
	w.write(name, value)
	w.git("add", "-A")
	w.git("commit", "-qm", value+"!", "--author", "author <author@example.com>")
	w.git("checkout", "-q", "main")
	return w.git("rev-parse", branch)
}

func (w *world) open(head, base string) *forge.PullRequest {
	pr, _ := w.EnsurePullRequest(w.t.Context(), head, base, "", "")
	return pr
}

func (w *world) approve(pr *forge.PullRequest, user string) {
	at := time.Unix(0, 0)
	if given := w.approvals[pr.Number]; given != nil {
		at = given[0].Time.Add(time.Second)
	}
	w.approvals[pr.Number] = []forge.Approval{{User: user, Commit: w.git("rev-parse", pr.Head), Time: at}}
}

func (w *world) merge(pr *forge.PullRequest) {
	w.git("checkout", "-q", pr.Base)
	w.git("merge", "-q", "--no-ff", "-m", "Merge", pr.Head)
	w.git("checkout", "-q", "main")
	pr.Open, pr.Merged, pr.HeadCommit, pr.MergeCommit = false, true, w.git("rev-parse", pr.Head), w.git("rev-parse", pr.Base)
}

// agent starts with an empty mirror, as each build does.
func (w *world) agent() *Agent {
	return &Agent{
		Mirror: &Mirror{URL: w.dir, Dir: w.t.TempDir()}, Forge: w, Only: w.only,
		Bucket: func(string, string) (*bucket.Bucket, error) { return w.history, nil },
		Open:   func(_ context.Context, job Job) (Pipeline, error) { return pipeline{w, job}, nil },
	}
}

// build must give verdicts that hold want.
func (w *world) build(branch, want string) {
	w.t.Helper()
	r, err := w.agent().Handle(w.t.Context(), Event{Branch: branch})
	w.must(err)
	got := []string{r.Nothing}
	for _, s := range r.Sections {
		got = append(got, s.Environment+": "+s.Verdict)
	}
	w.has("the build of "+branch, strings.Join(got, ". "), want)
}

func (w *world) has(what, got, want string) {
	w.t.Helper()
	if !strings.Contains(got, want) {
		w.t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func (w *world) wantApplied(name, value string) {
	w.t.Helper()
	if got, exists := w.cloud[name]; exists != (value != "") || exists && got != source(value) {
		w.t.Fatalf("%s is %q, want the value %q", name, got, value)
	}
}

func (w *world) PullRequest(_ context.Context, number int) (*forge.PullRequest, error) {
	return new(*w.pulls[number-1]), nil
}

func (w *world) OpenPullRequests(context.Context) (open []*forge.PullRequest, _ error) {
	for _, pr := range w.pulls {
		if pr.Open {
			open = append(open, new(*pr))
		}
	}
	return open, nil
}

func (w *world) MergedAs(_ context.Context, base, commit string) (*forge.PullRequest, error) {
	if i := slices.IndexFunc(w.pulls, func(pr *forge.PullRequest) bool { return pr.Base == base && pr.MergeCommit == commit }); i >= 0 {
		return w.pulls[i], nil
	}
	return nil, nil
}

func (w *world) EnsurePullRequest(_ context.Context, head, base, _, _ string) (*forge.PullRequest, error) {
	w.pulls = append(w.pulls, &forge.PullRequest{Number: len(w.pulls) + 1, Author: "kiso", Head: head, Base: base, Ref: "refs/pull/dropped", Open: true})
	return w.pulls[len(w.pulls)-1], nil
}

func (w *world) Approvals(_ context.Context, number int) ([]forge.Approval, error) {
	return w.approvals[number], nil
}

func (w *world) Authors(_ context.Context, commit string) ([]string, error) {
	return []string{w.git("show", "-s", "--format=%an", commit)}, nil
}

func (w *world) SetComment(_ context.Context, _ int, _, body string) error {
	if w.commentErr == nil {
		w.comment = body
	}
	return w.commentErr
}

func (w *world) SetStatus(_ context.Context, commit string, s forge.Status) error {
	w.statuses[commit+" "+s.Context] = s
	return nil
}

func (w *world) status(commit, env string) string {
	s := w.statuses[commit+" kiso/"+env]
	return string(s.State) + ": " + s.Description
}

func (w *world) Comments(context.Context, int) ([]forge.Comment, error) { return w.remarks, nil }
func (*world) CanWrite(context.Context, string) (bool, error)           { return true, nil }
func (*world) MaxComment() int                                          { return maxComment }

type pipeline struct {
	*world
	job Job
}

func once(step *func()) {
	if do := *step; do != nil {
		*step = nil
		do()
	}
}

func (p pipeline) wanted(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.job.Repo.Root, name, "main.tf")) // a deleted stack wants nothing
	return string(text)
}

func (p pipeline) planOne(name string) *deploy.Outcome {
	if p.cloud[name] == p.wanted(name) {
		return &deploy.Outcome{Name: name, Status: deploy.Unchanged}
	}
	return &deploy.Outcome{Name: name, Status: deploy.Planned, Preview: &store.Preview{ID: p.cloud[name] + " to " + p.wanted(name)}}
}

func (p pipeline) Plan(_ context.Context, stacks []*stack.Stack) (outcomes []*deploy.Outcome) {
	for _, st := range stacks {
		outcomes = append(outcomes, p.planOne(st.Name))
	}
	once(&p.afterPlan)
	return outcomes
}

func (p pipeline) apply(outcomes []*deploy.Outcome, review deploy.Review) error {
	if err := review(outcomes); err != nil {
		return err
	}
	once(&p.afterReview)
	for _, o := range outcomes {
		if o.Finish(p.job.Proceed(p.t.Context(), o.Name)); o.Status == deploy.Planned {
			once(&p.beforeApply)
			o.Status, o.Revision = deploy.Applied, &store.Revision{}
			if p.cloud[o.Name] = p.wanted(o.Name); p.job.Destroy {
				delete(p.cloud, o.Name)
			}
		}
	}
	return nil
}

func (p pipeline) Apply(ctx context.Context, stacks []*stack.Stack, review deploy.Review) ([]*deploy.Outcome, error) {
	outcomes := p.Plan(ctx, stacks)
	return outcomes, p.apply(outcomes, review)
}

func (p pipeline) DestroyRemoved(_ context.Context, t *deploy.Target, review deploy.Review) (*deploy.Outcome, error) {
	o := p.planOne(t.Name)
	return o, p.apply([]*deploy.Outcome{o}, review)
}

func (p pipeline) Removed(context.Context, string, string) (removed []deploy.Removed, _ error) {
	for name := range p.cloud {
		if p.wanted(name) == "" {
			d := &store.Deployment{Key: store.Key{Path: name, Environment: filepath.Base(name)}}
			removed = append(removed, deploy.Removed{Target: &deploy.Target{Name: name, Deployment: d}, Resources: 1})
		}
	}
	return removed, nil
}

func (pipeline) Digest(_ context.Context, o *deploy.Outcome) (plan.Digest, error) {
	return plan.Digest{"terraform_data.a": {Action: plan.Update, Whole: o.Preview.ID, Known: map[string]string{"input": o.Preview.ID}}}, nil
}

func (pipeline) Close() error { return nil }
