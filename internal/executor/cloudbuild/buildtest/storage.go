package buildtest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Bucket is the one that there is. A caller without a token may do anything in it. An
// account may read, list and create below accounts/EMAIL/, as on a managed folder.
const Bucket = "gs://exchange"

// Objects returns the names that hold a text, sorted.
func (c *Cloud) Objects(text string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.objects)), func(name string) bool { return !strings.Contains(name, text) })
}

// Put writes an object whatever was there.
func (c *Cloud) Put(name, content string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[name] = []byte(content)
}

// Empty deletes every object.
func (c *Cloud) Empty() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.objects)
}

// storage is the part of Cloud Storage's JSON API that the bucket package uses.
func (c *Cloud) storage() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(r *http.Request, name string, body []byte) (int, []byte)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				return // the caller is gone
			}
			name := r.PathValue("name") + r.URL.Query().Get("name") + r.URL.Query().Get("prefix")
			account, isBuild := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
			code, answer := http.StatusForbidden, []byte(account+" has no access to "+name)
			c.mu.Lock()
			if !isBuild || !c.faults.BucketRefuses && r.Method != http.MethodDelete && strings.HasPrefix(name, "accounts/"+account+"/") {
				code, answer = serve(r, name, body)
			}
			c.mu.Unlock()
			w.WriteHeader(code)
			_, _ = w.Write(answer)
		})
	}
	route("POST /upload/storage/v1/b/exchange/o", func(_ *http.Request, name string, body []byte) (int, []byte) {
		if _, exists := c.objects[name]; exists {
			return http.StatusPreconditionFailed, nil
		}
		c.objects[name] = body
		return http.StatusOK, []byte("{}")
	})
	object := func(r *http.Request, name string, _ []byte) (int, []byte) {
		content, exists := c.objects[name]
		if !exists {
			return http.StatusNotFound, nil
		}
		if r.Method == http.MethodDelete {
			delete(c.objects, name)
			return http.StatusNoContent, nil
		}
		return http.StatusOK, content
	}
	route("GET /storage/v1/b/exchange/o/{name}", object)
	route("DELETE /storage/v1/b/exchange/o/{name}", object)
	route("GET /storage/v1/b/exchange/o", func(r *http.Request, prefix string, _ []byte) (int, []byte) {
		var items []map[string]string
		for _, name := range slices.Sorted(maps.Keys(c.objects)) {
			if rest, below := strings.CutPrefix(name, prefix); below && (!r.URL.Query().Has("delimiter") || !strings.Contains(rest, "/")) {
				items = append(items, map[string]string{"name": name})
			}
		}
		page, _ := json.Marshal(map[string][]map[string]string{"items": items}) // only strings
		return http.StatusOK, page
	})
	return mux
}
