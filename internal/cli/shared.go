package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/gitops"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/stack"
)

// buckets opens those in which builds keep their history.
type buckets struct {
	// override beats kiso.yaml.
	override  string
	data      dataDir
	rehearsal bool
	google    func() (http.RoundTripper, error)
}

func newBuckets(ctx context.Context, override string, data dataDir, rehearsal bool) buckets {
	// A cancelled build must still be able to save its history.
	google := sync.OnceValues(func() (http.RoundTripper, error) { return signedIn(context.WithoutCancel(ctx)) })
	return buckets{cmp.Or(override, os.Getenv("KISO_BLOBS")), data, rehearsal, google}
}

var errNoHistory = errors.New("no bucket is named for history; set gitops.history in kiso.yaml, KISO_BLOBS, or `kiso ci --blobs`")

// open takes kiso.yaml's history. A rehearsal has its own part of a folder, and a folder in place of a real bucket.
func (b buckets) open(history, env string) (*bucket.Bucket, error) {
	url := strings.ReplaceAll(cmp.Or(b.override, history), "{env}", gitops.EnvironmentOf(env))
	if url == "" {
		return nil, errNoHistory
	}
	if name, inCloud := strings.CutPrefix(url, "gs://"); inCloud && b.rehearsal {
		return bucket.Folder(filepath.Join(b.data.store(true), "buckets", filepath.Clean("/"+name))), nil
	}
	opened, err := bucket.Open(url, b.google)
	if err == nil && b.rehearsal {
		opened = opened.Below("sandbox")
	}
	return opened, err
}

// sharing is a pipeline that shares its history when it closes.
type sharing struct {
	*deploy.Pipeline
	push func() error
}

func (s sharing) Close() error { return errors.Join(s.push(), s.Pipeline.Close()) }

// share joins a session's history with that of the builds, for the environments that it names.
// Work by hand must stay possible without the bucket, so a failure is only a warning.
func (a *app) share(ctx context.Context, s *session) pipeline {
	all, history := newBuckets(ctx, "", s.data, s.opts.sandbox), s.repo.Config.GitOps.History.Value
	if all.override+history == "" || s.opts.unshared {
		return s.local
	}
	warn := func(summary string, err error) {
		if err != nil && !errors.Is(err, bucket.ErrNoBucket) { // a landing zone has yet to create it
			defer a.progress.Pause()()
			printDiagnostic(a.err, "", run.Diagnostic{Warning: true, Summary: summary, Detail: err.Error()})
		}
	}
	stacks := s.named
	if len(stacks) == 0 { // it may have left the repository
		stacks = s.repo.Stacks
	}
	opened, tried := map[string]*bucket.Bucket{}, map[string]bool{}
	for _, st := range stacks {
		if tried[st.Environment] {
			continue
		}
		tried[st.Environment] = true
		b, err := all.open(history, st.Environment)
		if err != nil {
			warn("The shared history cannot be read", err)
			break
		}
		if opened[b.URL] == nil {
			opened[b.URL] = b
			warn("The shared history cannot be read", s.local.Pull(ctx, b))
		}
	}
	return sharing{s.local, func() error {
		for url, b := range opened {
			if s.opts.applies {
				warn("This machine's history was not shared; the next apply here tries again", s.local.Push(context.WithoutCancel(ctx), b, func(env string) bool {
					theirs, err := all.open(history, env)
					return err == nil && theirs.URL == url
				}))
			}
		}
		return nil
	}}
}

// guard refuses to change a protected environment by hand, unless a reason is given.
func (s *session) guard(env string) error {
	env = gitops.EnvironmentOf(env)
	if s.opts.sandbox || strings.TrimSpace(s.opts.breakGlass) != "" || !s.repo.Config.GitOps.Environments[env].Protected.Is("true") {
		return nil
	}
	return &run.Diagnostic{Summary: fmt.Sprintf("The environment %s is protected, so nothing was changed", env), Next: "Open a pull request. In an emergency, add --break-glass REASON, which is recorded."}
}

func (s *session) guardStacks(stacks []*stack.Stack) (err error) {
	for _, st := range stacks {
		err = cmp.Or(err, s.guard(st.Environment))
	}
	return err
}

// freezing freezes a stack once its rollback is approved, so that no push undoes it. A server does that itself.
func (a *app) freezing(ctx context.Context, s *session, env, revision string, review deploy.Review) deploy.Review {
	return func(outcomes []*deploy.Outcome) error {
		if err := review(outcomes); err != nil || s.local == nil || outcomes[0].Status != deploy.Planned {
			return err
		}
		b, err := newBuckets(ctx, "", s.data, s.opts.sandbox).open(s.repo.Config.GitOps.History.Value, env)
		if env = gitops.EnvironmentOf(env); err == nil {
			err = gitops.NewLedger(b, env).Give(ctx, gitops.Order{Verb: gitops.Freeze, Stack: outcomes[0].Name, By: author(), Reason: "rolled back to " + revision})
		}
		switch {
		case err == nil:
			a.progress.Say(fmt.Sprintf("Pushes leave this stack alone until `%s`.", s.hint("unfreeze", env)))
		case !errors.Is(err, errNoHistory):
			a.progress.Say("The stack could not be frozen, so the next push may undo this: " + err.Error())
		}
		return nil
	}
}
