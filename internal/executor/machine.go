package executor

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"strings"

	"github.com/kiso-iac/kiso/internal/bucket"
)

// MachineOf returns the name of the machine whose runs are in dir. It is kept in that
// folder, because whoever has the folder can tell what became of the runs, and nobody else.
func MachineOf(ctx context.Context, dir string) (string, error) {
	const file = "machine"
	host, _ := os.Hostname() // it only helps people to find the machine
	folder := bucket.Folder(dir)
	if err := folder.Ensure(ctx, file, []byte(strings.TrimPrefix(host+"-", "-")+strings.ToLower(rand.Text()[:8]))); err != nil {
		return "", err
	}
	f, err := folder.Open(ctx, file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	name, err := io.ReadAll(f)
	return string(name), err
}
