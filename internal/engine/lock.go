package engine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// LockFile is the name of the dependency lock file.
const LockFile = ".terraform.lock.hcl"

// A LockedProvider is one entry of a lock file.
type LockedProvider struct {
	Address string   `json:"address"`
	Version string   `json:"version"`
	Hashes  []string `json:"hashes,omitempty"`
}

// ParseLock reads a lock file. An empty one has no providers.
func ParseLock(src []byte) ([]LockedProvider, error) {
	var lock struct {
		Providers []struct {
			Address string   `hcl:"address,label"`
			Version string   `hcl:"version"`
			Hashes  []string `hcl:"hashes,optional"`
			Rest    hcl.Body `hcl:",remain"`
		} `hcl:"provider,block"`
		Rest hcl.Body `hcl:",remain"`
	}
	file, diags := hclsyntax.ParseConfig(src, LockFile, hcl.InitialPos)
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(file.Body, nil, &lock)
	}
	if diags.HasErrors() {
		return nil, fmt.Errorf("%w\nRepair the lock file, or delete it to choose provider versions afresh", diags[0])
	}
	providers := make([]LockedProvider, len(lock.Providers))
	for i, p := range lock.Providers {
		providers[i] = LockedProvider{Address: p.Address, Version: p.Version, Hashes: p.Hashes}
	}
	return providers, nil
}

func locksFrom(lockFile []byte, registry string) bool {
	providers, _ := ParseLock(lockFile) // init reports a broken file
	return slices.ContainsFunc(providers, func(p LockedProvider) bool {
		return strings.HasPrefix(p.Address, registry+"/")
	})
}

// withHashes returns the lock file src with the hashes of the given providers
// replaced.
func withHashes(src []byte, providers []LockedProvider) ([]byte, error) {
	file, diags := hclwrite.ParseConfig(bytes.TrimPrefix(src, []byte("\ufeff")), LockFile, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	for _, p := range providers {
		block := file.Body().FirstMatchingBlock("provider", []string{p.Address})
		if block == nil {
			continue
		}
		// A block on one line can hold only one argument.
		if body := block.Body(); len(body.Attributes()) == 1 {
			if line := body.BuildTokens(nil); !bytes.HasSuffix(line.Bytes(), []byte("\n")) {
				body.Clear()
				body.AppendNewline()
				body.AppendUnstructuredTokens(line)
				body.AppendNewline()
			}
		}
		// One hash a line, as the engines write them.
		newline := &hclwrite.Token{Type: hclsyntax.TokenNewline, Bytes: []byte("\n")}
		tokens := hclwrite.Tokens{{Type: hclsyntax.TokenOBrack, Bytes: []byte("[")}, newline}
		for _, hash := range p.Hashes {
			tokens = append(tokens, hclwrite.TokensForValue(cty.StringVal(hash))...)
			tokens = append(tokens, &hclwrite.Token{Type: hclsyntax.TokenComma, Bytes: []byte(",")}, newline)
		}
		block.Body().SetAttributeRaw("hashes", append(tokens, &hclwrite.Token{Type: hclsyntax.TokenCBrack, Bytes: []byte("]")}))
	}
	return file.Bytes(), nil
}
