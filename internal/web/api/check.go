package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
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
			problem := fieldProblem(detail)
			return fault.BadFieldEnglish(problem.Field, "%s", problem.Detail)
		}
	}
	return nil
}
