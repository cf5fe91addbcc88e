package web

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/reach"
)

// runFrame is what the pages of a revision or a preview share.
type runFrame struct {
	*visit
	Run *managed.Review
	// Owner is its deployment's, or nil.
	Owner *managed.Standing
	// Tab is the page that is shown.
	Tab   string
	index *plan.Index // nil without a plan
}

func (v *visit) openRun(tab string) (f runFrame, err error) {
	f = runFrame{visit: v, Tab: tab}
	if f.Run, err = v.backend.Review(v.ctx, v.name); err != nil {
		return f, err
	}
	if f.Run.Deployment != "" {
		if f.Owner, err = v.backend.Standing(v.ctx, f.Run.Deployment); err != nil {
			return f, err
		}
	}
	if f.Run.Stored != nil {
		f.index, err = v.deploy.IndexOf(f.Run.Stored)
	}
	if v.Title, v.Section = f.Stack()+" · "+path.Base(f.Run.Name), "overview"; f.Run.Status == managed.Running {
		v.Refresh = 1000
	}
	return f, err
}

// Stack returns what to call the run's deployment.
func (f runFrame) Stack() string {
	if f.Owner != nil {
		return f.Owner.Stack
	}
	return cmp.Or(f.Run.Preview.Stack, f.t("New deployment"))
}

// Phase is phaseOf, but knows a preview that a revision has taken up.
func (f runFrame) Phase() string {
	if f.Run.AppliedAs != "" {
		return "taken"
	}
	return phaseOf(f.Run.Report)
}

// Awaiting reports whether the run waits for a decision.
func (f runFrame) Awaiting() bool { return f.Run.Status == managed.Awaiting }

// Barred reports whether the caller is an author who may not approve.
func (f runFrame) Barred() bool { return slices.Contains(f.Run.Barred, f.Caller.Subject) }

// Applicable reports whether it is a preview that somebody could apply.
func (f runFrame) Applicable() bool {
	return f.Run.Revision == nil && f.Owner != nil && f.Phase() == string(deploy.Planned)
}

// protected reports whether applying it needs a reason. A revision has been through that already.
func (f runFrame) protected() (bool, error) {
	if f.Run.Revision != nil {
		return false, nil
	}
	return f.builds.protects(f.Owner)
}

// MayApply goes by the rule of managed's ApplyPreview: a planner only asks for approval.
func (f runFrame) MayApply() bool {
	return f.May("ApplyPreview") && (f.Run.NeedsApproval || f.May("Approve"))
}

// Repeatable reports whether planning again could help.
func (f runFrame) Repeatable() bool {
	if f.Local() && f.Run.Revision == nil && f.Run.Preview.PullRequest != "" {
		return false // its build did not share the source
	}
	return f.Owner != nil && slices.Contains([]string{"stale", "failed", "waiting", "skipped"}, f.Phase())
}

const (
	findingsPerPage = 25
	pathsPerPage    = 50
	// lossesShown is how many replacements and deletions lead the page.
	lossesShown = 12
	// largestDrawn is the most changes whose diagram loads unasked.
	largestDrawn = 500
)

type previewPage struct {
	runFrame
	Changes  *changeList
	Losses   paged[plan.Change]
	Findings paged[finding]
	Paths    paged[pathChange]
	Errors   int
	Drawn    bool
	// Protected says that the form must ask for a reason.
	Protected bool
}

type pathChange struct {
	check.PathChange
	// Effect is a term: opened, closed or unknown.
	Effect string
}

func (v *visit) preview() (http.Handler, error) {
	f, err := v.openRun("plan")
	if err != nil {
		return nil, err
	}
	page := &previewPage{runFrame: f, Errors: f.Run.Count(check.Error)}
	if f.index == nil {
		return v.render(http.StatusOK, "preview", page)
	}
	if f.Awaiting() || f.Applicable() {
		if page.Protected, err = f.protected(); err != nil {
			v.log.Warn("cannot tell whether a stack is protected", "error", err) // the plan can still be read, and its apply will say the same
		}
	}
	if page.Changes, err = v.changes(f.index); err != nil {
		return nil, err
	}
	for _, action := range []plan.Action{plan.Replace, plan.Delete} {
		found, matches, err := f.index.Search(plan.Query{Action: action, Limit: lossesShown - len(page.Losses.Items), Bytes: changeBytes})
		if err != nil {
			return nil, err
		}
		page.Losses.Items, page.Losses.Pager.Total = append(page.Losses.Items, found...), page.Losses.Pager.Total+matches
	}
	if page.Findings, err = f.findings(); err != nil {
		return nil, err
	}
	var paths []pathChange
	for _, p := range f.Run.Paths {
		paths = append(paths, pathChange{p, map[reach.Verdict]string{reach.Reachable: "opened", reach.Blocked: "closed", reach.Unknown: "unknown"}[p.Now]})
	}
	slices.SortStableFunc(paths, func(a, b pathChange) int { return cmp.Compare(b.Effect, a.Effect) }) // what is closed comes last
	page.Paths = pageOf(v, "paths", pathsPerPage, paths)
	s := f.Run.Preview.Summary
	page.Drawn = s.Add+s.Change+s.Destroy <= largestDrawn
	return v.render(http.StatusOK, "preview", page)
}

func (v *visit) comment() string { return strings.TrimSpace(v.r.PostFormValue("comment")) }

// guard refuses a preview that the page does not offer, and returns the comment if that breaks the glass.
func (v *visit) guard() (breakGlass string, err error) {
	f, err := v.openRun("plan")
	if err != nil {
		return "", err
	}
	if f.Run.Revision == nil && !byHand(f.Run.Preview) {
		return "", status.Error(codes.FailedPrecondition, v.t("A plan for a pull request, or a look for drift, cannot be applied here."))
	}
	if protected, err := f.protected(); !protected || err != nil {
		return "", err
	}
	if v.comment() == "" {
		return "", status.Error(codes.InvalidArgument, v.t("This environment is protected, so nothing was changed. Go back and give a reason."))
	}
	return v.comment(), nil
}

func (v *visit) approve() (http.Handler, error) {
	if _, err := v.guard(); err != nil {
		return nil, err
	}
	return redirect(v.base + v.name + ":logs"), v.backend.Decide(v.ctx, v.Caller, v.name, true, v.comment())
}

func (v *visit) reject() (http.Handler, error) {
	return redirect(v.base + v.name + ":plan"), v.backend.Decide(v.ctx, v.Caller, v.name, false, v.comment())
}

func (v *visit) apply() (_ http.Handler, err error) {
	r := v.request()
	if r.BreakGlass, err = v.guard(); err != nil {
		return nil, err
	}
	revision, err := v.backend.ApplyPreview(v.ctx, r, v.name)
	return redirect(v.base + revision + ":logs"), err
}

func (v *visit) replan() (http.Handler, error) {
	preview, err := v.backend.Replan(v.ctx, v.request(), v.name)
	return redirect(v.base + preview + ":plan"), err
}

func (v *visit) rollback() (http.Handler, error) {
	preview, err := v.backend.Rollback(v.ctx, v.request(), v.name, nil)
	return redirect(v.base + preview + ":plan"), err
}

func (v *visit) cancel() (http.Handler, error) {
	return redirect(v.base + v.name + ":logs"), v.backend.CancelRun(v.ctx, v.Caller, v.name)
}
