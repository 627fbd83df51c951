package console

import (
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// actorCandidates are those who are in the audit log. Each goes by its whole text, and by its name without "user:" or "key:".
func actorCandidates(v *visit) ([]candidate, error) {
	actors, err := audit.Actors(v.ctx, v.DB)
	if err != nil {
		return nil, fmt.Errorf("list the actors: %w", err)
	}
	all := make([]candidate, len(actors))
	for i, actor := range actors {
		_, name, _ := strings.Cut(actor, ":")
		all[i] = candidate{key: actor, text: actor, aliases: []string{name}}
	}
	return all, nil
}
