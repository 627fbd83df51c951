package api

import (
	"encoding/json"
	"errors"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Check holds a request that did not come over the API to the limits that its schema states.
func Check[T any](request T) error {
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return err
	}
	for _, found := range huma.NewModelValidator().Validate(reflect.TypeFor[T](), tree) {
		if detail, ok := errors.AsType[*huma.ErrorDetail](found); ok {
			problem := fieldProblem(detail)
			return fault.BadField(problem.Field, "%s", problem.Detail)
		}
	}
	return nil
}
