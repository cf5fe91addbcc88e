package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is the module's version, which Go derives from the tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// builtFrom returns the commit, or "" unless Kiso was built in a Git clone.
func builtFrom() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				return s.Value
			}
		}
	}
	return ""
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print Kiso's version and commit",
		Example: "  kiso version",
		Args:    arguments(0, 0),
		Run: func(*cobra.Command, []string) {
			fmt.Fprintf(a.out, "kiso %s %s/%s commit %s\n", version(), runtime.GOOS, runtime.GOARCH, cmp.Or(builtFrom(), "unknown"))
		},
	}
}
