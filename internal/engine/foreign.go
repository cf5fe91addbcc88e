package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Foreign describes the providers of a configuration that is somebody else's
// code. Even init can run that code, so nothing in its folder enters the mirror.
type Foreign struct {
	// Allow is asked about each provider's full address, and its error ends the init.
	Allow func(address string) error
	// Constraints are the configuration's, by address.
	Constraints map[string][]string
	// Scratch is the folder for downloads, which the configuration cannot write to.
	Scratch string
}

// InitForeign is Init for such a configuration. With download set, run must
// work in f.Scratch instead of dir.
func (m Mirror) InitForeign(ctx context.Context, kind Kind, dir string, upgrade bool, f Foreign, run InitFunc) error {
	var used []string
	checked := func(ctx context.Context, _ bool, args ...string) error {
		if upgrade {
			args = append(args, "-upgrade")
		}
		if failure := run(ctx, false, args...); failure != nil {
			if err := f.allowAll(unavailable(kind, failure)); err != nil {
				return err
			}
			return failure
		}
		_, locked, err := readLock(dir)
		if err != nil {
			return err
		}
		used = nil
		for _, p := range locked {
			used = append(used, p.Address)
		}
		return f.allowAll(used)
	}
	if m.Fixed {
		return m.initFixed(ctx, kind, false, checked)
	}
	fetch := func(addresses []string) error {
		_, pins, err := readLock(dir)
		if upgrade {
			pins = nil
		}
		if err := errors.Join(err, f.allowAll(addresses)); err != nil {
			return err
		}
		if err := f.request(addresses, pins); err != nil {
			return err
		}
		return m.download(ctx, f.Scratch, nil, false, run)
	}
	if err := m.link(ctx, kind, dir, checked, fetch); err != nil || !upgrade || len(used) == 0 {
		return err
	}
	// Only now is it known which providers to look for newer versions of.
	if err := m.exclusively(ctx, func() error { return fetch(used) }); err != nil {
		return err
	}
	return m.link(ctx, kind, dir, checked, fetch)
}

func (f Foreign) allowAll(addresses []string) error {
	for _, address := range addresses {
		if err := f.Allow(address); err != nil {
			return err
		}
	}
	return nil
}

// request leaves in the scratch folder only a configuration that needs the given providers.
func (f Foreign) request(addresses []string, pins []LockedProvider) error {
	type requirement struct {
		Source  string `json:"source"`
		Version string `json:"version,omitempty"`
	}
	required := map[string]requirement{}
	for i, address := range addresses {
		version := strings.Join(f.Constraints[address], ", ")
		if at := slices.IndexFunc(pins, func(p LockedProvider) bool { return p.Address == address }); at >= 0 {
			version = pins[at].Version
		}
		required[fmt.Sprint("kiso-", i)] = requirement{address, version}
	}
	src, err := json.Marshal(required)
	if err != nil {
		return err
	}
	src = fmt.Appendf(nil, `{"terraform": {"required_providers": %s}}`, src)
	return errors.Join(os.RemoveAll(f.Scratch), os.MkdirAll(f.Scratch, 0o700), os.WriteFile(filepath.Join(f.Scratch, "main.tf.json"), src, 0o600))
}

// Paths returns all that an engine must be able to read to use the mirror.
func (m Mirror) Paths(ctx context.Context, kind Kind) ([]string, error) {
	if !m.Fixed {
		if err := os.MkdirAll(m.packages(), 0o755); err != nil {
			return nil, err
		}
		resolved, err := filepath.EvalSymlinks(m.packages()) // as a Package names it
		return union([]string{m.packages(), resolved}), err
	}
	view, packages, err := m.viewFor(ctx, kind)
	if err != nil {
		return nil, err
	}
	paths := []string{view}
	for _, target := range packages {
		paths = append(paths, target)
		files, _ := os.ReadDir(target) // a zipped package has none
		for _, file := range files {
			link, err := os.Readlink(filepath.Join(target, file.Name()))
			if err != nil || filepath.IsLocal(link) {
				continue
			}
			if !filepath.IsAbs(link) {
				link = filepath.Join(target, link)
			}
			if _, err := os.Stat(link); err == nil {
				paths = append(paths, link)
			}
		}
	}
	return union(paths), nil
}
