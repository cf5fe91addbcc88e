package objects

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

const uploads = "/upload/storage/v1/b/bkt/o?uploadType="

func allowAll(*http.Request, string, bool) int { return 0 }

// call sends "METHOD URL" with headers in pairs, and checks the status and
// that a failure comes in Google's envelope.
func call(t *testing.T, h http.Handler, want int, request, body string, headers ...string) *httptest.ResponseRecorder {
	t.Helper()
	method, url, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, url, strings.NewReader(body)), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	h.ServeHTTP(w, r)
	if w.Code != want {
		t.Fatalf("%s: %d %s, want %d", request, w.Code, w.Body, want)
	}
	var envelope struct{ Error struct{ Code int } }
	if want >= 400 && want != 499 && (json.Unmarshal(w.Body.Bytes(), &envelope) != nil || envelope.Error.Code != want) {
		t.Errorf("%s: no envelope in %s", request, w.Body)
	}
	return w
}

func TestEveryRouteAsks(t *testing.T) {
	s := open(t)
	var asked []string
	h := s.Handler(func(_ *http.Request, project string, write bool) int {
		asked = append(asked, fmt.Sprint(project, write))
		return http.StatusUnauthorized
	})
	for _, request := range []string{
		"GET /storage/v1/b?project=p", "POST /storage/v1/b?project=p", "GET /storage/v1/b/bkt?project=q", "DELETE /storage/v1/b/bkt",
		"PATCH /storage/v1/b/bkt", "GET /storage/v1/b/bkt/o", "GET /storage/v1/b/bkt/o/a", "HEAD /storage/v1/b/bkt/o/a?alt=media",
		"DELETE /storage/v1/b/bkt/o/a", "POST /storage/v1/b/bkt/o/a/compose", "GET /storage/v1/b/bkt/managedFolders",
		"GET /storage/v1/b/bkt/storageLayout", "GET /download/storage/v1/b/bkt/o/a", "POST " + uploads + "media&name=a",
		"PUT /resumable" + uploads + "resumable&upload_id=x", "DELETE " + uploads + "resumable&upload_id=x",
	} {
		asked = nil
		call(t, h, 401, request, "")
		if strings.Contains(request, "/bkt") {
			call(t, h, 404, strings.Replace(request, "/bkt", "/absent", 1), "")
		}
		write := !strings.HasPrefix(request, "GET") && !strings.HasPrefix(request, "HEAD")
		if !slices.Equal(asked, []string{fmt.Sprint("p", write)}) {
			t.Errorf("%s asked %v", request, asked)
		}
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	s := open(t)
	h := s.Handler(allowAll)
	put(t, s, "a", "kept")
	parts := func(metadata, end string) string { return "--=b=\n\n" + metadata + "\n--=b=\n\nnew" + end }
	related := []string{"Content-Type", "multipart/related; boundary='=b='"}
	const end = "\n--=b=--\n"
	call(t, h, 400, "POST "+uploads+"multipart", parts(`{"name":"a"}`, ""), related...)
	call(t, h, 400, "POST "+uploads+"multipart", parts(`{"name":"a","md5Hash":"AAAA"}`, end), related...)
	call(t, h, 400, "POST "+uploads+"multipart", parts(`{"name":"a","contentEncoding":"gzip"}`, end), related...)
	call(t, h, 400, "POST "+uploads+"multipart", parts(`{}`, end), related...)
	call(t, h, 400, "POST "+uploads+"media&name=a", "new", "X-Goog-Hash", "crc32c=AAAAAA==")
	call(t, h, 412, "POST "+uploads+"media&name=a&ifGenerationMatch=0", "new")
	call(t, h, 413, "POST "+uploads+"resumable&name=a", "", "X-Upload-Content-Length", fmt.Sprint(MaxObjectBytes+1))
	call(t, h, 413, "POST "+uploads+"resumable&name=a", strings.Repeat(" ", MaxMetadataBytes+1))
	call(t, h, 412, "DELETE /storage/v1/b/bkt/o/a?ifGenerationMatch=1", "")
	call(t, h, 404, "DELETE /storage/v1/b/bkt/o/a?generation=1", "")
	call(t, h, 409, "DELETE /storage/v1/b/bkt", "")
	call(t, h, 409, "POST /storage/v1/b?project=q", `{"name":"bkt"}`)
	call(t, h, 400, "GET /storage/v1/b", "")
	call(t, h, 400, "GET /storage/v1/b/bkt/o?matchGlob=*", "")
	if got := read(t, s, "bkt", "a"); got != "kept" {
		t.Errorf("the object holds %q", got)
	}
	wantFiles(t, s.contents(), 1)
	wantFiles(t, s.scratch, 0)
	call(t, h, 200, "POST "+uploads+"multipart", parts(`{"name":"a"}`, end), related...)
}

func TestListBucketsOfOneProject(t *testing.T) {
	s := open(t)
	must(t, s.EnsureBucket("bkt-of-q", "q"))
	must(t, s.EnsureBucket("other", "p"))
	var list listJSON[resourceJSON]
	must(t, json.Unmarshal(call(t, s.Handler(allowAll), 200, "GET /storage/v1/b?project=p&prefix=bk", "").Body.Bytes(), &list))
	if len(list.Items) != 1 || list.Items[0].ID != "bkt" {
		t.Errorf("listed %+v", list.Items)
	}
}

func TestMediaLink(t *testing.T) {
	h := open(t).Handler(allowAll)
	var o objectJSON
	must(t, json.Unmarshal(call(t, h, 200, "POST "+uploads+"media&name=..%2F%2Fa%3F%23", "0123456789", "Content-Type", "text/html").Body.Bytes(), &o))
	w := call(t, h, 206, "GET "+o.MediaLink, "", "Range", "bytes=2-4")
	if w.Body.String() != "234" || w.Header().Get("Content-Security-Policy") != "sandbox" {
		t.Errorf("got %q with %v", w.Body, w.Header())
	}
}

func TestPaging(t *testing.T) {
	s := open(t)
	for _, name := range []string{"c", "d/a", "d/a/1", "d/a/2", "d/a0", "d/b/1", "d/c", "e"} {
		put(t, s, name, "")
	}
	for delimiter, want := range map[string]string{"": "d/a d/a/1 d/a/2 d/a0 d/b/1 d/c", "/": "d/a d/a/ d/a0 d/b/ d/c"} {
		var got []string
		for token, more := "", true; more; more = token != "" {
			var list listJSON[objectJSON]
			w := call(t, s.Handler(allowAll), 200, "GET /storage/v1/b/bkt/o?prefix=d/&maxResults=2&delimiter="+delimiter+"&pageToken="+token, "")
			must(t, json.Unmarshal(w.Body.Bytes(), &list))
			if len(list.Items)+len(list.Prefixes) > 2 {
				t.Errorf("long page: %s", w.Body)
			}
			for _, o := range list.Items {
				got = append(got, o.Name)
			}
			got, token = append(got, list.Prefixes...), list.NextPageToken
		}
		if strings.Join(got, " ") != want {
			t.Errorf("delimiter %q: %v", delimiter, got)
		}
	}
}

func start(t *testing.T, h http.Handler) string {
	t.Helper()
	return call(t, h, 200, "POST "+uploads+"resumable", `{"name":"a"}`).Header().Get("Location")
}

func TestResumableUpload(t *testing.T) {
	s := open(t)
	h := s.Handler(allowAll)
	session := "PUT " + start(t, h)
	for _, step := range []struct {
		contentRange, body string
		status             int
		received           string
	}{
		{"bytes */*", "", 308, ""},
		{"bytes 0-3/*", "0123", 308, "bytes=0-3"},
		{"bytes 6-7/*", "67", 400, ""},
		{"bytes */2", "", 400, ""},
		{"lines 1-2", "", 400, ""},
		{"bytes 2-9/10", "2345", 308, "bytes=0-5"}, // overlaps, and breaks off
		{"bytes */10", "", 308, "bytes=0-5"},
		{"bytes 6-9/10", "6789", 200, ""},
		{"bytes 6-9/10", "6789", 200, ""}, // the answer was lost
	} {
		if got := call(t, h, step.status, session, step.body, "Content-Range", step.contentRange).Header().Get("Range"); got != step.received {
			t.Errorf("%+v: Range is %q", step, got)
		}
	}
	if got := read(t, s, "bkt", "a"); got != "0123456789" {
		t.Errorf("the object holds %q", got)
	}
	call(t, h, 200, "PUT "+start(t, h), "whole")
	call(t, h, 413, "PUT "+start(t, h), "x", "Content-Range", fmt.Sprint("bytes 0-0/", MaxObjectBytes+1))
	if got := read(t, s, "bkt", "a"); got != "whole" {
		t.Errorf("the object holds %q", got)
	}
	wantFiles(t, s.scratch, 0)
}

func TestSessionsAreLimitedAndStayInTheirBucket(t *testing.T) {
	s := open(t)
	h := s.Handler(allowAll)
	var last string
	for range MaxSessions {
		last = start(t, h)
	}
	call(t, h, 429, "POST "+uploads+"resumable&name=a", "")
	call(t, h, 499, "DELETE "+last, "")
	call(t, h, 404, "PUT "+last, "x")
	last = start(t, h)
	wantFiles(t, s.scratch, MaxSessions)

	call(t, h, 204, "DELETE /storage/v1/b/bkt", "")
	must(t, s.EnsureBucket("bkt", "q"))
	call(t, h, 404, "PUT "+last, "x")
	start(t, h)
}

func TestCompose(t *testing.T) {
	s := open(t)
	h := s.Handler(allowAll)
	first := put(t, s, "1", "one ")
	put(t, s, "2", "two")
	const request = "POST /storage/v1/b/bkt/o/d%2Fall/compose"
	call(t, h, 400, request, `{}`)
	call(t, h, 404, request, `{"sourceObjects":[{"name":"1","generation":"1"}]}`)
	call(t, h, 200, request, fmt.Sprintf(`{"sourceObjects":[{"name":"1","generation":"%d"},{"name":"2"}]}`, first.Generation))
	if got := read(t, s, "bkt", "d/all"); got != "one two" {
		t.Errorf("the object holds %q", got)
	}
	call(t, h, 200, request, `{"sourceObjects":[{"name":"d/all"},{"name":"1"},{"name":"2"}],"deleteSourceObjects":true}`)
	if got := read(t, s, "bkt", "d/all"); got != "one twoone two" {
		t.Errorf("the object holds %q", got)
	}
	wantFiles(t, s.contents(), 1)
}
