package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Check validates a request against its OpenAPI schema. The console uses it, so that its forms have the same limits as the API.
func Check[T any](request T) error {
	text, err := json.Marshal(request)
	if err != nil {
		return fmt.Errorf("encode %T: %w", request, err)
	}
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return fmt.Errorf("decode %T: %w", request, err)
	}
	for _, found := range huma.NewModelValidator().Validate(reflect.TypeFor[T](), tree) {
		if detail, ok := errors.AsType[*huma.ErrorDetail](found); ok {
			detail.Location = strings.TrimSuffix("body."+detail.Location, ".") // as it would be in a call
			first := findingOf(detail, asEntered[T])
			return fault.BadField(first.field, first.why)
		}
	}
	return nil
}

// asEntered shows a bound as a form takes it: an amount in yuan, and a rate as a percentage.
func asEntered[T any](field string, bound int64) reason.Reason {
	switch typeAt(reflect.TypeFor[T](), field) {
	case reflect.TypeFor[money.Fen]():
		return reason.Yuan(money.Fen(bound))
	case reflect.TypeFor[money.Rate]():
		return reason.Percent(money.Rate(bound))
	default:
		return reason.Count(bound)
	}
}

// typeAt returns the type of the value at a JSON path such as "tiers[0].rate_bp", or nil.
func typeAt(t reflect.Type, path string) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if path == "" {
		return t
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	step, rest, _ := strings.Cut(path, ".")
	step, _, _ = strings.Cut(step, "[")
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == step {
			return typeAt(f.Type, rest)
		}
	}
	return nil
}
