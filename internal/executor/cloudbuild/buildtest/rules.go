package buildtest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	pb "cloud.google.com/go/cloudbuild/apiv1/v2/cloudbuildpb"
)

var (
	parentName  = regexp.MustCompile(`^projects/([^/]+)/locations/([^/]+)$`)
	poolName    = regexp.MustCompile(`^projects/[^/]+/locations/([^/]+)/workerPools/[^/]+$`)
	accountName = regexp.MustCompile(`^projects/[^/]+/serviceAccounts/[^/]+$`)
	tagFormat   = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	ownKey      = regexp.MustCompile(`^_[A-Z0-9_]+$`)
	reference   = regexp.MustCompile(`\$(\$|\{[A-Z_][A-Z0-9_]*\}|[A-Z_][A-Z0-9_]*)`)
)

const (
	maxArgument    = 10_000
	maxTimeout     = 24 * time.Hour
	defaultTimeout = time.Hour
)

// admit refuses a build that Google would, and makes its substitutions.
func admit(parent string, b *pb.Build) error {
	place, options := parentName.FindStringSubmatch(parent), b.GetOptions()
	if place == nil || place[1] != b.ProjectId {
		return fmt.Errorf("the parent %q is not a location of the project %q", parent, b.ProjectId)
	}
	logsChosen := b.LogsBucket != "" || options.GetDefaultLogsBucketBehavior() == pb.BuildOptions_REGIONAL_USER_OWNED_BUCKET ||
		options.GetLogging() == pb.BuildOptions_CLOUD_LOGGING_ONLY || options.GetLogging() == pb.BuildOptions_NONE
	pool := poolName.FindStringSubmatch(options.GetPool().GetName())
	switch {
	case len(b.Steps) != 1:
		return errors.New("this endpoint runs builds of exactly one step")
	case b.ServiceAccount != "" && !accountName.MatchString(b.ServiceAccount):
		return fmt.Errorf("invalid service account %q", b.ServiceAccount)
	case b.ServiceAccount != "" && !logsChosen:
		return errors.New("a build with a service account must say where its logs go")
	case slices.ContainsFunc(b.Tags, func(tag string) bool { return !tagFormat.MatchString(tag) }):
		return fmt.Errorf("invalid tag among %q", b.Tags)
	case b.Timeout != nil && (timeoutOf(b) <= 0 || timeoutOf(b) > maxTimeout):
		return fmt.Errorf("invalid timeout %s", timeoutOf(b))
	case b.Steps[0].GetTimeout().AsDuration() > timeoutOf(b):
		return errors.New("the step's timeout exceeds the build's")
	case b.Steps[0].Script != "" && (b.Steps[0].Entrypoint != "" || len(b.Steps[0].Args) > 0):
		return errors.New("a script excludes an entrypoint and arguments")
	case options.GetPool() != nil && (pool == nil || pool[1] != place[2]):
		return fmt.Errorf("%q is not a pool in %s", options.GetPool().GetName(), place[2])
	}
	if err := substitute(b, place[2]); err != nil {
		return err
	}
	if slices.ContainsFunc(b.Steps[0].Args, func(arg string) bool { return len(arg) > maxArgument }) {
		return errors.New("an argument is too long")
	}
	return nil
}

func timeoutOf(b *pb.Build) time.Duration {
	if b.Timeout == nil {
		return defaultTimeout
	}
	return b.Timeout.AsDuration()
}

// substitute follows MUST_MATCH, the default of builds that no trigger made.
func substitute(b *pb.Build, location string) (err error) {
	builtIn, used := map[string]string{"BUILD_ID": b.Id, "PROJECT_ID": b.ProjectId, "LOCATION": location, "$": "$"}, map[string]bool{}
	expand := func(text *string) {
		*text = reference.ReplaceAllStringFunc(*text, func(ref string) string {
			key := strings.Trim(ref[1:], "{}")
			value, known := builtIn[key]
			if !known {
				if value, used[key] = b.Substitutions[key]; !used[key] {
					err = errors.Join(err, fmt.Errorf("the key %q in the template has no substitution", key))
				}
			}
			return value
		})
	}
	step := b.Steps[0]
	expand(&step.Name)
	expand(&step.Entrypoint)
	for _, texts := range [][]string{step.Args, step.Env} {
		for i := range texts {
			expand(&texts[i])
		}
	}
	for key := range b.Substitutions {
		if !ownKey.MatchString(key) || !used[key] {
			err = errors.Join(err, fmt.Errorf("the substitution %q is misnamed, or not in the template", key))
		}
	}
	return err
}
