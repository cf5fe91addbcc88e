package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	buildpb "cloud.google.com/go/cloudbuild/apiv1/v2/cloudbuildpb"

	"github.com/kiso-iac/kiso/internal/executor/cloudbuild"
	"github.com/kiso-iac/kiso/internal/executor/cloudbuild/buildtest"
	"github.com/kiso-iac/kiso/internal/testtool"
)

const (
	builtIn  = "projects/demo-project/locations/asia-northeast1"
	built    = builtIn + "/deployments/web"
	builtRun = built + "/revisions/r-0"
)

// site is a server whose rehearsals happen in a yard. It has no bubblewrap of its own.
type site struct {
	*yard
	url, data  string
	env, flags []string
}

func newSite(t *testing.T, flags ...string) *site {
	t.Helper()
	s := &site{data: t.TempDir()}
	cloud := filepath.Join(s.data, "sandbox", "cloud")
	must(t, os.MkdirAll(cloud, 0o700))
	s.yard = newYard(t, cloud)
	s.env = append(offline(t.TempDir(), testtool.Tofu(t), testtool.Mirror(t)), "PATH="+os.Getenv("PATH"), cloudbuild.EmulatorVariable+"="+s.Address)
	s.flags = append(slices.Clip(flags), "--sandbox", "--allow-side-effects", "--executor", "cloudbuild", "--build-image", buildImage, "--build-bucket", buildtest.Bucket, "--build-grace", "2m")
	return s
}

func (s *site) serve(flags ...string) *site {
	url, stop, err := startServer(s.data, s.env, s.t.Output(), append(flags, s.flags...)...)
	must(s.t, err)
	s.t.Cleanup(func() { stop(os.Kill) })
	s.url = url
	s.call("PUT", "/kiso/v1/projects/demo-project:settings", fmt.Sprintf(`{"service_accounts": {%q: %q}}`, applier, planner))
	s.call("POST", "/storage/v1/b?project=demo-project", `{"name": "shop-config"}`)
	return s
}

// work starts a worker with a new data folder, and returns what kills it.
func (s *site) work() (kill func()) {
	cmd := exec.Command("kiso", append([]string{"worker"}, s.flags...)...)
	cmd.Dir, cmd.Stderr = s.t.TempDir(), s.t.Output()
	cmd.Env = append(slices.Clip(s.env), "KISO_DATA_DIR="+cmd.Dir)
	must(s.t, cmd.Start())
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // it may be dead already
	s.t.Cleanup(kill)
	return kill
}

func (s *site) call(method, path, body string) string {
	s.t.Helper()
	return string(transfer(s.t, method, s.url+path, adminToken, []byte(body)))
}

// create returns the name of the operation.
func (s *site) create(text, fields, inputs string) string {
	s.t.Helper()
	s.call("POST", "/upload/storage/v1/b/shop-config/o?uploadType=media&name=web/main.tf", text)
	var op struct{ Name string }
	must(s.t, json.Unmarshal([]byte(s.call("POST", "/v1/"+builtIn+"/deployments?deploymentId=web", fmt.Sprintf(
		`{%s "serviceAccount": "projects/demo-project/serviceAccounts/%s", "terraformBlueprint": {"gcsSource": "gs://shop-config/web", "inputValues": {%s}}}`, fields, applier, inputs))), &op))
	return op.Name
}

// awaitGate follows the revision's log, in which the provisioner's words must come while it still runs.
func (s *site) awaitGate() {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+"/kiso/v1/"+builtRun+":logs", nil)
	must(s.t, err)
	req.Header.Set("Authorization", "Bearer "+adminToken)
	resp, err := http.DefaultClient.Do(req)
	must(s.t, err)
	defer resp.Body.Close()
	var log []string
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); log = append(log, lines.Text()) {
		if strings.Contains(lines.Text(), "at the gate") && !strings.Contains(lines.Text(), "echo") {
			return
		}
	}
	s.t.Fatalf("the revision ended before the gate:\n%s", strings.Join(log, "\n"))
}

// ended waits for a revision or a preview, and returns its log and its resource.
func (s *site) ended(name string) (log, resource string) {
	s.t.Helper()
	log = s.call("GET", "/kiso/v1/"+name+":logs", "")
	return log, s.call("GET", "/v1/"+name, "")
}

func (s *site) kiso(args ...string) string {
	s.t.Helper()
	cmd := exec.Command("kiso", args...)
	cmd.Dir, cmd.Env = s.data, append(slices.Clip(s.env), "KISO_DATA_DIR="+s.data)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("kiso %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// resources lists what the revision's state holds.
func (s *site) resources() string { return s.call("GET", "/v1/"+builtRun+"/resources", "") }

func TestCloudBuild(t *testing.T) {
	t.Parallel()
	const pool, name = builtIn + "/workerPools/private", "web-unheard-of"
	s := newSite(t).serve()
	source, err := os.ReadFile("testdata/vm/main.tf")
	must(t, err)
	s.Misbehave(buildtest.Faults{LostAnswers: 2})
	op := s.create(string(source), `"workerPool": "`+pool+`",`, `"name": {"inputValue": "`+name+`"}, "disk_gb": {"inputValue": 20}`)
	log, revision := s.ended(builtRun)
	matches(t, revision, `"state": ?"APPLIED"`, pool)
	matches(t, s.kiso("sandbox", "list"), "instances/"+name)
	matches(t, s.resources(), "google_compute_instance")

	equal(t, "the builds, though both answers were lost", s.statuses(""), "SUCCESS SUCCESS")
	for i, account := range []string{planner, applier} {
		b := s.Builds("")[i]
		matches(t, b.GetName(), "^"+builtIn+"/builds/")
		equal(t, "the account", b.GetServiceAccount(), "projects/demo-project/serviceAccounts/"+account)
		equal(t, "the pool", b.GetOptions().GetPool().GetName(), pool)
		equal(t, "an input's being in the build", strings.Contains(b.String(), name), false)
		matches(t, log, "build "+b.GetId()+", as "+account)
	}
	apply := `"build": ?"` + s.Builds("kiso-apply")[0].GetId()
	matches(t, revision, apply)
	matches(t, s.call("GET", "/v1/"+op, ""), apply)
	equal(t, "the objects left besides claims", len(s.Objects("accounts/"))-len(s.Objects(".claim")), 0)

	s.call("POST", "/upload/storage/v1/b/shop-config/o?uploadType=media&name=other/main.tf", `resource "terraform_data" "a" { typo = 1 }`)
	s.call("POST", "/v1/"+builtIn+"/previews?previewId=next", `{"deployment": "`+built+`", "terraformBlueprint": {"gcsSource": "gs://shop-config/other"}}`)
	_, preview := s.ended(builtIn + "/previews/next")
	b := s.Builds("kiso-plan")[1]
	matches(t, preview, `"state": ?"FAILED"`, "typo", `"build": ?"`+b.GetId())
	matches(t, b.String(), planner, pool)
}

func TestCloudBuildCancel(t *testing.T) {
	t.Parallel()
	s := newSite(t).serve()
	op := s.create(trivial+s.gated("terraform_data.first"), "", "")
	s.awaitGate()
	s.call("POST", "/v1/"+op+":cancel", "{}")
	_, revision := s.ended(builtRun)
	matches(t, revision, `"state": ?"FAILED"`, "was cancelled")
	matches(t, s.resources(), "terraform_data.first")
	equal(t, "the build, which Cloud Build was not asked to end", s.statuses("kiso-apply"), "SUCCESS")
}

func TestCloudBuildKilled(t *testing.T) {
	t.Parallel()
	s := newSite(t).serve()
	// The engine saves when a resource ends more than 20 seconds after the first.
	s.create(trivial+`resource "terraform_data" "slow" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "sleep 21" }
}
`+s.gated("terraform_data.slow"), "", "")
	s.awaitGate()
	s.until("a state has arrived", func() bool { return len(s.Objects("/states/")) > 0 })
	s.End(s.Builds("kiso-apply")[0].GetId(), buildpb.Build_INTERNAL_ERROR)
	_, revision := s.ended(builtRun)
	matches(t, revision, `"state": ?"FAILED"`, "ended as INTERNAL_ERROR", "terraform_data.gated may have been created", "kiso recover")
	equal(t, "a saved resource's being a stray", strings.Contains(revision, "terraform_data.first may"), false)
	matches(t, s.call("GET", "/kiso/v1/"+built+"/state", ""), `"name": ?"first"`)
	equal(t, "the applies", s.statuses("kiso-apply"), "INTERNAL_ERROR")
}

func TestCloudBuildOutlivesItsWorker(t *testing.T) {
	t.Parallel()
	database, err := testtool.NewPostgres(t).NewDatabase()
	must(t, err)
	s := newSite(t, "--database", database, "--blobs", "file://"+t.TempDir(), "--lease", "5s").serve("--workers", "0")
	kill := s.work()
	s.create(s.gated(""), "", "")
	s.awaitGate()
	kill()
	s.work()
	s.openGate()
	log, revision := s.ended(builtRun)
	matches(t, revision, `"state": ?"APPLIED"`, s.Builds("kiso-apply")[0].GetId())
	matches(t, s.resources(), "terraform_data.gated")
	equal(t, "the applies", s.statuses("kiso-apply"), "SUCCESS")
	equal(t, "the number of starts", s.starts(), 1)
	equal(t, "the times that the log has the apply's build", strings.Count(log, ", as "+applier), 1)
}
