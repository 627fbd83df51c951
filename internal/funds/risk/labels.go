package risk

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// labels is metadata as expressions see it: a label that was not sent reads as "".
type labels struct{ traits.Mapper }

func labelsOf(metadata ledger.Metadata) labels {
	return labels{types.NewStringStringMap(types.DefaultTypeAdapter, metadata)}
}

// Find implements traits.Mapper.
func (l labels) Find(name ref.Val) (ref.Val, bool) {
	value, found := l.Mapper.Find(name)
	if !found {
		return types.String(""), true
	}
	return value, true
}

// Get implements traits.Indexer.
func (l labels) Get(name ref.Val) ref.Val {
	value, _ := l.Find(name)
	return value
}

// hasLabel rewrites has(metadata.x) as "x" in metadata. CEL's own has() would always be true, because Find finds every label.
var hasLabel = cel.GlobalMacro(operators.Has, 1, func(build cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	if args[0].Kind() != ast.SelectKind {
		return nil, build.NewError(args[0].ID(), hasNeedsLabel.With().String())
	}
	label := args[0].AsSelect()
	return build.NewCall(operators.In, build.NewLiteral(types.String(label.FieldName())), label.Operand()), nil
})
