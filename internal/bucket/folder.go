package bucket

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// folder keeps objects as files.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) create(_ context.Context, name string, content io.Reader) error {
	return createFile(f.path(name), content)
}

func (f folder) open(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := os.Open(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	return file, err
}

func (f folder) list(_ context.Context, name string) (names []string, err error) {
	entries, err := os.ReadDir(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if !e.IsDir() && !strings.HasPrefix(e.Name(), partial) {
			names = append(names, e.Name())
		}
	}
	return names, err
}

func (f folder) remove(_ context.Context, name string) error { return os.Remove(f.path(name)) }

func (f folder) removeAll(_ context.Context, name string) error { return os.RemoveAll(f.path(name)) }

func (f folder) walk(_ context.Context, name string, each func(string) error) error {
	return fs.WalkDir(os.DirFS(string(f)), cmp.Or(name, "."), func(name string, e fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // it was removed meanwhile
			return nil
		case name == "lost+found": // the file system's own, which only root may read
			return fs.SkipDir
		case err != nil || e.IsDir() || strings.HasPrefix(e.Name(), partial):
			return err
		}
		return each(name)
	})
}

const partial = ".partial-"

// createFile writes a private file, or fails with ErrExists. When it returns nil the file is whole and on disk.
func createFile(path string, content io.Reader) error {
	dir := filepath.Dir(path)
	if err := makeDurableDir(dir); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(dir, partial+"*")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	_, err = io.Copy(tmp, content)
	if err := errors.Join(err, tmp.Sync(), tmp.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces its target.
	if err = os.Link(tmp.Name(), path); errors.Is(err, fs.ErrExist) {
		err = ErrExists
	}
	return cmp.Or(syncDir(dir), err)
}

// makeDurableDir is os.MkdirAll with each new entry flushed to disk.
func makeDurableDir(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	parent := filepath.Dir(dir)
	if err := makeDurableDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
