// Package forgetest runs a real Gitea for tests, and acts on it as its users.
// Every helper fails the test that it is given.
package forgetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/kiso-iac/kiso/internal/testtool"
)

// Gitea is a server on loopback that reaches nothing else.
type Gitea struct {
	URL string
	dir string
}

// User is an account. Its token has every scope.
type User struct {
	Name, Token string
	API         *gitea.Client // for what the helpers lack
}

// PageSize is the most items in a page, so that a few are enough to need paging.
const PageSize = 3

const password = "only-for-tests"

const config = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
LOCAL_ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[repository]
DEFAULT_BRANCH = main
[api]
MAX_RESPONSE_ITEMS = %[2]d
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
; A channel queue notes an item as waiting only after it has sent it. If a
; worker takes it first, the note stays for good, and so does that pull request's
; "checking" status. The default queue is slower, but does both under one lock.
[queue.pr_patch_checker]
TYPE = level
[indexer]
ISSUE_INDEXER_TYPE = db
[i18n]
LANGS = en-US
NAMES = English
[picture]
DISABLE_GRAVATAR = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[log]
LEVEL = Warn
`

// StartGitea starts an empty server that ends with the test.
func StartGitea(tb testing.TB) *Gitea {
	tb.Helper()
	program, dir := testtool.Gitea(tb), tb.TempDir()

	// Handing Gitea the socket would be safer than naming a free port, but it
	// takes that for a restart and ends its parent.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	listener.Close()
	g := &Gitea{URL: "http://" + listener.Addr().String(), dir: dir}
	ini := filepath.Join(dir, "app.ini")
	check(tb, os.WriteFile(ini, fmt.Appendf(nil, config, listener.Addr().(*net.TCPAddr).Port, PageSize), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	check(tb, err)
	defer log.Close()

	// A test that times out runs no cleanup, but its end closes this pipe, and
	// the shell then ends the server's process group.
	lifeline, held, err := os.Pipe()
	check(tb, err)
	defer lifeline.Close()
	tb.Cleanup(func() { held.Close() })
	cmd := exec.Command("sh", "-c", `(read -r _ <&3; kill -KILL 0) & exec "$@"`, "sh", program, "web", "--config", ini, "--work-path", dir)
	cmd.ExtraFiles = []*os.File{lifeline}
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=gitea", "GOGC=400"}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(tb, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	tb.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		<-ended
		if text, err := os.ReadFile(log.Name()); err == nil && tb.Failed() {
			tb.Logf("Gitea's log:\n%s", text)
		}
	})

	await(tb, "Gitea listens", func() bool {
		select {
		case <-ended:
			tb.Fatalf("Gitea ended: %s", cmd.ProcessState)
		default:
		}
		conn, err := net.Dial("tcp", listener.Addr().String())
		return err == nil && conn.Close() == nil
	})
	g.signUp(tb, "site-admin") // the first account gets every right, so no test should be it
	return g
}

// User creates an account with no rights.
func (g *Gitea) User(tb testing.TB, name string) *User {
	tb.Helper()
	g.signUp(tb, name)
	u := &User{Name: name}
	u.Token = g.Token(tb, u, gitea.AccessTokenScopeAll)
	u.API = g.client(tb, gitea.SetToken(u.Token))
	return u
}

// Token creates another token for u, with only those scopes.
func (g *Gitea) Token(tb testing.TB, u *User, scopes ...gitea.AccessTokenScope) string {
	tb.Helper()
	token, _, err := g.client(tb, gitea.SetBasicAuth(u.Name, password)).CreateAccessToken(gitea.CreateAccessTokenOption{Name: rand.Text(), Scopes: scopes})
	check(tb, err)
	return token.Token
}

// signUp uses the web form, which is far cheaper than starting `gitea admin`.
func (g *Gitea) signUp(tb testing.TB, name string) {
	tb.Helper()
	web := http.Client{
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := web.PostForm(g.URL+"/user/sign_up", url.Values{
		"user_name": {name}, "email": {name + "@example.com"}, "password": {password}, "retype": {password},
	})
	check(tb, err)
	resp.Body.Close()
	if resp.StatusCode != http.StatusSeeOther {
		tb.Fatalf("Gitea refused the user %q (%s); is the name taken or reserved?", name, resp.Status)
	}
}

func (g *Gitea) client(tb testing.TB, auth gitea.ClientOption) *gitea.Client {
	tb.Helper()
	c, err := gitea.NewClient(g.URL, auth, gitea.SetGiteaVersion(""))
	check(tb, err)
	return c
}

// await polls until done, for what Gitea does in the background.
func await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 3*time.Minute)
	defer cancel()
	// Each look at a pull request can queue its conflict check again, so they get rarer.
	for wait := 100 * time.Millisecond; !done(); wait = min(wait*3/2, 2*time.Second) {
		select {
		case <-ctx.Done():
			tb.Fatalf("gave up waiting until %s", what)
		case <-time.After(wait):
		}
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
