package transcode_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/kiso-iac/kiso/internal/api/transcode"
)

var binding = regexp.MustCompile(`^(.*)\{(.*)=(.*)\}(.*)$`)

// FuzzRequest checks that a method acts on the resource in its path, whatever the query and the body say.
func FuzzRequest(f *testing.F) {
	const web = "/v1/projects/p/locations/l/deployments/web"
	f.Add("GET", web, "name=other&$alt=json%3Benum-encoding=int", "")
	f.Add("PATCH", web, "updateMask=labels,serviceAccount&deployment.name=other", `{"name":"other","labels":{"a":"b"}}`)
	f.Add("POST", web+":lock", "", `{"name":"other"}`)
	f.Add("DELETE", web, "force=True&deletePolicy=2", "")
	f.Add("GET", path.Dir(web), "pageSize=x", "")
	f.Add("GET", web+"\xff", "", "")
	f.Add("PUT", "/v1/\xff", "%", "{")
	var (
		method  string
		request protoreflect.Message
	)
	router := &transcode.Router{MaxBody: 1 << 10, Intercept: func(_ context.Context, req any, info *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
		method, request = info.FullMethod, req.(proto.Message).ProtoReflect()
		return req, nil
	}}
	configpb.RegisterConfigServer(router, configpb.UnimplementedConfigServer{})
	f.Fuzz(func(t *testing.T, verb, target, query, body string) {
		r, w := httptest.NewRequest(http.MethodGet, "/", strings.NewReader(body)), httptest.NewRecorder()
		r.Method, r.URL, method = verb, &url.URL{Path: target, RawQuery: query}, ""
		router.ServeHTTP(w, r)
		if !json.Valid(w.Body.Bytes()) || method == "" && w.Code != http.StatusBadRequest && w.Code != http.StatusNotFound {
			t.Fatalf("%d %s", w.Code, w.Body)
		}
		for _, route := range router.Routes {
			if route.Method != method {
				continue
			}
			parts, value := binding.FindStringSubmatch(route.Template), protoreflect.ValueOfMessage(request)
			for name := range strings.SplitSeq(parts[2], ".") {
				value = value.Message().Get(value.Message().Descriptor().Fields().ByName(protoreflect.Name(name)))
			}
			if fits, _ := path.Match(parts[3], value.String()); !fits || route.Verb != verb || parts[1]+value.String()+parts[4] != target {
				t.Errorf("%s %s got %s = %q", route.Verb, route.Template, parts[2], value)
			}
		}
	})
}
