package broker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

const (
	// startTimeout is the engines' own.
	startTimeout = time.Minute
	// exitTimeout is how long a provider that dropped a call gets to finish dying.
	exitTimeout = 2 * time.Second
)

// pluginEnv is what a provider expects of an engine. The cookie is a public
// constant, and the logs that are turned off would be thrown away.
var pluginEnv = []string{
	"TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
	"PLUGIN_PROTOCOL_VERSIONS=5", "PLUGIN_CLIENT_CERT=", "PLUGIN_MULTIPLEX_GRPC=", "TF_LOG_SDK=off", "TF_LOG_PROVIDER=off",
}

// A Program says how to start a provider.
type Program struct {
	Path, Dir string
	Env       []string
	// Sockets is a folder with a short path that only this user can enter.
	// Nothing else keeps others from a configured provider.
	Sockets string

	// Command, if set, makes the process that runs Path, such as a jail.
	// It sets SysProcAttr, and the provider must not outlive that process.
	Command func(context.Context) (*exec.Cmd, error)

	session bool // each provider leads its own, instead of joining group
	group   int
	inherit []*os.File
}

// A process is one running provider.
type process struct {
	guests int // stateless calls in progress, guarded by the pool
	kill   func()

	ready chan struct{} // closed once conn is set, or never will be
	conn  *grpc.ClientConn

	ended chan struct{} // closed once the process is gone and crash is set
	crash *Crash
}

// start returns at once; calls wait for the provider to be ready.
func (p Program) start() *process {
	ctx, kill := context.WithCancel(context.Background())
	started := &process{kill: kill, ready: make(chan struct{}), ended: make(chan struct{})}
	cmd := exec.CommandContext(ctx, p.Path)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: p.session, Setpgid: p.group != 0, Pgid: p.group}
	if p.Command != nil {
		if wrapped, err := p.Command(ctx); err != nil {
			cmd.Err = err // which Start returns
		} else {
			cmd = wrapped
		}
	}
	cmd.Dir, cmd.ExtraFiles, cmd.WaitDelay = p.Dir, append(cmd.ExtraFiles, p.inherit...), exitTimeout
	cmd.Env = slices.Concat(p.Env, pluginEnv, []string{"PLUGIN_UNIX_SOCKET_DIR=" + p.Sockets})
	dieWithParent(cmd.SysProcAttr)
	go func() {
		// To the kernel the parent is this thread, which must therefore last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(started.ended)
		var trace panicTrace
		cmd.Stderr = &trace
		if err := started.run(cmd); ctx.Err() == nil {
			started.crash = &Crash{Cause: err.Error(), Trace: trace.String()}
		}
	}()
	return started
}

// run returns why the provider is gone.
func (p *process) run(cmd *exec.Cmd) error {
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		close(p.ready)
		return err
	}
	late := time.AfterFunc(startTimeout, func() { stdout.Close() })
	p.conn, err = connect(stdout)
	late.Stop()
	close(p.ready)
	if err != nil {
		_ = cmd.Process.Kill() // it may have exited
		return errors.Join(err, cmd.Wait())
	}
	defer p.conn.Close()
	go func() { _, _ = io.Copy(io.Discard, stdout) }() // until it exits
	// What a provider prints comes by this call, and blocks it unless somebody listens.
	go func() { _ = p.call(context.Background(), methodStdio, nil, func(*message) error { return nil }) }()
	if err := cmd.Wait(); err != nil {
		return err
	}
	return errors.New("exit status 0")
}

// connect reads a provider's first line: CORE|PROTOCOL|NETWORK|ADDRESS|grpc|CERTIFICATE.
func connect(stdout io.Reader) (*grpc.ClientConn, error) {
	line, err := bufio.NewReader(stdout).ReadSlice('\n')
	if err != nil {
		return nil, errors.New("it did not start")
	}
	parts := strings.Split(strings.TrimSpace(string(line)), "|")
	if len(parts) < 5 || parts[0] != "1" || parts[1] != "5" || parts[2] != "unix" || parts[4] != "grpc" {
		return nil, fmt.Errorf("it began with %.80q, which is not plugin protocol 5", line)
	}
	return grpc.NewClient("unix:"+parts[3], grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(verbatim{}), grpc.MaxCallRecvMsgSize(maxMessage)))
}

// call sends a request, and hands each reply to receive.
func (p *process) call(ctx context.Context, method string, request message, receive func(*message) error) error {
	err := p.exchange(ctx, method, request, receive)
	if code := status.Code(err); code != codes.Unavailable && code != codes.Canceled || ctx.Err() != nil {
		return err
	}
	// Wait for the cause, lest a crash be taken for the end that Close gives it.
	select {
	case <-p.ended:
		return status.Error(codes.Unavailable, "the provider has ended")
	case <-time.After(exitTimeout):
		return err
	}
}

func (p *process) exchange(ctx context.Context, method string, request message, receive func(*message) error) error {
	select {
	case <-p.ready:
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
	if p.conn == nil {
		return status.Error(codes.Unavailable, "the provider did not start")
	}
	stream, err := p.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err == nil {
		err = stream.SendMsg(&request)
	}
	for err == nil {
		var reply message
		if err = stream.RecvMsg(&reply); err == nil {
			err = receive(&reply)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// stop kills the provider, which keeps nothing that it would need to save.
// It returns a crash if the provider had ended already.
func (p *process) stop() *Crash {
	p.kill()
	<-p.ended
	return p.crash
}
