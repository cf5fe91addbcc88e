package testtool

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
)

// Postgres is a real PostgreSQL server on loopback.
type Postgres struct {
	bin, dir string
	port     int
}

// NewPostgres returns a server that lasts as long as the test.
func NewPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	p, err := StartPostgres(filepath.Dir(program(tb, "postgresql", "initdb")), tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = p.Crash() }) // the test may have left it down
	return p
}

// StartPostgres makes a server in dir with the programs in bin.
func StartPostgres(bin, dir string) (*Postgres, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Postgres{bin, dir, l.Addr().(*net.TCPAddr).Port}
	// A locale that does not sort by bytes, as on Cloud SQL.
	err = errors.Join(l.Close(), p.run("initdb", "--username=kiso", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"))
	if err != nil {
		return nil, err
	}
	return p, p.Start()
}

func (p *Postgres) run(program string, args ...string) error {
	args = append([]string{filepath.Join(p.bin, program), "-D", filepath.Join(p.dir, "data")}, args...)
	if os.Getuid() == 0 { // which PostgreSQL refuses to run as
		bwrap := filepath.Join(Root(), ".tools", "bubblewrap", "bin", "bwrap")
		args = append([]string{bwrap, "--dev-bind", "/", "/", "--unshare-user", "--uid", "65534", "--"}, args...)
	}
	if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(p.dir, "log")) // there may be none yet
		return fmt.Errorf("%s: %w\n%s%s", program, err, out, log)
	}
	return nil
}

// Start starts the server again after Crash.
func (p *Postgres) Start() error {
	options := fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200", p.port)
	return p.run("pg_ctl", "start", "--wait", "--timeout=300", "-l", filepath.Join(p.dir, "log"), "-o", options)
}

// Crash stops the server with no checkpoint and no goodbye.
func (p *Postgres) Crash() error { return p.run("pg_ctl", "stop", "--wait", "--mode=immediate") }

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://kiso@127.0.0.1:%d/%s?sslmode=disable", p.port, database)
}

// NewDatabase returns the URL of an empty database.
func (p *Postgres) NewDatabase() (string, error) {
	db, err := sql.Open("pgx", p.url("postgres"))
	if err != nil {
		return "", err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	name := "kiso_" + strings.ToLower(rand.Text()[:8])
	_, err = db.ExecContext(ctx, "CREATE DATABASE "+name)
	return p.url(name), err
}
