package jail_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kiso-iac/kiso/internal/jail"
	"github.com/kiso-iac/kiso/internal/testtool"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == jail.Command {
		os.Exit(jail.Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFind(t *testing.T) {
	bwrap, dir := testtool.Bubblewrap(t), t.TempDir()
	t.Setenv("PATH", dir)
	if _, err := jail.Find(t.Context()); err == nil || !strings.Contains(err.Error(), "not on PATH") {
		t.Errorf("without bwrap: %v", err)
	}
	check(t, os.WriteFile(filepath.Join(dir, "bwrap"), []byte("#!/bin/sh\necho no namespaces >&2; exit 1"), 0o755))
	if _, err := jail.Find(t.Context()); err == nil || !strings.Contains(err.Error(), "no namespaces") {
		t.Errorf("with a failing bwrap: %v", err)
	}
	t.Setenv("PATH", filepath.Dir(bwrap))
	if path, err := jail.Find(t.Context()); path != bwrap || err != nil {
		t.Errorf("got %q, %v", path, err)
	}
}

func TestOneInterruptArrives(t *testing.T) {
	pipe, interrupt, err := os.Pipe()
	check(t, err)
	defer pipe.Close()
	defer interrupt.Close()
	// The daemon would hold the output open if it outlived the program.
	const script = `setsid sleep 600 & trap 'echo interrupted; n=$((n+1))' INT; echo ready
		until [ "$n" ]; do sleep 0.01; done; sleep 0.2; kill -KILL $$`
	cmd, err := jail.Jail{Bubblewrap: testtool.Bubblewrap(t), Dir: "/", Interrupt: pipe}.Command(t.Context(), "/bin/sh", "-c", script)
	check(t, err)
	cmd.Env = []string{"PATH=" + jail.Path}
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	lines := bufio.NewReader(stdout)
	for range 2 {
		_, err = lines.ReadString('\n')
		check(t, err)
		_, err = interrupt.Write([]byte{0})
		check(t, err)
	}
	if rest, _ := io.ReadAll(lines); len(rest) > 0 {
		t.Errorf("after the first interrupt: %q", rest)
	}
	if err := cmd.Wait(); !jail.Signalled(cmd.ProcessState.ExitCode()) {
		t.Errorf("a killed program ended with %v", err)
	}
}

// TestCancelWhileStarting cancels at many moments of bubblewrap's first milliseconds.
func TestCancelWhileStarting(t *testing.T) {
	j := jail.Jail{Bubblewrap: testtool.Bubblewrap(t), Dir: "/"}
	for delay := time.Duration(0); delay < 5*time.Millisecond; delay += 50 * time.Microsecond {
		output, w, err := os.Pipe()
		check(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		cmd, err := j.Command(ctx, "/bin/sleep", "60")
		check(t, err)
		cmd.Stdout = w
		check(t, cmd.Start())
		time.AfterFunc(delay, cancel)
		_ = cmd.Wait() // it was killed
		check(t, w.Close())
		check(t, output.SetReadDeadline(time.Now().Add(30*time.Second)))
		if _, err := io.ReadAll(output); err != nil {
			t.Fatalf("a cancel after %v left a process that holds the output: %v", delay, err)
		}
		check(t, output.Close())
	}
}
