package managed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

const errorsFile = "errors.json"

// publish writes a job's log and results to its bucket, and returns the folder
// of its artifacts. The server has its own copies, so a failure there is only logged.
func (r *runner) publish(ctx context.Context, o *deploy.Outcome, results string, state *tfstate.State) (string, error) {
	artifacts := results + "/artifacts"
	if err := r.log.flush(ctx); err != nil {
		return "", err
	}
	events, _, err := r.s.store.ReadLog(ctx, r.ID, 0)
	if err != nil {
		return "", err
	}
	var text, errs bytes.Buffer
	_, _ = run.ReadEvents(bytes.NewReader(events), func(e run.Event) { fmt.Fprintln(&text, e) })
	for _, d := range faults(o) {
		_ = json.NewEncoder(&errs).Encode(d) // only strings and numbers
	}
	files := map[string][]byte{"logs/log.txt": text.Bytes(), artifacts + "/log.json": events}
	if errs.Len() > 0 {
		files[artifacts+"/"+errorsFile] = errs.Bytes()
	}
	if o.Plan != nil {
		var readable bytes.Buffer
		_ = WritePlan(&readable, o.Plan, o.Checks) // a buffer takes anything
		files[artifacts+"/plan.txt"] = readable.Bytes()
		files[artifacts+"/planned-resources.json"], _ = json.MarshalIndent(r.resources(o, nil), "", "  ")
	}
	if state != nil {
		files[artifacts+"/resources.json"], _ = json.MarshalIndent(r.resources(o, state), "", "  ")
	}
	bucket, folder, _ := strings.Cut(strings.TrimPrefix(r.Artifacts, "gs://"), "/")
	err = r.s.Objects.EnsureBucket(bucket, projectOf(r.name))
	for name, content := range files {
		if err == nil {
			_, err = r.s.Objects.Put(bucket, path.Join(folder, name), bytes.NewReader(content))
		}
	}
	if err != nil {
		r.s.Log.Error("cannot write artifacts", "run", r.name, "error", err)
	}
	return r.Artifacts + "/" + artifacts, nil
}

// unpublish deletes what publish wrote.
func (s *Service) unpublish(j job) {
	bucket, folder, _ := strings.Cut(strings.TrimPrefix(j.Artifacts, "gs://"), "/")
	if err := s.Objects.RemoveAll(bucket, path.Clean(folder)+"/"); err != nil {
		s.Log.Warn("cannot remove artifacts", "folder", j.Artifacts, "error", err)
	}
}

// WritePlan writes a plan for people, with its findings and the paths that it opens and closes.
func WritePlan(w io.Writer, p *plan.Plan, report check.Report) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "Plan: %s\n\n", p.Summary())
	if err := p.Render(&b, plan.RenderOptions{}); err != nil {
		return err
	}
	for _, c := range report.Paths {
		fmt.Fprintf(&b, "\n%s → %s %s: now %s", c.From, c.To, c.Port, c.Now)
	}
	for _, f := range report.Findings {
		fmt.Fprintf(&b, "\n\n%s (%s) at %s:%d\n  %s\n  Fix: %s", f.Severity, f.Rule, f.File, f.Line, f.Message, f.Fix)
	}
	_, err := w.Write(append(b.Bytes(), '\n'))
	return err
}
