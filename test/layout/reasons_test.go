package layout_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// call is a call of a selector, such as x.With(…), in the product's source.
type call struct {
	*ast.CallExpr
	place    string
	pkg      string // the name of the package that it is in
	receiver string // "x", or "pkg.x"
	method   string
	assigned string // the package's variable that takes its result, if any
}

var (
	placeholder = regexp.MustCompile(`\{[a-z_]+\}`)
	prose       = regexp.MustCompile(`[A-Za-z]{2,} [a-z]{2,}`)
)

// The compiler cannot count the values of a reason, nor see English that passes as a person's own words.
func TestReasonsAreWordedInBothLanguages(t *testing.T) {
	calls := callsIn(t, "../../internal", "../../cmd")

	values := map[string]int{} // how many each entry takes, by "package.variable"
	codes := map[string]bool{}
	for _, c := range calls {
		if c.receiver != "reason" || c.method != "Define" {
			continue
		}
		code := literal(c.Args[0])
		english := literal(c.Args[1])
		assert.False(t, codes[code], "%s: %s is defined twice", c.place, code)
		codes[code] = true
		assert.NotPanics(t, func() { reason.Define(code, english, literal(c.Args[2])) }, "%s: %s", c.place, code)
		values[c.pkg+"."+c.assigned] = len(slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(english, -1)))))
	}
	require.True(t, codes["input.required"])

	for _, c := range calls {
		switch c.receiver + "." + c.method {
		case "reason.Text":
			assert.NotRegexp(t, prose, literal(c.Args[0]), "%s: English of ours belongs in the catalogue", c.place)
		case "reason.Term", "fault.Missing":
			if word := literal(c.Args[0]); word != "" {
				assert.NotEmpty(t, reason.ChineseTerm(word), "%s: %q has no Chinese", c.place, word)
			}
		}
		entry := c.receiver
		if !strings.Contains(entry, ".") {
			entry = c.pkg + "." + entry
		}
		wanted, defined := values[entry]
		if defined && c.method == "With" && !c.Ellipsis.IsValid() {
			assert.Len(t, c.Args, wanted, "%s: the values of %s", c.place, entry)
		}
	}
}

// literal returns the string literals of an expression, joined.
func literal(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.BinaryExpr:
		return literal(e.X) + literal(e.Y)
	case *ast.CallExpr:
		if nameOf(e.Fun) == "fmt.Sprintf" {
			return literal(e.Args[0])
		}
	}
	return ""
}

func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return nameOf(e.X) + "." + e.Sel.Name
	}
	return "?"
}

func callsIn(t *testing.T, roots ...string) (calls []call) {
	files := token.NewFileSet()
	for _, root := range roots {
		require.NoError(t, filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return nil
			}
			file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			calls = append(calls, callsOf(files, file)...)
			return nil
		}))
	}
	return calls
}

func callsOf(files *token.FileSet, file *ast.File) (calls []call) {
	variables := map[ast.Expr]string{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for i, value := range node.Values {
				variables[value] = node.Names[i].Name
			}
		case *ast.CallExpr:
			if selector, ok := node.Fun.(*ast.SelectorExpr); ok {
				calls = append(calls, call{
					CallExpr: node,
					place:    files.Position(node.Pos()).String(),
					pkg:      file.Name.Name,
					receiver: nameOf(selector.X),
					method:   selector.Sel.Name,
					assigned: variables[node],
				})
			}
		}
	}
	return calls
}
