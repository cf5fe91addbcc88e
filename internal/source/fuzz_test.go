package source

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzUnzip takes an entry a line: NAME, or NAME>TARGET for a link. It then damages one byte, unless flip is 0.
// Nothing may be written outside the folder, and no link may lead there.
func FuzzUnzip(f *testing.F) {
	f.Add("main.tf\nm/\nm/日本.tf\nm/l>../main.tf\n.git/config", uint(0), byte(0))
	f.Add("a/b>..\nc>a/b/..\nc/x", uint(0), byte(0))
	f.Add("a\\..\\..\\x", uint(0), byte(0))
	f.Add("l>..\nl/x", uint(0), byte(0))
	f.Add("main.tf", uint(40), byte(1))
	f.Fuzz(func(t *testing.T, entries string, at uint, flip byte) {
		var archive bytes.Buffer
		zw := zip.NewWriter(&archive)
		for line := range strings.SplitSeq(entries, "\n") {
			name, target, isLink := strings.Cut(line, ">")
			h := &zip.FileHeader{Name: name}
			if isLink {
				h.SetMode(fs.ModeSymlink)
			}
			if w, err := zw.CreateHeader(h); err == nil {
				_, _ = w.Write([]byte(target)) // a folder takes none
			}
		}
		if zw.Close() != nil {
			return
		}
		data := archive.Bytes()
		data[at%uint(len(data))] ^= flip

		top, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		dir := filepath.Join(top, "source")
		if err := unzip(t.Context(), bytes.NewReader(data), int64(len(data)), dir); err != nil && !hasKind(err, Invalid) && !hasKind(err, TooLarge) {
			t.Errorf("the error does not blame the zip: %v", err)
		}
		_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
			if target, err := filepath.EvalSymlinks(path); err == nil && path != top && !strings.HasPrefix(target+"/", dir+"/") {
				t.Errorf("%s is at %s", path, target)
			}
			return nil
		})
	})
}
