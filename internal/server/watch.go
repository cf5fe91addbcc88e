package server

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/forge"
	"github.com/kiso-iac/kiso/internal/gitops"
	"github.com/kiso-iac/kiso/internal/remote"
	"github.com/kiso-iac/kiso/internal/run"
)

// Watch is the repository that a server acts on.
type Watch struct {
	// Forge has its URL, and with neither a token nor an App nothing else.
	Forge forge.Config
	// Name is the repository's among deployments, and Dir the path of Kiso's root in it.
	Name, Dir string
	// Location holds its deployments, and Accounts gives each environment's service account.
	Location      string
	Accounts      map[string]string
	WebhookSecret string
	Interval      time.Duration
}

const gitopsDuty = "gitops"

// minJobs is how many stacks of a push are queued at once, even by a server with no workers of its own.
const minJobs = 4

func (s *Server) ledgers() *bucket.Bucket { return s.store.Bucket("gitops/ledgers") }

// watch makes the server its own client, so that a merge's runs have the queue, roles, history and audit of any other.
func (s *Server) watch(ctx context.Context, tokens *access.Tokens, inside http.RoundTripper) (*api.GitOps, error) {
	w := s.cfg.Watch
	project, _, _ := strings.Cut(w.Location, "/locations/")
	client := func(subject string, role access.Role) *remote.Client {
		token := tokens.Lend(access.Caller{Subject: subject, Grants: []access.Grant{{Role: role, Scope: project}}})
		return &remote.Client{URL: "http://" + strings.TrimPrefix(strings.TrimPrefix(s.URL, "https://"), "http://"), Token: token, Transport: inside}
	}
	// As a planner, a pull request is refused any account that has no read-only one to plan in its place.
	clients := map[bool]*remote.Client{true: client("pull-request", access.Planner), false: client("gitops", access.Approver)}
	door := &api.GitOps{Project: project, Ledgers: s.ledgers()}
	agent := &gitops.Agent{
		Mirror: &gitops.Mirror{URL: w.Forge.URL, Dir: filepath.Join(s.cfg.Deploy.Dir, "server", "mirror.git")}, Dir: w.Dir, Link: s.cfg.URL,
		Bucket: func(string, string) (*bucket.Bucket, error) { return door.Ledgers, nil }, Confined: true, Rehearsal: s.cfg.Deploy.Sandbox != nil,
		Open: func(ctx context.Context, job gitops.Job) (gitops.Pipeline, error) {
			return remote.Open(ctx, remote.Config{
				Client: clients[job.Review], Location: w.Location, ServiceAccount: w.Accounts[job.Environment], Rehearsal: s.cfg.Deploy.Sandbox != nil,
				Repository: w.Name, Repo: job.Repo, Commit: job.Commit, PullRequest: job.PullRequest, Reviewed: job.Reviewed,
				Options: deploy.Options{Jobs: max(s.cfg.Workers, minJobs), Mode: run.Mode{Destroy: job.Destroy}, Proceed: job.Proceed}, Observe: func(string, run.Event) {},
			}), nil
		},
	}
	reconciler := gitops.NewReconciler(agent, s.store.Bucket("gitops/memory"), w.Interval, s.cfg.Log)
	door.Wake = func() {
		reconciler.Wake()
		if err := s.store.Nudge(context.Background(), gitopsDuty); err != nil {
			s.cfg.Log.Warn("cannot wake the server that watches the repository; its next poll will do", "error", err)
		}
	}
	if !s.store.Shared() {
		door.Wake = reconciler.Wake
	}
	reconciler.Arrived = door.Wake
	if w.Forge.Token != "" || w.Forge.AppID != 0 {
		var err error
		if agent.Forge, err = forge.Open(ctx, w.Forge); err != nil {
			return nil, err
		}
		if agent.Mirror.Forge = agent.Forge; w.WebhookSecret != "" {
			door.Webhook = reconciler.Webhook(cmp.Or(w.Forge.Kind, forge.Guess(w.Forge.URL)), w.WebhookSecret)
		}
	}
	s.lead(gitopsDuty, reconciler.Run, reconciler.Wake)
	return door, nil
}

// freezeRolledBack keeps the next push from undoing a rollback.
func (s *Server) freezeRolledBack(ctx context.Context, location string, m *deploy.Member, by, revision string) error {
	if w := s.cfg.Watch; location != w.Location || m.Repository != w.Name {
		return nil
	}
	ledger := gitops.NewLedger(s.ledgers(), gitops.EnvironmentOf(m.Environment))
	return ledger.Give(ctx, gitops.Order{Verb: gitops.Freeze, Stack: m.Name, By: by, Reason: "rolled back to " + revision})
}

// loopback serves a handler over connections that never leave the process.
func (s *Server) loopback(handler http.HandlerFunc) http.RoundTripper {
	pipes, web := pipeListener{make(chan net.Conn), make(chan struct{})}, &http.Server{Handler: handler}
	go func() { _ = web.Serve(pipes) }() // it ends with Close
	s.onStop(web.Close)
	return &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		select {
		case pipes.conns <- far:
			return near, nil
		case <-pipes.closed:
			return nil, net.ErrClosed
		}
	}}
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l pipeListener) Close() error { close(l.closed); return nil }

func (pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
