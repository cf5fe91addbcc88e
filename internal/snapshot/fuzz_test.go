package snapshot_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiso-iac/kiso/internal/snapshot"
)

// FuzzUnpack takes an entry a line: NAME, NAME/, or NAME>TARGET for a link, where $ is the folder above.
// What lies beside the folder must stay as it is, and an archive that was cut short must be refused.
func FuzzUnpack(f *testing.F) {
	f.Add("main.tf\nm/\nm/l>../main.tf\nmain.tf", uint8(0))
	f.Add("l>..\nl/kept", uint8(0))
	f.Add("l>$/kept\nl", uint8(0))
	f.Add("a/b>..\na/b/../new/", uint8(0))
	f.Add("$/new", uint8(0))
	f.Add("main.tf", uint8(3))
	f.Fuzz(func(t *testing.T, entries string, cut uint8) {
		top := filepath.Join(t.TempDir(), "a", "b")
		dir, kept := filepath.Join(top, "work"), filepath.Join(top, "kept")
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(kept, []byte("kept"), 0o600)); err != nil {
			t.Fatal(err)
		}
		var archive bytes.Buffer
		zw, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
		tw := tar.NewWriter(zw)
		for line := range strings.SplitSeq(entries, "\n") {
			name, target, isLink := strings.Cut(line, ">")
			if filepath.IsAbs(name) || filepath.IsAbs(target) || strings.Count(entries, "..") > 2 {
				return // if Unpack were wrong, these could leave the test's own folder
			}
			h := &tar.Header{Name: strings.ReplaceAll(name, "$", top), Linkname: strings.ReplaceAll(target, "$", top), Mode: 0o755}
			if isLink {
				h.Typeflag = tar.TypeSymlink
			}
			if tw.WriteHeader(h) != nil {
				return
			}
		}
		if err := errors.Join(tw.Close(), zw.Close()); err != nil {
			t.Fatal(err)
		}
		archive.Truncate(archive.Len() - int(cut))
		if err := snapshot.Unpack(&archive, dir); err == nil && cut > 0 {
			t.Error("it took an archive that was cut short")
		}
		beside, _ := os.ReadDir(top)
		if text, _ := os.ReadFile(kept); len(beside) != 2 || string(text) != "kept" {
			t.Errorf("beside the folder are %v, and kept holds %q", beside, text)
		}
	})
}
