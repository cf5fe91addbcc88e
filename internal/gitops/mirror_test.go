package gitops

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestAPrivateRepositoryAsksForAToken(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull) // no credential helper
	t.Setenv("GIT_CONFIG_SYSTEM", os.DevNull)
	t.Setenv("GIT_ASKPASS", "")
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer host.Close()

	_, err := (&Mirror{URL: host.URL + "/acme/infra", Dir: t.TempDir()}).fetch(t.Context())
	if err == nil || !strings.Contains(err.Error(), "KISO_FORGE_TOKEN") {
		t.Errorf("got %v, want the next step named", err)
	}
}
