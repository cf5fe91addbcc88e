package objects

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kiso-iac/kiso/internal/testtool"
)

func TestGcloud(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the real gcloud")
	}
	program, s, dir := testtool.Gcloud(t), open(t), t.TempDir()
	storage := s.Handler(func(r *http.Request, project string, _ bool) int {
		if r.Header.Get("Authorization") != "Bearer secret" || project != "demo-project" {
			return http.StatusForbidden
		}
		return 0
	})
	var resumed atomic.Int32
	mux := http.NewServeMux()
	for _, prefix := range Prefixes {
		mux.HandleFunc(prefix, func(w http.ResponseWriter, r *http.Request) {
			t.Log(r.Method, r.URL)
			if r.Method == http.MethodPut {
				resumed.Add(1)
			}
			storage.ServeHTTP(w, r)
		})
	}
	// Just enough of Infrastructure Manager for gcloud to stage and clean up.
	var staged atomic.Value
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		const parent = "projects/demo-project/locations/l"
		var body struct{ TerraformBlueprint struct{ GCSSource string } }
		if json.NewDecoder(r.Body).Decode(&body) == nil {
			staged.Store(body.TerraformBlueprint.GCSSource)
		}
		fmt.Fprint(w, `{"name":"`+parent+`/operations/o","done":true,"metadata":{"target":"`+parent+`/previews/p"},"response":{"name":"`+parent+`/previews/p"}}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	env := testtool.GcloudEnv(t, server.URL, "secret")
	gcloud := func(args ...string) string {
		t.Helper()
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("gcloud %v: %v\n%s", args, err, &stderr)
		}
		return string(out)
	}

	large := make([]byte, 9<<20) // past both commands' thresholds for a resumable upload
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	files := map[string]string{"main.tf": "# main\r\n", "empty.tf": "", "sub/設計 a+b%.txt": "基礎", "large.bin": string(large)}
	for name, content := range files {
		path := filepath.Join(dir, "src", name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}

	gcloud("storage", "buckets", "create", "gs://configs", "--location=asia-northeast1")
	gcloud("storage", "cp", "-r", "src", "gs://configs/")
	if got, want := gcloud("storage", "ls", "gs://configs/src/"), "gs://configs/src/empty.tf\ngs://configs/src/large.bin\ngs://configs/src/main.tf\ngs://configs/src/sub/\n"; got != want {
		t.Errorf("ls printed\n%swant\n%s", got, want)
	}
	if got := gcloud("storage", "cat", "gs://configs/src/sub/設計 a+b%.txt"); got != "基礎" {
		t.Errorf("cat printed %q", got)
	}
	must(t, os.Mkdir(filepath.Join(dir, "back"), 0o700))
	gcloud("storage", "cp", "-r", "gs://configs/src", "back")
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(dir, "back", "src", name)); err != nil || string(got) != want {
			t.Errorf("%s came back changed: %d bytes, %v", name, len(got), err)
		}
	}
	gcloud("storage", "rm", "-r", "gs://configs")
	if _, err := s.Project("configs"); !errors.Is(err, ErrNotFound) {
		t.Error("rm -r left the bucket")
	}

	const staging, preview = "demo-project_infra_manager_staging", "projects/demo-project/locations/l/previews/p"
	gcloud("infra-manager", "previews", "create", preview, "--local-source=src", "--service-account=projects/demo-project/serviceAccounts/a@b.c", "--async")
	url, _ := staged.Load().(string)
	name, _, _ := strings.Cut(strings.TrimPrefix(url, "gs://"+staging+"/"), "#")
	archive := read(t, s, staging, name)
	if z, err := zip.NewReader(strings.NewReader(archive), int64(len(archive))); err != nil || len(z.File) < len(files) {
		t.Errorf("%s is not the whole source: %v", url, err)
	}
	if resumed.Load() < 2 {
		t.Errorf("%d resumable chunks, want some from each command", resumed.Load())
	}
	gcloud("infra-manager", "previews", "delete", preview)
	if left, err := s.List(staging, ""); err != nil || len(left) > 0 {
		t.Errorf("staging holds %v, %v", left, err)
	}
}
