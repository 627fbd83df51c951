package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func current(t *testing.T) goPackage {
	dbtest.SkipIfShort(t)
	document, err := currentDocument(t.Context())
	require.NoError(t, err)
	p, err := readDocument(document)
	require.NoError(t, err)
	return p
}

func TestClientIsWhatTheDocumentGives(t *testing.T) {
	p := current(t)
	for _, name := range files {
		want, err := render(name, p)
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join("../../../client", name))
		require.NoError(t, err)
		require.Equal(t, string(want), string(got), "run go generate ./client")
	}
}

// declarations lists what a program can use of a package.
func declarations(p goPackage) map[string]bool {
	all := map[string]bool{}
	structs := p.Structs
	for _, m := range p.Methods {
		all[fmt.Sprintf("%s(%s) %s", m.Name, m.Parameters, m.Result)] = true
		if m.Query != nil {
			structs = append(structs, *m.Query)
		}
	}
	for _, s := range structs {
		for _, f := range s.Fields {
			all[s.Name+"."+f.Name+" "+f.Type] = true
		}
		for i := 0; s.Status != nil && i < len(s.Status.Values); i++ {
			all[s.Status.Values[i].Name] = true
		}
	}
	return all
}

// Renaming a schema, or giving a route its first query parameter, breaks no HTTP call, and yet breaks a Go program.
func TestClientKeepsAllThatEachReleaseDeclared(t *testing.T) {
	now := declarations(current(t))
	releases, err := filepath.Glob("../../../test/simulation/testdata/*/openapi.json.gz")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		file, err := os.Open(release)
		require.NoError(t, err)
		defer file.Close()
		unpacked, err := gzip.NewReader(file)
		require.NoError(t, err)
		document, err := io.ReadAll(unpacked)
		require.NoError(t, err)
		then, err := readDocument(document)
		require.NoError(t, err)
		for declaration := range declarations(then) {
			assert.True(t, now[declaration], "%s had %s", release, declaration)
		}
	}
}
