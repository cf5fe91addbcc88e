package run_test

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/kiso-iac/kiso/internal/run"
)

func FuzzImportStaysText(f *testing.F) {
	f.Add(`module.m["東京"].t.n[ 0 ]`, "projects/p/x")
	f.Add(`t.n["$${a}\n"]`, "\"\n}\nresource \"t\" \"n\" {${file(\"x\")}%{if true}$${")
	f.Add("t.n\n}\nresource", "x")
	f.Add("t.n # }", `\`)
	f.Fuzz(func(t *testing.T, address, id string) {
		text, err := run.Import{Address: address, ID: id}.Block()
		if err != nil || !utf8.ValidString(id) {
			return
		}
		file, faults := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
		if faults.HasErrors() {
			t.Fatalf("%v in:\n%s", faults, text)
		}
		blocks := file.Body.(*hclsyntax.Body).Blocks
		if len(blocks) != 1 || len(blocks[0].Body.Attributes) != 2 || bytes.Count(text, []byte("\n")) != run.ImportLines {
			t.Fatalf("not one import:\n%s", text)
		}
		if got, _ := blocks[0].Body.Attributes["id"].Expr.Value(nil); !got.RawEquals(cty.StringVal(id)) {
			t.Errorf("the ID became %#v in:\n%s", got, text)
		}
	})
}
