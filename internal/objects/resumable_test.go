package objects

import (
	"crypto/md5"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// FuzzContentRange sends a chunk for each line, with the content from where that range starts.
// Whatever the ranges, the upload holds the start of the content, and never less than before.
// One that holds more than its total takes no further request.
func FuzzContentRange(f *testing.F) {
	const content = "0123456789abcdefghij"
	f.Add("bytes 0-4/*\nbytes 3-9/*\nbytes */*\nbytes 10-19/20", uint8(20))
	f.Add("bytes 5-9/20\nbytes 0-9/20\nbytes */5\nbytes 9-3/20\n\nbytes 0-999999999999999999/*", uint8(7))
	f.Add("bytes 0-3/4\n", uint8(9))
	f.Fuzz(func(t *testing.T, headers string, length uint8) {
		d := &draft{path: filepath.Join(t.TempDir(), "draft"), md5: md5.New(), crc: crc32.NewIEEE()}
		must(t, os.WriteFile(d.path, nil, 0o600))
		u := &session{draft: d, total: -1}
		for header := range strings.SplitSeq(headers, "\n") {
			digits, _, _ := strings.Cut(strings.TrimPrefix(header, "bytes "), "-")
			first, _ := strconv.ParseUint(digits, 10, 8)
			body := content[min(int(first), len(content)):]
			r := httptest.NewRequest(http.MethodPut, "/", strings.NewReader(body[:min(int(length), len(body))]))
			r.Header.Set("Content-Range", header)
			size, total := d.size, u.total
			err := u.receive(r)
			held, _ := os.ReadFile(d.path)
			if !strings.HasPrefix(content, string(held)) || int64(len(held)) != d.size || d.size < size {
				t.Fatalf("after %q (%v) it holds %q as %d bytes", header, err, held, d.size)
			}
			if total >= 0 && u.total != total || err == nil && u.total >= 0 && d.size > u.total {
				t.Fatalf("after %q (%v) it holds %d of %d bytes, and the total was %d", header, err, d.size, u.total, total)
			}
		}
	})
}
