//go:build linux

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/remote"
	"github.com/kiso-iac/kiso/internal/run"
)

// TestOutgrowingOneMachine moves a running server with SQLite to PostgreSQL, in the middle of an apply.
func TestOutgrowingOneMachine(t *testing.T) {
	if testing.Short() {
		t.Skip("needs an engine")
	}
	t.Parallel()
	c := newCluster(t)
	const web = faultLocation + "/deployments/web"
	blueprint := func(size string) string {
		return `"terraformBlueprint": {"gcsSource": "gs://faults/net", "inputValues": {"name": {"inputValue": "web"}, "size": {"inputValue": ` + size + `}}}`
	}
	change := func(size string) []byte { return []byte("{" + blueprint(size) + "}") }
	arrived, let := make(chan struct{}, 1), make(chan struct{})
	holdCreates := new(func(r *http.Request) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/networks") {
			arrived <- struct{}{}
			<-let
		}
	})
	defer close(let)
	ended := func(name string) (r managed.Report) {
		c.await(name+" ends", func() bool { r = managed.Report{}; c.call("GET", name, nil, &r); return r.Ended() })
		return r
	}

	small := filepath.Join(c.dir, "small")
	alone := append(slices.Clip(c.env), "KISO_DATABASE=", "KISO_BLOBS=", "KISO_KEY=", "KISO_DATA_DIR="+small)
	log, err := os.Create(small + ".log")
	must(t, err)
	defer log.Close()
	url, stop, err := startServer(small, alone, log, "--sandbox", "--drain", "10m")
	must(t, err)
	defer stop(os.Kill)
	c.servers[1].client = &remote.Client{URL: url, Token: adminToken}
	c.upload()
	c.call("POST", "/v1/"+faultLocation+"/deployments?deploymentId=web", change("1"), nil)
	ended(web + "/revisions/r-0")
	c.onCall.Store(holdCreates)
	c.call("PATCH", "/v1/"+web, change("2"), nil)
	c.call("PATCH", "/v1/"+web, change("9"), nil)
	<-arrived
	backup := exec.Command("kiso", "backup", "--sandbox", "backup.tar.gz")
	backup.Dir, backup.Env = c.dir, alone
	if out, err := backup.CombinedOutput(); err != nil {
		t.Fatalf("backup: %v\n%s", err, out)
	}

	// SIGTERM drains: the server answers until the apply has ended, and what is queued never starts.
	stopped := make(chan struct{})
	go func() { stop(syscall.SIGTERM); close(stopped) }()
	c.await("the server drains", func() bool {
		text, _ := os.ReadFile(log.Name()) // it was just made
		return strings.Contains(string(text), "draining")
	})
	equal(t, "the apply during the drain", c.history(web).Revisions[1].Status, managed.Running)
	let <- struct{}{}
	<-stopped
	c.onCall.Store(nil)
	equal(t, "the runs left", len((&node{cluster: c, name: "small"}).runs()), 0)

	c.servers[1].client = nil
	if out, err := c.kiso("restore", "--sandbox", "backup.tar.gz"); err != nil {
		t.Fatalf("restore: %v\n%s", err, out)
	}
	c.start(c.servers[0], c.servers[1], c.workers[0])
	c.await("the apply that the backup caught is shown as silent", func() bool { return c.history(web).Revisions[1].Silent == "backup" })
	equal(t, "the revision that was queued", ended(web+"/revisions/r-2").Reason, "cancelled")
	c.await("it is unlocked", func() bool {
		_, _ = c.kiso("state", "unlock", web, "--yes") // it fails if a worker is just then looking at the queue
		return c.history(web).Revisions[1].Ended()
	})
	if out, err := c.kiso("recover", web, "--yes"); err != nil || !strings.Contains(out, "1 imported") {
		t.Fatalf("recover: %v\n%s", err, out)
	}

	// One worker plans and another applies, and the server that did not take the request streams the log.
	c.call("POST", "/v1/"+faultLocation+"/previews?previewId=third", []byte(`{"deployment": "`+web+`", `+blueprint("3")+`}`), nil)
	equal(t, "the preview", ended(faultLocation+"/previews/third").Status, deploy.Planned)
	c.workers[0].destroy()
	c.start(c.workers[1])
	c.onCall.Store(holdCreates)
	var revision api.Named
	c.call("POST", faultLocation+"/previews/third:apply", nil, &revision)
	<-arrived
	report, err := c.servers[0].client.Follow(t.Context(), revision.Name, func(e run.Event) {
		if e.Kind == run.EventStart { // so the log is live
			let <- struct{}{}
		}
	})
	must(t, err)
	equal(t, "the apply", report.Status, deploy.Applied)
}
