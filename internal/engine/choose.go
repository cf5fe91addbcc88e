package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/hashicorp/go-version"
)

// A Package is an unpacked provider whose hash a work folder's lock file lists.
type Package struct {
	Address, Version string
	Hash             string // h1:
	Program          string // the path of the executable
}

// Choose does init's work for one provider, without hashing it again: it takes
// the locked version, or with no lock file locks the newest in the mirror, and
// holds it to the constraints and the lock file's hashes. It fails, having
// locked nothing, wherever the engine would refuse or could choose otherwise.
func (m Mirror) Choose(ctx context.Context, kind Kind, dir, address string, constraints []string) (*Package, error) {
	allowed, err := plainConstraints(constraints)
	if err != nil {
		return nil, err
	}
	root, err := m.root(ctx, kind)
	if err == nil && !m.Fixed {
		err = m.completeLock(dir)
	}
	if err != nil {
		return nil, err
	}
	src, locked, err := readLock(dir)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(locked, func(p LockedProvider) bool { return p.Address == address }); i >= 0 {
		if v := parseRelease(locked[i].Version); v == nil || !allowed.Check(v) {
			return nil, fmt.Errorf("the locked version %s is not a release that the configuration allows", locked[i].Version)
		}
		return m.verify(locked[i], root)
	}
	if src != nil {
		return nil, errors.New("only the engine adds to a lock file")
	}
	newest := LockedProvider{Address: address}
	if newest.Version, err = newestRelease(filepath.Join(root, address), allowed); err != nil {
		return nil, err
	}
	p, err := m.examine(newest, root)
	if err != nil {
		return nil, err
	}
	src = fmt.Appendf(nil, "provider %q {\n  version = %q\n  hashes = [\n    %q,\n  ]\n}\n", address, p.Version, p.Hash)
	return p, renameio.WriteFile(filepath.Join(dir, LockFile), src, 0o644, renameio.WithTempDir(dir))
}

// root returns the folder that an engine takes the mirror's packages from.
func (m Mirror) root(ctx context.Context, kind Kind) (string, error) {
	if !m.Fixed {
		return m.packages(), nil
	}
	view, _, err := m.viewFor(ctx, kind)
	return view, err
}

// Link installs the package in a work folder, as init would have. It follows
// no link out of that folder, since one could lead into the mirror.
func (p *Package) Link(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	path := filepath.Join(installedIn("."), LockedProvider{Address: p.Address, Version: p.Version}.path())
	if err := errors.Join(root.MkdirAll(filepath.Dir(path), 0o755), root.RemoveAll(path)); err != nil {
		return err
	}
	return root.Symlink(filepath.Dir(p.Program), path)
}

// Own returns the mirror's own package of a lock entry, if it has one of the
// entry's hashes. Whoever wrote the entry, the program is none of theirs.
func (m Mirror) Own(ctx context.Context, kind Kind, locked LockedProvider) (*Package, error) {
	if !filepath.IsLocal(locked.Address) || parseRelease(locked.Version) == nil {
		return nil, fmt.Errorf("%s %s is not a release", locked.Address, locked.Version)
	}
	root, err := m.root(ctx, kind)
	if err != nil {
		return nil, err
	}
	p, err := m.verify(locked, root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the mirror has no unpacked %s %s", locked.Address, locked.Version)
	}
	return p, err
}

// Installed returns the package of a lock entry of the initialised work folder
// dir, if it has one of the entry's hashes.
func (m Mirror) Installed(dir string, locked LockedProvider) (*Package, error) {
	return m.verify(locked, installedIn(dir))
}

func installedIn(dir string) string { return filepath.Join(dir, dataDir, "providers") }

func (m Mirror) verify(locked LockedProvider, root string) (*Package, error) {
	p, err := m.examine(locked, root)
	if err == nil && !slices.Contains(locked.Hashes, p.Hash) {
		return nil, fmt.Errorf("%s lacks the hash of %s %s", LockFile, p.Address, p.Version)
	}
	return p, err
}

func (m Mirror) examine(locked LockedProvider, root string) (*Package, error) {
	dir, err := filepath.EvalSymlinks(filepath.Join(root, locked.path()))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	// The engines take the first such name too.
	name := "terraform-provider-" + filepath.Base(locked.Address)
	i := slices.IndexFunc(entries, func(e os.DirEntry) bool {
		rest, ok := strings.CutPrefix(e.Name(), name)
		return ok && !e.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.')
	})
	if i < 0 {
		return nil, fmt.Errorf("%s has no program named %s", dir, name)
	}
	hash, err := m.rememberedHash(dir)
	return &Package{Address: locked.Address, Version: locked.Version, Hash: hash, Program: filepath.Join(dir, entries[i].Name())}, err
}

// newestRelease looks through a provider's folder in a mirror.
func newestRelease(dir string, allowed version.Constraints) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var fitting []*version.Version
	for _, entry := range entries {
		v := parseRelease(entry.Name())
		if v == nil {
			return "", fmt.Errorf("%s in the mirror is not an unpacked release", entry.Name())
		}
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), platform)); err == nil && allowed.Check(v) {
			fitting = append(fitting, v)
		}
	}
	if len(fitting) == 0 {
		return "", errors.New("the mirror has no version that the configuration allows")
	}
	return slices.MaxFunc(fitting, (*version.Version).Compare).String(), nil
}

// parseRelease returns nil for anything but X.Y.Z.
func parseRelease(text string) *version.Version {
	v, err := version.NewVersion(text)
	if err != nil || v.Core().String() != text {
		return nil
	}
	return v
}

// plainConstraint matches the forms that mean the same to go-version as to the
// library that the engines use for providers. `~> 7`, for one, does not.
var plainConstraint = regexp.MustCompile(`^(?:(?:>=|<) ?\d+(?:\.\d+){0,2}|~> ?\d+\.\d+|(?:(?:~>|=|!=|>|<=) ?)?\d+\.\d+\.\d+)$`)

func plainConstraints(texts []string) (all version.Constraints, _ error) {
	for _, text := range texts {
		for part := range strings.SplitSeq(text, ",") {
			parsed, err := version.NewConstraint(part)
			if err != nil || !plainConstraint.MatchString(strings.TrimSpace(part)) {
				return nil, fmt.Errorf("only the engine can judge the constraint %q", text)
			}
			all = append(all, parsed...)
		}
	}
	return all, nil
}
