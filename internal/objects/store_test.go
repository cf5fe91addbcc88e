package objects

import (
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/kiso-iac/kiso/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a store with the bucket "bkt" of the project "p".
func open(t *testing.T) *Store {
	t.Helper()
	return openIn(t, filepath.Join(t.TempDir(), "odd ?#% 名前"))
}

func openIn(t *testing.T, dir string) *Store {
	t.Helper()
	index, err := store.Open(t.Context(), store.Config{Dir: dir})
	must(t, err)
	t.Cleanup(func() { index.Close() })
	s, err := New(index, filepath.Join(dir, "scratch"))
	must(t, err)
	must(t, s.EnsureBucket("bkt", "p"))
	return s
}

func put(t *testing.T, s *Store, name, content string) Object {
	t.Helper()
	o, err := s.Put("bkt", name, strings.NewReader(content))
	must(t, err)
	return o
}

func read(t *testing.T, s *Store, bucket, name string) string {
	t.Helper()
	r, _, err := s.Read(bucket, name, 0)
	must(t, err)
	defer r.Close()
	content, err := io.ReadAll(r)
	must(t, err)
	return string(content)
}

func (s *Store) contents() string { return filepath.Join(s.scratch, "..", "blobs", "files") }

func wantFiles(t *testing.T, dir string, want int) {
	t.Helper()
	if files, err := os.ReadDir(dir); err != nil || len(files) != want {
		t.Errorf("%s holds %d files (%v), want %d", filepath.Base(dir), len(files), err, want)
	}
}

func TestEnsureBucket(t *testing.T) {
	s := open(t)
	for _, c := range []struct {
		name, project string
		want          error
	}{{"bkt", "p", nil}, {"bkt", "q", ErrConflict}, {"../up", "p", ErrInvalid}, {"Upper", "p", ErrInvalid}, {"new", "", ErrInvalid}} {
		if err := s.EnsureBucket(c.name, c.project); !errors.Is(err, c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestGenerationsSurviveReopening(t *testing.T) {
	s := open(t)
	old := put(t, s, "a", "old")
	live := put(t, s, "a", "123456789")
	if _, err := s.Put("bkt", "a", iotest.TimeoutReader(strings.NewReader("half"))); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("broken write: %v", err)
	}
	wantFiles(t, s.scratch, 0)
	wantFiles(t, s.contents(), 1)

	s = openIn(t, filepath.Dir(s.scratch))
	if _, _, err := s.Read("bkt", "a", old.Generation); !errors.Is(err, ErrNotFound) {
		t.Errorf("replaced generation: %v", err)
	}
	r, o, err := s.Read("bkt", "a", live.Generation)
	must(t, err)
	defer r.Close()
	must(t, iotest.TestReader(r, []byte("123456789")))
	// The published check values of both hashes.
	if o.Generation <= old.Generation || o.CRC32C != 0xe3069283 || hex.EncodeToString(o.MD5) != "25f9e794323b453885f5181f1b624d0b" {
		t.Errorf("got %+v", o)
	}
}

func TestNamesAreData(t *testing.T) {
	s := open(t)
	names := []string{"../../x", "/abs", "A", "a", "a/", "a//b", "a/b", `c\d`, strings.Repeat("z", MaxNameBytes), "設計", "\U0010ffff"}
	for _, name := range names {
		put(t, s, name, name)
	}
	listed, err := s.List("bkt", "")
	must(t, err)
	if !slices.EqualFunc(listed, names, func(o Object, name string) bool { return read(t, s, "bkt", o.Name) == name }) {
		t.Errorf("listed %v", listed)
	}
	for _, name := range []string{"", "..", "a\nb", "\xff", strings.Repeat("z", MaxNameBytes+1)} {
		if _, err := s.Put("bkt", name, strings.NewReader("")); !errors.Is(err, ErrInvalid) {
			t.Errorf("%.20q: %v", name, err)
		}
	}
}

func TestReadersSeeWholeObjects(t *testing.T) {
	s := open(t)
	put(t, s, "a", strings.Repeat("a", 1e5))
	var wg sync.WaitGroup
	for _, letter := range []string{"a", "b", "c"} {
		wg.Go(func() {
			for range 10 {
				put(t, s, "a", strings.Repeat(letter, 1e5))
				if got := read(t, s, "bkt", "a"); strings.Count(got, got[:1]) != 1e5 {
					t.Error("read a mixed object")
				}
			}
		})
	}
	wg.Wait()
	wantFiles(t, s.contents(), 1)
}
