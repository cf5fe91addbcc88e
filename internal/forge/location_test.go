package forge

import (
	"net/url"
	"strings"
	"testing"
)

func TestLocation(t *testing.T) {
	for _, test := range []struct {
		url, want string
		kind      Kind
	}{
		{"https://github.com/acme/infra", "https://github.com/acme/infra", GitHub},
		{" https://me:secret@WWW.GitHub.com/acme/infra.git/\n", "https://github.com/acme/infra", GitHub},
		{"https://github.com/acme/infra/tree/main?tab=readme", "https://github.com/acme/infra", GitHub},
		{"git@github.com:acme/infra.git", "https://github.com/acme/infra", GitHub},
		{"ssh://git@ssh.github.com:443/acme/infra.git", "https://github.com/acme/infra", GitHub},
		{"https://gitlab.com/acme/platform/infra/-/merge_requests/1", "https://gitlab.com/acme/platform/infra", GitLab},
		{"ssh://git@git.example.com:2222/acme/infra.git", "https://git.example.com/acme/infra", ""},
		{"http://[::1]:3000/scm/acme/infra", "http://[::1]:3000/scm/acme/infra", ""},
		{"https://github.com.example.com/acme/infra", "https://github.com.example.com/acme/infra", ""},
		{"https://github.com/acme", "", ""},
		{"me:secret@github.com/acme/infra", "", ""},
		{"file:///srv/acme/infra", "", ""},
		{"../infra", "", ""},
		{"", "", ""},
	} {
		got := ""
		if loc, err := parseLocation(test.url); err == nil {
			got = loc.String()
		}
		if got != test.want || Guess(test.url) != test.kind {
			t.Errorf("%q: got %q on %q", test.url, got, Guess(test.url))
		}
	}
}

func TestGitHubEndpoints(t *testing.T) {
	for url, want := range map[string]string{
		"git@github.com:acme/infra":          "https://api.github.com https://api.github.com https://api.github.com/graphql",
		"https://acme.ghe.com/acme/infra":    "https://api.acme.ghe.com https://api.acme.ghe.com https://api.acme.ghe.com/graphql",
		"https://git.example.com/acme/infra": "https://git.example.com https://git.example.com/api/v3 https://git.example.com/api/graphql",
	} {
		loc, _ := parseLocation(url)
		if origin, rest, graphQL := githubEndpoints(loc); origin+" "+rest+" "+graphQL != want {
			t.Errorf("%s: got %s %s %s", url, origin, rest, graphQL)
		}
	}
}

// A location has no credentials, and is of the forge that its host says.
func FuzzLocation(f *testing.F) {
	for _, raw := range []string{"https://me:secret@github.com/acme/infra.git", "git@gitlab.com:a/b/c", "ssh://git@[::1]:22/a/b", "https://github.com@example.com/a/b", "https://h/a/-/b", "h:a/.git"} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		loc, err := parseLocation(raw)
		if err != nil {
			if err.Error() != errLocation.Error() {
				t.Fatalf("%q may quote a password", err)
			}
			return
		}
		_, owner, name := loc.split()
		u, err := url.Parse(loc.String())
		if err != nil || u.User != nil || !strings.HasPrefix(u.Scheme, "http") || owner == "" || name == "" || loc.kind() != "" && u.Host != string(loc.kind())+".com" {
			t.Fatalf("got %q, %v", loc, err)
		}
	})
}
