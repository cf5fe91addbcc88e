// Package buildtest is a Cloud Build on loopback, with the bucket and the metadata server that
// its builds see. It holds requests to Google's documented rules, and really runs each step.
package buildtest

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	pb "cloud.google.com/go/cloudbuild/apiv1/v2/cloudbuildpb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kiso-iac/kiso/internal/testtool"
)

// An Image is what a step sees besides this machine's files, of which /tmp is hidden.
type Image struct {
	Name string
	Env  []string
	// Shared are the folders below /tmp that it sees all the same.
	Shared []string
}

// Faults are the ways in which Google misbehaves.
type Faults struct {
	// LostAnswers is how many creates succeed but answer with an error.
	LostAnswers int
	// ListLags leaves every build out of lists, and QueueStalls starts none.
	ListLags, QueueStalls bool
	// BucketRefuses has the bucket refuse every build.
	BucketRefuses bool
}

// Cloud is the endpoint.
type Cloud struct {
	pb.UnimplementedCloudBuildServer
	// Address is its HOST:PORT.
	Address string

	tb      testing.TB
	image   Image
	bwrap   string
	workers sync.WaitGroup

	mu      sync.Mutex
	faults  Faults
	builds  []*build
	objects map[string][]byte
}

type build struct {
	*pb.Build
	// stop takes the build's machine away, for the reason given as an ending.
	stop context.CancelCauseFunc
}

type ending pb.Build_Status

func (e ending) Error() string { return pb.Build_Status(e).String() }

// Start returns a Cloud that lasts as long as the test, and can pull one image.
func Start(tb testing.TB, image Image) *Cloud {
	tb.Helper()
	c := &Cloud{tb: tb, image: image, bwrap: testtool.Bubblewrap(tb), objects: map[string][]byte{}}
	api, storage := grpc.NewServer(), c.storage()
	pb.RegisterCloudBuildServer(api, c)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
			api.ServeHTTP(w, r)
		} else {
			storage.ServeHTTP(w, r)
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	c.Address = server.Listener.Addr().String()
	server.Start()
	tb.Cleanup(func() {
		for _, b := range c.Builds("") {
			c.End(b.GetId(), pb.Build_CANCELLED)
		}
		c.workers.Wait()
		server.CloseClientConnections()
		server.Close()
	})
	return c
}

// Misbehave replaces the faults.
func (c *Cloud) Misbehave(f Faults) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = f
}

// Builds returns those with a tag, or with "" all, oldest first.
func (c *Cloud) Builds(tag string) (found []*pb.Build) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.builds {
		if tag == "" || slices.Contains(b.Tags, tag) {
			found = append(found, proto.CloneOf(b.Build))
		}
	}
	return found
}

// End kills every process of a build at once, and gives it a status.
func (c *Cloud) End(id string, as pb.Build_Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.builds {
		if b.Id == id {
			b.stop(ending(as))
		}
	}
}

// CreateBuild implements the API.
func (c *Cloud) CreateBuild(_ context.Context, req *pb.CreateBuildRequest) (*longrunningpb.Operation, error) {
	b := proto.CloneOf(req.GetBuild())
	b.Id, b.ProjectId, b.Status, b.CreateTime = strings.ToLower(rand.Text()), req.GetProjectId(), pb.Build_QUEUED, timestamppb.Now()
	b.Name, b.LogUrl = req.GetParent()+"/builds/"+b.Id, "http://"+c.Address+"/logs/"+b.Id
	if err := admit(req.GetParent(), b); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	metadata, err := anypb.New(&pb.BuildOperationMetadata{Build: b})
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, stop := context.WithCancelCause(context.Background())
	c.builds = append(c.builds, &build{b, stop})
	c.workers.Go(func() { c.work(ctx, b) })
	if c.faults.LostAnswers > 0 {
		c.faults.LostAnswers--
		return nil, status.Error(codes.Unavailable, "the connection was reset")
	}
	return &longrunningpb.Operation{Name: "operations/build/" + b.Id, Metadata: metadata}, nil
}

// GetBuild implements the API.
func (c *Cloud) GetBuild(_ context.Context, req *pb.GetBuildRequest) (*pb.Build, error) {
	for _, b := range c.Builds("") {
		if b.Name == req.GetName() && b.Id == req.GetId() && b.ProjectId == req.GetProjectId() {
			return b, nil
		}
	}
	return nil, status.Error(codes.NotFound, "Requested entity was not found.")
}

// CancelBuild implements the API. The step gets no warning, as Google promises none.
func (c *Cloud) CancelBuild(ctx context.Context, req *pb.CancelBuildRequest) (*pb.Build, error) {
	b, err := c.GetBuild(ctx, &pb.GetBuildRequest{Name: req.GetName(), Id: req.GetId(), ProjectId: req.GetProjectId()})
	if err == nil {
		c.End(b.Id, pb.Build_CANCELLED)
	}
	return b, err
}

var tagFilter = regexp.MustCompile(`^tags="([^"]+)"$`)

// ListBuilds implements the API, for a filter by one tag.
func (c *Cloud) ListBuilds(_ context.Context, req *pb.ListBuildsRequest) (*pb.ListBuildsResponse, error) {
	tag := tagFilter.FindStringSubmatch(req.GetFilter())
	if tag == nil {
		return nil, status.Errorf(codes.InvalidArgument, "cannot filter by %q", req.GetFilter())
	}
	builds := c.Builds(tag[1])
	slices.Reverse(builds)
	c.mu.Lock()
	defer c.mu.Unlock()
	return &pb.ListBuildsResponse{Builds: slices.DeleteFunc(builds, func(b *pb.Build) bool {
		return c.faults.ListLags || !strings.HasPrefix(b.Name, req.GetParent()+"/builds/")
	})}, nil
}
