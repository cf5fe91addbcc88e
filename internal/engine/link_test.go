package engine_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/kiso-iac/kiso/internal/engine"
)

func TestAWorkFolderCannotLeadKisoOutOfItOrOfTheMirror(t *testing.T) {
	const address = "registry.opentofu.org/hashicorp/google"
	m, work := engine.Mirror{Dir: t.TempDir(), CacheDir: t.TempDir()}, t.TempDir()
	packages := filepath.Join(m.Dir, "packages")
	program := filepath.Join(packages, address, "7.0.0", runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-google")
	for _, err := range []error{
		os.MkdirAll(filepath.Dir(program), 0o755), os.WriteFile(program, nil, 0o755),
		os.Mkdir(filepath.Join(work, ".terraform"), 0o755), os.Symlink(packages, filepath.Join(work, ".terraform", "providers")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	p := must(m.Choose(t.Context(), engine.Tofu, work, address, nil))
	if err := p.Link(work); err == nil {
		t.Error("a link into the mirror was followed")
	}
	for version, want := range map[string]bool{"7.0.0": true, "../google/7.0.0": false} {
		if _, err := m.Own(t.Context(), engine.Tofu, engine.LockedProvider{Address: address, Version: version, Hashes: []string{p.Hash}}); (err == nil) != want {
			t.Errorf("version %s: %v", version, err)
		}
	}
}
