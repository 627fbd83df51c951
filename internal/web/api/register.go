package api

import (
	"context"
	"fmt"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
)

// register adds an operation. It panics if two fields of the input take the same query parameter:
// huma would document one and fill both, so that one filter silently narrows the other.
func register[In, Out any](to huma.API, operation huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	declared := map[string]bool{}
	for _, name := range queryParameters(reflect.TypeFor[In]()) {
		if declared[name] {
			panic(fmt.Sprintf("%s %s declares the query parameter %q twice", operation.Method, operation.Path, name))
		}
		declared[name] = true
	}
	huma.Register(to, operation, handler)
}

// queryParameters lists an input's parameters. Unlike reflect.VisibleFields, it includes fields that hide one another.
func queryParameters(input reflect.Type) (names []string) {
	for field := range input.Fields() {
		name := field.Tag.Get("query")
		switch {
		case name != "":
			names = append(names, name)
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			names = append(names, queryParameters(field.Type)...)
		}
	}
	return names
}
