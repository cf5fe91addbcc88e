package forge

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// location is a repository's place on the web, without credentials.
type location struct {
	scheme, host string
	path         []string // at least two segments; may start with the forge's own sub-path
}

// Guess returns the forge of a repository on github.com or gitlab.com, and ""
// for any other.
func Guess(repositoryURL string) Kind {
	loc, err := parseLocation(repositoryURL)
	if err != nil {
		return ""
	}
	return loc.kind()
}

// errLocation does not quote the URL, which may hold a password.
var errLocation = errors.New("the repository's URL must look like https://HOST/OWNER/NAME or git@HOST:OWNER/NAME.git")

func parseLocation(raw string) (location, error) {
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") { // Git's short form, [USER@]HOST:PATH
		host, path, ok := strings.Cut(raw, ":")
		if !ok || strings.Contains(host, "/") || strings.Contains(path, "@") {
			return location{}, errLocation
		}
		raw = "ssh://" + host + "/" + path
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" {
		return location{}, errLocation
	}
	loc := location{scheme: u.Scheme, host: strings.ToLower(u.Host)}
	switch u.Scheme {
	case "http", "https":
	case "ssh", "git": // their port is not the web server's
		loc.scheme, loc.host = "https", strings.TrimSuffix(loc.host, ":"+u.Port())
	default:
		return location{}, errLocation
	}

	loc.path = strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	if i := slices.Index(loc.path, "-"); i >= 0 { // a page of a GitLab project
		loc.path = loc.path[:i]
	}
	if len(loc.path) < 2 {
		return location{}, errLocation
	}
	switch strings.TrimSuffix(loc.host, ":443") {
	case "github.com", "www.github.com", "ssh.github.com":
		loc = location{"https", "github.com", loc.path[:2]}
	case "gitlab.com", "www.gitlab.com", "altssh.gitlab.com":
		loc = location{"https", "gitlab.com", loc.path}
	}
	last := &loc.path[len(loc.path)-1]
	if *last = strings.TrimSuffix(*last, ".git"); *last == "" {
		return location{}, errLocation
	}
	return loc, nil
}

func (l location) kind() Kind {
	switch l.host {
	case "github.com":
		return GitHub
	case "gitlab.com":
		return GitLab
	}
	return ""
}

// prefix returns the URL of the first n segments, with no final slash.
func (l location) prefix(n int) string {
	u := url.URL{Scheme: l.scheme, Host: l.host, Path: strings.Join(l.path[:n], "/")}
	return u.String()
}

// split suits the forges whose repositories are always at ROOT/OWNER/NAME.
func (l location) split() (root, owner, name string) {
	n := len(l.path) - 2
	return l.prefix(n), l.path[n], l.path[n+1]
}

func (l location) String() string { return l.prefix(len(l.path)) }
