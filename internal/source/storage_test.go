package source

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiso-iac/kiso/internal/objects"
	"github.com/kiso-iac/kiso/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, err error, kind Kind, text string) {
	t.Helper()
	if !hasKind(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %#v, want kind %d with %q", err, kind, text)
	}
}

// wantTree compares a folder's files. A link reads "-> target", and the name
// of a program ends in "*".
func wantTree(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, dir+"/")
		if target, err := os.Readlink(path); err == nil {
			got[name] = "-> " + target
			return nil
		}
		if info.Mode()&0o100 != 0 {
			name += "*"
		}
		content, err := os.ReadFile(path)
		got[name] = string(content)
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// zipOf packs pairs of name and content, in wantTree's notation.
func zipOf(t *testing.T, pairs ...string) string {
	t.Helper()
	var buf bytes.Buffer
	z := zip.NewWriter(&buf)
	for i := 0; i < len(pairs); i += 2 {
		name, program := strings.CutSuffix(pairs[i], "*")
		content, link := strings.CutPrefix(pairs[i+1], "-> ")
		h := &zip.FileHeader{Name: name}
		if link {
			h.SetMode(fs.ModeSymlink)
		} else if program {
			h.SetMode(0o755 | fs.ModeSetuid)
		}
		w, err := z.CreateHeader(h)
		must(t, err)
		fmt.Fprint(w, content)
	}
	must(t, z.Close())
	return buf.String()
}

// storeOf returns a store whose bucket "bkt", of the project "p", holds pairs of name and content.
func storeOf(t *testing.T, pairs ...string) *objects.Store {
	t.Helper()
	index, err := store.Open(t.Context(), store.Config{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { index.Close() })
	s, err := objects.New(index, t.TempDir())
	must(t, err)
	if len(pairs) > 0 {
		must(t, s.EnsureBucket("bkt", "p"))
	}
	for i := 0; i < len(pairs); i += 2 {
		_, err := s.Put("bkt", pairs[i], strings.NewReader(pairs[i+1]))
		must(t, err)
	}
	return s
}

// fakeGoogle answers the account "reader" from a store on loopback, in pages of two.
func fakeGoogle(t *testing.T, s *objects.Store) func(context.Context, string) (*http.Client, error) {
	t.Helper()
	server := httptest.NewServer(s.Handler(func(r *http.Request, _ string, _ bool) int {
		if r.Header.Get("Authorization") != "reader" || r.Host != "storage.googleapis.com" {
			return http.StatusForbidden
		}
		return 0
	}))
	t.Cleanup(server.Close)
	return func(_ context.Context, account string) (*http.Client, error) {
		return &http.Client{Transport: toFake{server, account}}, nil
	}
}

type toFake struct {
	server  *httptest.Server
	account string
}

func (f toFake) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", f.server.Listener.Addr().String()
	r.URL.RawQuery += "&maxResults=2"
	r.Header.Set("Authorization", f.account)
	return f.server.Client().Transport.RoundTrip(r)
}

func TestStorage(t *testing.T) {
	s := storeOf(t, "app/", "", "app/main.tf", "m", "app/sub/設計 #1.tf", "s", "app/.terraform/big", "x", "app/terraform.tfstate", "x",
		"app2/a.zip", zipOf(t, "z.tf", "z"))
	_, archive, err := s.Read("bkt", "app2/a.zip", 0)
	must(t, err)
	app, zipped := map[string]string{"main.tf": "m", "sub/設計 #1.tf": "s"}, map[string]string{"z.tf": "z"}
	own, google := &Fetcher{Objects: s}, &Fetcher{Objects: storeOf(t), Google: fakeGoogle(t, s)}
	for name, f := range map[string]*Fetcher{"own": own, "google": google} {
		t.Run(name, func(t *testing.T) {
			for url, want := range map[string]map[string]string{
				"gs://bkt/app": app, "gs://bkt/app/": app, "gs://bkt/app2/a.zip": zipped,
				fmt.Sprint("gs://bkt/app2/a.zip#", archive.Generation): zipped,
				"gs://bkt": {"app/main.tf": "m", "app/sub/設計 #1.tf": "s", "app2/a.zip": zipOf(t, "z.tf", "z")},
			} {
				dir := t.TempDir()
				must(t, f.Storage(t.Context(), url, "p", "reader", dir))
				wantTree(t, dir, want)
			}
			for url, kind := range map[string]Kind{
				"gs://bkt/app/main.tf": Invalid, "https://bkt/app": Invalid, "gs://../x": Invalid,
				"gs://bkt/ap": NotFound, "gs://bkt/b.zip": NotFound, "gs://bkt/app2/a.zip#1": NotFound, "gs://absent": NotFound,
			} {
				wantKind(t, f.Storage(t.Context(), url, "p", "reader", t.TempDir()), kind, "")
			}
			wantKind(t, f.Storage(t.Context(), "gs://bkt/app", "q", "stranger", t.TempDir()), Denied, "bucket")
			f.packedLimit = archive.Size - 1
			wantKind(t, f.Storage(t.Context(), "gs://bkt/app2/a.zip", "p", "reader", t.TempDir()), TooLarge, "when packed")
		})
	}
}

func TestObjectNamesStayInside(t *testing.T) {
	f := Fetcher{Objects: storeOf(t, "app/../../x", "x")}
	wantKind(t, f.Storage(t.Context(), "gs://bkt/app", "p", "", t.TempDir()), Invalid, "not a path inside")
}

func TestZip(t *testing.T) {
	archive, dir := zipOf(t, `mod\`, "", `mod\基礎.tf`, "a\r\n", "./run.sh*", "#!", "mod/up", "-> ../run.sh", "self", "-> .", "far", "-> self/mod/../run.sh",
		`.terraform\p`, "x", "mod/.terraform/l", "-> /cache", "terraform.tfstate.backup", "x", ".git/config", "x", ".terraform.lock.hcl", "lock"), t.TempDir()
	must(t, unzip(t.Context(), strings.NewReader(archive), int64(len(archive)), dir))
	wantTree(t, dir, map[string]string{
		"mod/基礎.tf": "a\r\n", "run.sh*": "#!", "mod/up": "-> ../run.sh", "self": "-> .", "far": "-> self/run.sh", ".terraform.lock.hcl": "lock",
	})
}

func TestBadZips(t *testing.T) {
	declaring := func(size uint64) string {
		var buf bytes.Buffer
		z := zip.NewWriter(&buf)
		w, err := z.CreateRaw(&zip.FileHeader{Name: "a", CompressedSize64: 4, UncompressedSize64: size})
		must(t, err)
		fmt.Fprint(w, "four")
		must(t, z.Close())
		return buf.String()
	}
	many := func(count int, name string) string {
		var pairs []string
		for i := range count {
			pairs = append(pairs, fmt.Sprint(i, name), "")
		}
		return zipOf(t, pairs...)
	}
	for _, c := range []struct {
		archive string
		kind    Kind
		text    string
	}{
		{"resource {}", Invalid, "not a readable zip"},
		{strings.Replace(zipOf(t, "a", "content"), "content", "changed", 1), Invalid, "checksum"},
		{declaring(1), Invalid, "not a readable zip"},
		{zipOf(t), Invalid, "no configuration"},
		{zipOf(t, "../x", ""), Invalid, "not a path inside"},
		{zipOf(t, `a\..\..\x`, ""), Invalid, "not a path inside"},
		{zipOf(t, "/x", ""), Invalid, "not a path inside"},
		{zipOf(t, "l", "-> /x"), Invalid, "points outside"},
		{zipOf(t, "a/l", "-> ../../x"), Invalid, "points outside"},
		{zipOf(t, "self", "-> .", "l", "-> self/../.."), Invalid, "points outside"},
		{zipOf(t, "self", "-> .", "self/l", "-> .."), Invalid, "two entries"},
		{zipOf(t, "a", "1", "a", "2"), Invalid, "two entries"},
		{zipOf(t, strings.Repeat("n", 300), ""), Invalid, "too long"},
		{zipOf(t, "\x95\x5c.tf", ""), Invalid, "UTF-8"},
		{declaring(MaxUnpackedBytes + 1), TooLarge, "unpacked"},
		{declaring(1 << 63), TooLarge, "unpacked"},
		{many(MaxFiles/10+1, strings.Repeat("/d", 9)), TooLarge, "files and folders"},
		{many(300, strings.Repeat("n", 60_000)), TooLarge, "files and folders"},
	} {
		parent := t.TempDir()
		wantKind(t, unzip(t.Context(), strings.NewReader(c.archive), int64(len(c.archive)), filepath.Join(parent, "in")), c.kind, c.text)
		must(t, os.RemoveAll(filepath.Join(parent, "in")))
		wantTree(t, parent, map[string]string{})
	}
}
