package cloudbuild

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	pb "cloud.google.com/go/cloudbuild/apiv1/v2/cloudbuildpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/executor"
	"github.com/kiso-iac/kiso/internal/pause"
	"github.com/kiso-iac/kiso/internal/run"
)

// A watch is what one worker has seen of a run.
type watch struct {
	*Executor
	entry
	x      exchange
	launch launch

	claim string
	// build is the claimant, or until there is one any that may become it.
	build *pb.Build
	// When this worker began to watch, saw a cancel, and saw the claimant's end.
	since, cancelled, ended time.Time

	journal []byte
	parts   int
	offset  int64 // of the first event that is yet to be passed on
	closing bool  // the journal has its last event
}

func (e *Executor) watch(id string, held entry) *watch {
	w := &watch{Executor: e, entry: held, x: exchangeOf(e.folderOf(held.Account), id), since: time.Now()}
	if l, ok := e.launches.Load(id); ok {
		w.launch = l.(launch)
	}
	return w
}

// lookEvery spares Cloud Build's quota: it is asked once for so many looks at the journal.
const lookEvery = 5

// Attach passes on a run's events from a byte offset of its journal, and returns its result once its build has ended.
// It returns executor.ErrNotStarted only with the run's claim in hand. The end of ctx stops only the waiting.
func (e *Executor) Attach(ctx context.Context, id string, _ []string, offset int64, each func(run.Event)) (*run.Result, error) {
	w, err := e.lookUp(ctx, id)
	if w == nil && err == nil {
		w, err = e.withdraw(ctx, id)
	}
	if w == nil {
		return nil, cmp.Or(context.Cause(ctx), err, executor.ErrNotStarted)
	}
	w.offset = offset
	for turn, failures := 0, 0; ; turn++ {
		var result *run.Result
		if err = w.relay(ctx, each); err == nil && (turn%lookEvery == 0 || w.closing || failures > 0) {
			result, err = w.look(ctx, each)
		}
		if failures++; err == nil {
			failures = 0
		}
		if result != nil || errors.Is(err, executor.ErrNotStarted) || failures > maxFailures {
			return result, err
		}
		if !pause.For(ctx, e.Emulator.interval()*time.Duration(1+failures)) {
			return nil, context.Cause(ctx)
		}
	}
}

// withdraw keeps a run without objects from ever starting. It returns a watch if a Start has come first after all.
func (e *Executor) withdraw(ctx context.Context, id string) (*watch, error) {
	builds, err := e.tagged(ctx, id)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(builds, func(b *pb.Build) bool { return slices.Contains(b.GetTags(), tagOf(string(run.OpApply))) }) {
		return nil, fmt.Errorf("the build %s has had this apply, but %s has no record of it", builds[0].GetId(), e.Bucket)
	}
	held, err := e.enter(ctx, id, entry{Created: time.Now()})
	if err != nil || held.Account == "" {
		return nil, err
	}
	return e.watch(id, held), nil
}

// maxFailures in a row, with growing waits, take a minute and so outlast a spent quota.
const maxFailures = 10

// relay passes on the parts of the journal that have arrived.
func (w *watch) relay(ctx context.Context, each func(run.Event)) error {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	for len(w.journal) < maxMessage {
		part, err := read(ctx, w.x.Bucket, numbered(keyJournal, w.parts))
		if errors.Is(err, bucket.ErrNotFound) {
			break
		} else if err != nil {
			return err
		}
		w.journal, w.parts = append(w.journal, part...), w.parts+1
		n, _ := run.ReadEvents(bytes.NewReader(w.journal[min(w.offset, int64(len(w.journal))):]), func(e run.Event) { // memory cannot fail to be read
			w.closing = e.Kind == run.EventEnd
			each(e)
		})
		w.offset += n
	}
	return nil
}

// look returns the run's result, or nil while it has none.
func (w *watch) look(ctx context.Context, each func(run.Event)) (_ *run.Result, err error) {
	if w.ended.IsZero() {
		known := w.build.GetId()
		result, err := w.check(ctx)
		if b := w.build; b.GetId() != known {
			w.target.Found(b.GetId())
			each(run.Event{Time: b.GetCreateTime().AsTime(), Kind: run.EventNote, Text: fmt.Sprintf("build %s, as %s: %s", b.GetId(), w.Account, b.GetLogUrl())})
		}
		if result != nil || err != nil || w.ended.IsZero() {
			return result, err
		}
	}
	if err := w.relay(ctx, each); err != nil {
		return nil, err
	}
	return w.collect(ctx)
}

// check finds out how the run's build stands. It returns a result only for a run that no build of its own had.
func (w *watch) check(ctx context.Context) (*run.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	signals, err := w.x.List(ctx, keySignals)
	if len(signals) > 0 && w.cancelled.IsZero() {
		w.cancelled = time.Now()
	}
	if err == nil && w.claim == "" {
		w.claim, err = w.x.claimant(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case w.claim == "" || w.claim == withdrawn:
		return w.checkUnclaimed(ctx)
	}
	b, err := w.get(ctx, buildOf(w.claim))
	code := status.Code(err)
	// Any plan of the same account could have written the claim. An apply's must be believed, as its engine may live.
	if w.Op != run.OpApply && (code == codes.NotFound || code == codes.InvalidArgument || err == nil && !slices.Contains(b.GetTags(), tagOf(w.x.id))) {
		return failed(fmt.Errorf("the claim on %s %w", w.x.URL, errAltered)), nil
	} else if err != nil {
		return nil, err
	}
	if w.build = b; over(b) {
		w.ended = time.Now()
	} else if !w.cancelled.IsZero() && time.Since(w.cancelled) > w.stopLimit() {
		return nil, w.abort(ctx, b)
	}
	return nil, nil
}

// checkUnclaimed waits for a build to take the run, or else takes it away from all that may yet come.
func (w *watch) checkUnclaimed(ctx context.Context) (_ *run.Result, err error) {
	var builds []*pb.Build
	if w.launch.build != "" {
		builds = make([]*pb.Build, 1)
		builds[0], err = w.get(ctx, w.launch.build)
	} else if w.launch.err == nil {
		builds, err = w.tagged(ctx, w.x.id)
	}
	if err != nil && !refused(err) {
		return nil, err
	} else if err != nil && time.Since(w.since) > w.patience() {
		w.launch.err = err // a build that cannot be followed had better not run
	}
	if err != nil {
		builds = nil
	}
	waiting := live(builds)
	if len(builds) > 0 {
		w.build = slices.Concat(waiting, builds)[0]
		w.launch.build = w.build.GetId()
	}
	expected := len(waiting) > 0 || len(builds) == 0 && w.launch.err == nil && time.Since(w.since) < w.patience()
	if expected && w.claim == "" && w.cancelled.IsZero() {
		return nil, nil
	}
	if w.claim, err = w.x.claim(ctx, withdrawn); err != nil || w.claim != withdrawn {
		return nil, err
	}
	for _, b := range waiting {
		_ = w.abort(ctx, b) // it only saves the build from finding the claim taken
	}
	switch {
	case !w.cancelled.IsZero():
		return &run.Result{Outcome: run.Cancelled}, nil
	case w.launch.err != nil:
		return nil, errors.Join(executor.ErrNotStarted, &run.Diagnostic{
			Summary: "Cloud Build did not take the run", Detail: status.Convert(w.launch.err).Message(),
			Next: fmt.Sprintf("The server's account needs roles/cloudbuild.builds.editor on %s, and roles/iam.serviceAccountUser on %s.", w.target.Project, w.Account),
		})
	case len(builds) > len(waiting):
		d := w.describeEnd("before it began the run")
		d.Next = fmt.Sprintf("Nothing was changed. Unless it expired in the queue, check that %s can pull %s, and read and create objects in %s.", w.Account, w.Image, w.x.account.URL)
		return nil, errors.Join(executor.ErrNotStarted, d)
	}
	return nil, executor.ErrNotStarted
}

func (w *watch) describeEnd(when string) *run.Diagnostic {
	b := w.build
	return &run.Diagnostic{
		Summary: fmt.Sprintf("The build %s ended as %s %s", b.GetId(), b.GetStatus(), when),
		Detail:  strings.Join(slices.DeleteFunc([]string{b.GetStatusDetail(), b.GetFailureInfo().GetDetail(), b.GetLogUrl()}, func(s string) bool { return s == "" }), "\n"),
	}
}

func (e *Executor) get(ctx context.Context, build string) (*pb.Build, error) {
	return e.client.GetBuild(ctx, &pb.GetBuildRequest{Name: e.parent() + "/builds/" + build, ProjectId: e.target.Project, Id: build})
}

// abort has Cloud Build end a build, which leaves its engine no time to save.
func (e *Executor) abort(ctx context.Context, b *pb.Build) error {
	_, err := e.client.CancelBuild(ctx, &pb.CancelBuildRequest{Name: e.parent() + "/builds/" + b.GetId(), ProjectId: e.target.Project, Id: b.GetId()})
	return err
}

func over(b *pb.Build) bool {
	switch b.GetStatus() {
	case pb.Build_SUCCESS, pb.Build_FAILURE, pb.Build_INTERNAL_ERROR, pb.Build_TIMEOUT, pb.Build_CANCELLED, pb.Build_EXPIRED:
		return true
	default:
		return false
	}
}

func live(builds []*pb.Build) []*pb.Build { return slices.DeleteFunc(slices.Clone(builds), over) }

func failed(err error) *run.Result {
	return &run.Result{Outcome: run.Failed, Diagnostics: run.Diagnose(err)}
}
