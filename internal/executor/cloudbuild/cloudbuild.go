// Package cloudbuild has runs happen in Google's Cloud Build. A worker and a
// build never talk: they leave objects for each other in a bucket, so any
// worker can follow a build that another started.
package cloudbuild

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	api "cloud.google.com/go/cloudbuild/apiv1/v2"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/kiso-iac/kiso/internal/bucket"
)

// Config is the settings of a server's or a worker's builds.
type Config struct {
	// Image has kiso on its PATH, and Bucket is gs://BUCKET[/FOLDER].
	Image, Bucket string
	// Pools are the private pools of runs that name none, one for each region.
	Pools []string
	// Timeout is when an engine is asked to stop, and Grace how long it then has to save.
	Timeout, Grace time.Duration
	Emulator       Emulator
}

// maxTimeout is the longest that Cloud Build lets a build run.
const maxTimeout = 24 * time.Hour

// stopLimit is how long a build may take to end once its engine is asked to stop: the grace, and time to hand over.
func (c Config) stopLimit() time.Duration { return c.Grace + c.Grace/2 }

// patience is how long to wait for what may only be late: a build in a list, an object, an answer.
func (c Config) patience() time.Duration { return c.Grace / 20 }

// Check names the flag that is wrong, if any is.
func (c Config) Check(rehearsal bool) error {
	switch {
	case rehearsal && c.Emulator == "":
		return errors.New("a rehearsal never reaches Cloud Build; drop --sandbox or --executor cloudbuild")
	case c.Image == "":
		return errors.New("--executor cloudbuild needs --build-image, an image with this version of Kiso")
	case !strings.HasPrefix(c.Bucket, "gs://"):
		return errors.New("--executor cloudbuild needs --build-bucket gs://BUCKET, through which builds get and return their files")
	case c.Timeout < time.Second || c.Grace < time.Second || c.Timeout > maxTimeout || c.Grace > maxTimeout || c.Timeout+c.stopLimit() > maxTimeout:
		return fmt.Errorf("--build-timeout and --build-grace must each be at least 1s, and the first plus 1.5 times the second at most %s", maxTimeout)
	}
	if i := slices.IndexFunc(c.Pools, func(pool string) bool { return !poolName.MatchString(pool) }); i >= 0 {
		return fmt.Errorf("--build-pool must be %s, not %q", poolForm, c.Pools[i])
	}
	return c.Emulator.check()
}

const poolForm = "projects/PROJECT/locations/REGION/workerPools/POOL"

var poolName = regexp.MustCompile(`^projects/([a-z0-9.:-]+)/locations/([a-z0-9-]+)/workerPools/[\w-]{1,63}$`)

// Pool returns the private pool for a run that asks for one, or for "". It returns "" for Google's default pool.
func (c Config) Pool(project, region, asked string) (string, error) {
	if asked == "" {
		if i := slices.IndexFunc(c.Pools, func(pool string) bool { return poolName.FindStringSubmatch(pool)[2] == region }); i >= 0 {
			return c.Pools[i], nil
		} else if len(c.Pools) > 0 { // the default pool would be outside the network that they were chosen for
			return "", fmt.Errorf("the server has no --build-pool in %s; set workerPool to one there", region)
		}
		return "", nil
	}
	switch m := poolName.FindStringSubmatch(asked); {
	case m == nil:
		return "", fmt.Errorf("workerPool must be %s, not %q", poolForm, asked)
	case m[2] != region:
		return "", fmt.Errorf("workerPool is in %s, but builds run in the deployment's location, %s", m[2], region)
	case m[1] != project && !slices.Contains(c.Pools, asked):
		// Google checks only the server's right to it, and a pool leads into its network.
		return "", fmt.Errorf("workerPool must be in the project %s, or be one of the server's --build-pool", project)
	}
	return asked, nil
}

// An Emulator is the loopback address of a stand-in for Cloud Build and Cloud Storage, or "" for Google's own.
type Emulator string

// EmulatorVariable is the variable that holds an Emulator.
const EmulatorVariable = "KISO_CLOUD_BUILD_EMULATOR"

func (e Emulator) check() error {
	if address, _ := netip.ParseAddrPort(string(e)); e != "" && !address.Addr().IsLoopback() {
		return fmt.Errorf("%s must be a loopback address such as 127.0.0.1:8086, not %q", EmulatorVariable, string(e))
	}
	return nil
}

// RoundTrip sends a request for Google to the emulator, if there is one.
func (e Emulator) RoundTrip(req *http.Request) (*http.Response, error) {
	if e != "" {
		req = req.Clone(req.Context())
		req.URL.Scheme, req.URL.Host = "http", string(e)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// interval is how often the bucket is looked at.
func (e Emulator) interval() time.Duration {
	if e != "" {
		return 100 * time.Millisecond
	}
	return time.Second
}

// Service is a connection to Cloud Build and the bucket. It is safe for concurrent use.
type Service struct {
	Config
	client *api.Client
	bucket *bucket.Bucket
	log    *slog.Logger
}

// Open takes a Config that passes Check, and this process's own credentials, which an emulator is not shown.
func Open(ctx context.Context, cfg Config, own oauth2.TokenSource, log *slog.Logger) (_ *Service, err error) {
	options := []option.ClientOption{option.WithTokenSource(own)}
	var transport http.RoundTripper = &oauth2.Transport{Source: own}
	if cfg.Emulator != "" {
		transport, options = cfg.Emulator, []option.ClientOption{
			option.WithEndpoint(string(cfg.Emulator)), option.WithoutAuthentication(),
			option.WithGRPCDialOption(grpc.WithTransportCredentials(insecure.NewCredentials())),
		}
	}
	s := &Service{Config: cfg, log: log}
	if s.bucket, err = bucket.Open(cfg.Bucket, func() (http.RoundTripper, error) { return transport, nil }); err != nil {
		return nil, fmt.Errorf("--build-bucket: %w", err)
	}
	// The library's REST client knows only the paths of the global region.
	s.client, err = api.NewClient(context.WithoutCancel(ctx), options...)
	return s, err
}

// Close ends the connection. Builds go on.
func (s *Service) Close() error { return s.client.Close() }
