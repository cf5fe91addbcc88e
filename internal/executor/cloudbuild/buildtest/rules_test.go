package buildtest

import (
	"strings"
	"testing"
	"time"

	pb "cloud.google.com/go/cloudbuild/apiv1/v2/cloudbuildpb"
	"google.golang.org/protobuf/types/known/durationpb"
)

// TestRules shows that the endpoint can refuse, without which passing it would prove nothing.
func TestRules(t *testing.T) {
	for want, spoil := range map[string]func(*pb.Build){
		"":                   func(*pb.Build) {},
		"where its logs go":  func(b *pb.Build) { b.Options.Logging = pb.BuildOptions_LEGACY },
		"service account":    func(b *pb.Build) { b.ServiceAccount = "a@p.iam.gserviceaccount.com" },
		"invalid tag":        func(b *pb.Build) { b.Tags = []string{"a/b"} },
		"invalid timeout":    func(b *pb.Build) { b.Timeout = durationpb.New(25 * time.Hour) },
		"exceeds the build":  func(b *pb.Build) { b.Steps[0].Timeout = durationpb.New(2 * time.Hour) },
		"not a pool in west": func(b *pb.Build) { b.Options.Pool.Name = "projects/p/locations/east/workerPools/w" },
		"no substitution":    func(b *pb.Build) { b.Steps[0].Env = []string{"A=$HOME"} },
		"not in the templ":   func(b *pb.Build) { b.Substitutions["_SPARE"] = "" },
		"too long":           func(b *pb.Build) { b.Steps[0].Args = []string{"$_A", strings.Repeat("x", maxArgument+1)} },
	} {
		b := &pb.Build{
			Id: "id", ProjectId: "p", ServiceAccount: "projects/p/serviceAccounts/a@p.iam.gserviceaccount.com", Substitutions: map[string]string{"_A": "a"},
			Steps:   []*pb.BuildStep{{Name: "image", Args: []string{"$$HOME ${_A} $BUILD_ID"}}},
			Options: &pb.BuildOptions{Logging: pb.BuildOptions_NONE, Pool: &pb.BuildOptions_PoolOption{Name: "projects/p/locations/west/workerPools/w"}},
		}
		spoil(b)
		err := admit("projects/p/locations/west", b)
		if want == "" && (err != nil || b.Steps[0].Args[0] != "$HOME a id") || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("got %v with %.40q, want %q", err, b.Steps[0].Args, want)
		}
	}
}
