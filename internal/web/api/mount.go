package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

// Mount adds routes that another package defines. Each needs the scopes that its operation declares for the security scheme "key".
func (s *Server) Mount(register func(huma.API)) {
	group := huma.NewGroup(s.huma)
	group.UseMiddleware(requireDeclaredScopes)
	register(group)
}

func requireDeclaredScopes(call huma.Context, next func(huma.Context)) {
	request := requestOf(call.Context())
	for _, requirement := range call.Operation().Security {
		for _, scope := range requirement["key"] {
			if err := request.key.Require(auth.Scope(scope)); err != nil {
				problemOf(call.Context(), http.StatusForbidden, "", err).write(request)
				return
			}
		}
	}
	next(call)
}
