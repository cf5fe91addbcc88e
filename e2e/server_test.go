package e2e

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kiso-iac/kiso/internal/testtool"
)

const adminToken = "the-tests-administrator"

// startServer runs `kiso serve`, and returns its address and what stops it.
func startServer(dir string, env []string, log io.Writer, args ...string) (url string, stop func(os.Signal), err error) {
	cmd := exec.Command("kiso", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(slices.Clip(env), "KISO_ADMIN_TOKEN="+adminToken, "KISO_DATA_DIR="+dir), log
	out, err := cmd.StdoutPipe()
	if err := cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(strings.TrimPrefix(line, "KISO_SERVER=")), func(sig os.Signal) {
		_ = cmd.Process.Signal(sig) // it may have been stopped before
		_ = cmd.Wait()
	}, err
}

// serverKey holds, among a script's values, what stops its server.
type serverKey struct{}

// serve ARG... starts a server with its data in $WORK/server and its log in
// $WORK/server.log, and sets KISO_SERVER and KISO_TOKEN. A second one takes the first one's address.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.OpenFile(ts.Getenv("WORK")+"/server.log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	ts.Check(err)
	defer log.Close()
	env := offline(ts.Getenv("HOME"), ts.Getenv("KISO_ENGINE"), ts.Getenv("KISO_PROVIDER_MIRROR"))
	for _, name := range []string{"PATH", "KISO_DRIFT_WEBHOOK", "KISO_KEY"} {
		env = append(env, name+"="+ts.Getenv(name))
	}
	if address, again := strings.CutPrefix(ts.Getenv("KISO_SERVER"), "http://"); again {
		args = append(args, "--listen", address)
	}
	url, stop, err := startServer(ts.Getenv("WORK")+"/server", env, log, args...)
	if err != nil {
		ts.Fatalf("kiso serve: %v\n%s", err, ts.ReadFile(log.Name()))
	}
	*ts.Value(serverKey{}).(*func(os.Signal)) = stop
	ts.Defer(func() { stop(os.Interrupt) })
	ts.Setenv("KISO_SERVER", url)
	ts.Setenv("KISO_TOKEN", adminToken)
}

// unserve kills the server.
func unserve(ts *testscript.TestScript, _ bool, _ []string) {
	(*ts.Value(serverKey{}).(*func(os.Signal)))(os.Kill)
}

// http STATUS METHOD PATH [BODY] calls the server with $KISO_TOKEN, and prints its answer.
func httpCall(ts *testscript.TestScript, _ bool, args []string) {
	req, err := http.NewRequest(args[1], ts.Getenv("KISO_SERVER")+args[2], strings.NewReader(strings.Join(args[3:], " ")))
	ts.Check(err)
	req.Header.Set("Authorization", "Bearer "+ts.Getenv("KISO_TOKEN"))
	resp, err := http.DefaultClient.Do(req)
	ts.Check(err)
	defer resp.Body.Close()
	_, err = io.Copy(ts.Stdout(), resp.Body)
	ts.Check(err)
	if strconv.Itoa(resp.StatusCode) != args[0] {
		ts.Fatalf("status %d, want %s", resp.StatusCode, args[0])
	}
}

// gcloud ARG... runs the real one against $KISO_SERVER, as `kiso gcloud-env` sets it up.
func gcloud(t *testing.T) func(*testscript.TestScript, bool, []string) {
	t.Helper()
	program, isolated := testtool.Gcloud(t), testtool.GcloudEnv(t, "http://"+deadEnd, "unset")
	return func(ts *testscript.TestScript, wantFailure bool, args []string) {
		err := ts.Exec("env", slices.Concat(isolated, []string{"sh", "-c", `eval "$(kiso gcloud-env)" && exec "$@"`, "sh", program}, args)...)
		if (err != nil) != wantFailure {
			ts.Fatalf("gcloud: error %v, but failure expected: %t", err, wantFailure)
		}
	}
}
