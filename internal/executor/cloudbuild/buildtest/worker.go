package buildtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	pb "cloud.google.com/go/cloudbuild/apiv1/v2/cloudbuildpb"

	"github.com/kiso-iac/kiso/internal/executor/cloudbuild"
	"github.com/kiso-iac/kiso/internal/procgroup"
)

// work takes a build from the queue to its end.
func (c *Cloud) work(ctx context.Context, b *pb.Build) {
	var output []byte
	err := c.leaveQueue(ctx, b)
	if err == nil {
		output, err = c.runStep(ctx, b)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if as, ok := errors.AsType[ending](err); ok {
		b.Status = pb.Build_Status(as)
	} else if err != nil {
		b.Status, b.FailureInfo = pb.Build_FAILURE, &pb.Build_FailureInfo{Type: pb.Build_FailureInfo_USER_BUILD_STEP, Detail: "Build step failure: " + err.Error()}
	} else {
		b.Status, b.Results = pb.Build_SUCCESS, &pb.Results{BuildStepOutputs: [][]byte{output}}
	}
}

func (c *Cloud) leaveQueue(ctx context.Context, b *pb.Build) error {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		c.mu.Lock()
		stalled := c.faults.QueueStalls
		if !stalled {
			b.Status = pb.Build_WORKING
		}
		c.mu.Unlock()
		if !stalled {
			return nil
		}
		if b.QueueTtl != nil && time.Since(b.CreateTime.AsTime()) > b.QueueTtl.AsDuration() {
			return ending(pb.Build_EXPIRED)
		}
	}
	return context.Cause(ctx)
}

// runStep gives the step its own processes and /tmp, which end with it, as a container's do.
func (c *Cloud) runStep(ctx context.Context, b *pb.Build) (output []byte, err error) {
	step := b.Steps[0]
	if step.Name != c.image.Name {
		return nil, fmt.Errorf("cannot pull %q", step.Name)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeoutOf(b), ending(pb.Build_TIMEOUT))
	defer cancel()
	outputs, err := os.MkdirTemp("", "builder-output-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(outputs)
	metadata := httptest.NewServer(metadataOf(path.Base(b.ServiceAccount)))
	defer metadata.Close()

	args := []string{"--dev-bind", "/", "/", "--unshare-pid", "--die-with-parent", "--proc", "/proc", "--tmpfs", "/tmp"}
	for _, dir := range append(slices.Clip(c.image.Shared), outputs) {
		args = append(args, "--bind", dir, dir)
	}
	cmd := exec.CommandContext(ctx, c.bwrap, slices.Concat(args, []string{"--chdir", "/tmp", "--", step.Entrypoint}, step.Args)...)
	procgroup.KillOnCancel(cmd) // for the reason in jail.Jail.Command
	cmd.Env = slices.Concat(c.image.Env, step.Env, []string{
		"BUILDER_OUTPUT=" + outputs, "GCE_METADATA_HOST=" + metadata.Listener.Addr().String(), cloudbuild.EmulatorVariable + "=" + c.Address,
	})
	cmd.Stdout = c.tb.Output()
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	output, _ = os.ReadFile(filepath.Join(outputs, "output")) // a step need not have any
	return output, nil
}

// metadataOf hands out an account's token, which here is its email.
func metadataOf(account string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Metadata-Flavor", "Google")
		if r.Header.Get("Metadata-Flavor") != "Google" || r.URL.Path != "/computeMetadata/v1/instance/service-accounts/default/token" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600, "token_type": "Bearer"}`, account)
	}
}
