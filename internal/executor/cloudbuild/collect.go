package cloudbuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	pb "cloud.google.com/go/cloudbuild/apiv1/v2/cloudbuildpb"

	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// collect brings an ended build's files to the scratch folder and returns its result, or nil while that may still come.
func (w *watch) collect(ctx context.Context) (*run.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	text, err := read(ctx, w.x.Bucket, keyReceipt)
	missing := errors.Is(err, bucket.ErrNotFound)
	// A build that is told to end may be reported as ended while its step still hands over.
	if missing && time.Since(w.ended) < w.patience() {
		return nil, nil
	} else if err != nil && !missing {
		return nil, err
	}
	if err := w.reset(); err != nil {
		return nil, err
	}
	if missing {
		return w.salvage(ctx)
	}
	result, err := w.receive(ctx, text)
	if !errors.Is(err, errAltered) && !errors.Is(err, bucket.ErrNotFound) {
		return result, err
	}
	if err := w.reset(); err != nil {
		return nil, err
	}
	result, salvageErr := w.salvage(ctx)
	if result != nil && w.build.GetStatus() == pb.Build_SUCCESS { // any other may just have died before it could vouch
		result.Diagnostics = append(result.Diagnostics, run.Diagnose(err)...)
	}
	return result, salvageErr
}

func (w *watch) path(name string) string { return filepath.Join(w.scratch.Dir, w.x.id, name) }

// reset leaves only the journal in the run's scratch folder.
func (w *watch) reset() error {
	return errors.Join(w.scratch.Discard(w.x.id), os.MkdirAll(w.path(""), 0o700), os.WriteFile(w.path(run.FileEvents), w.journal, 0o600))
}

func (w *watch) receive(ctx context.Context, text []byte) (*run.Result, error) {
	// Plans share their account, and so their folder, with pull requests' code. Only the build
	// itself can set its step's output. An apply's receipt counts even if its build then died.
	vouched := slices.ContainsFunc(w.build.GetResults().GetBuildStepOutputs(), func(output []byte) bool { return string(output) == digest(text) })
	var r receipt
	if !vouched && w.Op != run.OpApply || json.Unmarshal(text, &r) != nil {
		return nil, fmt.Errorf("%s/%s %w", w.x.URL, keyReceipt, errAltered)
	}
	for _, name := range outputs {
		key := keyOutputs + "/" + name
		if name == run.FileSource {
			key = keyInputs + "/" + name
		}
		if sum := r.Files[name]; sum != "" {
			if err := w.download(ctx, key, name, sum); err != nil {
				return nil, err
			}
		}
	}
	if w.Op == run.OpApply {
		return &r.Result, nil
	}
	// A plan's own code can write what its build hands over. A state that the pipeline cannot read would hold up the deployment.
	if _, err := tfstate.ReadFile(w.path(run.FileState)); err != nil {
		return failed(errors.New("the build handed over a state that cannot be read")), os.Remove(w.path(run.FileState))
	}
	// Nor may it write to the audit trail, or have itself planned again without end.
	if r.Result.Freed = nil; r.Result.Outcome == run.OtherEngine && !w.EngineGuessed {
		r.Result.Outcome = run.Failed
	}
	return &r.Result, nil
}

// salvage fails a run whose build left no receipt. Of an apply it keeps the newest state that arrived.
func (w *watch) salvage(ctx context.Context) (*run.Result, error) {
	d := w.describeEnd("without handing over a result")
	if w.Op != run.OpApply {
		return failed(d), nil
	}
	states, err := w.x.List(ctx, keyStates)
	if err != nil {
		return nil, err
	}
	final, err := w.x.List(ctx, keyOutputs)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{run.FileState, run.FileUnsaved} {
		if key := keyOutputs + "/" + name; slices.Contains(final, key) {
			err = errors.Join(err, w.download(ctx, key, name, ""))
		} else if name == run.FileState && len(states) > 0 {
			err = errors.Join(err, w.download(ctx, states[len(states)-1], name, ""))
		}
	}
	if err != nil {
		return nil, err
	}
	d.Next = "Kiso has kept the last state that arrived. A backend of the stack's own may still be locked."
	result := failed(d)
	result.Began, result.Lost = true, true
	return result, nil
}

func (w *watch) download(ctx context.Context, key, name, sum string) error {
	f, err := os.Create(w.path(name))
	if err != nil {
		return err
	}
	return errors.Join(w.x.fetch(ctx, f, key, sum), f.Close())
}
