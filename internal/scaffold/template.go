package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/blueprints"
	"github.com/kiso-iac/kiso/examples"
)

// serverTemplate deploys Kiso itself. It is no example, because the sandbox cannot apply it.
const serverTemplate = "server"

const (
	afterExample = "rehearse it with `kiso apply --sandbox`. For a real run, set\nGOOGLE_PROJECT, and enable the compute, container, dns, iam and cloudresourcemanager APIs there."
	afterServer  = "follow README.md. The sandbox can plan this stack, but not apply it."
)

// Templates returns the names of the examples, and the server's.
func Templates() (names []string) {
	entries, _ := examples.Templates.ReadDir(".") // the root of an embedded tree is always there
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return append(names, serverTemplate)
}

// InitTemplate writes a template with its own copy of the modules that it calls, and says what to do next.
func InitTemplate(dir, name string) (_ Written, steps string, _ error) {
	if !slices.Contains(Templates(), name) {
		return Written{}, "", fmt.Errorf("there is no template %q; choose one of %s", name, strings.Join(Templates(), ", "))
	}
	from, steps := fs.FS(examples.Templates), afterExample
	if name == serverTemplate {
		from, steps = blueprints.Files, afterServer
	}
	f := files{}
	err := f.addTree(from, name, "", func(name string, content []byte) (string, []byte, error) {
		return name, bytes.ReplaceAll(content, []byte(`"../../blueprints/modules/`), []byte(`"./modules/`)), nil
	})
	if err := errors.Join(err, f.addModulesFor(f["main.tf"]), f.addGitIgnore()); err != nil {
		return Written{}, "", err
	}
	written, err := f.create(dir)
	return written, steps, err
}
