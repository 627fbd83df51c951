package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// automaticActors are the service's own. Any other has a prefix, as user:finance does.
var automaticActors = map[string]words{
	"system":    {"system", "系统"},
	"timetable": {"timetable", "定时运行"},
}

// actor shows who did something.
func actor(who string) cell {
	kind, name, _ := strings.Cut(who, ":")
	switch kind {
	case "job":
		return translated(who, "定时任务 · "+cmp.Or(jobName(name).zh, name))
	case "channel":
		return translated(who, "渠道 · "+name)
	default:
		return cell{text: cmp.Or(automaticActors[who], plain(who))}
	}
}

// actorCandidates are those who are in the audit log. Each goes by its whole text, and by its name without "user:" or "key:".
func actorCandidates(v *visit) ([]candidate, error) {
	actors, err := audit.Actors(v.ctx, v.DB)
	if err != nil {
		return nil, fmt.Errorf("list the actors: %w", err)
	}
	all := make([]candidate, len(actors))
	for i, who := range actors {
		_, name, _ := strings.Cut(who, ":")
		all[i] = candidate{key: who, text: who, aliases: []string{name, actor(who).text.zh}}
	}
	return all, nil
}
