package metrics

import (
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

var networks = values(network.Names...)

// counted is a query for how often rebates have had an outcome, by a column.
func counted(label string, outcomes ...rebate.Outcome) string {
	return fmt.Sprintf(`SELECT %[1]s AS label, CAST(SUM(total) AS bigint) AS value FROM rebate_counts WHERE outcome IN ('%[2]s') GROUP BY %[1]s`,
		label, strings.Join(values(outcomes...), "', '"))
}

var updateOutcomes = []rebate.Outcome{rebate.Created, rebate.Updated, rebate.Duplicate, rebate.Stale, rebate.Compared}

// rebates are the part of Books that is about affiliate networks.
var rebates = []Figure{
	{
		Name: "zhangfang_rebate_updates_total", Help: "Rows and claims from affiliate networks, by what became of them.",
		Label: "outcome", Values: values(updateOutcomes...), Query: counted("outcome", updateOutcomes...),
	},
	{
		Name: "zhangfang_rebate_duplicates_total", Help: "Rows and claims that said what was known already. Polls and audits repeat on purpose.",
		Label: "source", Values: values(rebate.Push, rebate.Poll, rebate.Import, rebate.Audit), Query: counted("source", rebate.Duplicate),
	},
	{
		Name: "zhangfang_rebate_orders_missing_total", Help: "Rows and claims that an audit found absent or out of date.",
		Label: "network", Values: networks, Query: counted("network", rebate.Missing),
	},
	{
		Name: "zhangfang_rebate_compensation_attempts_total", Help: "Tries to book what was missing, and retries of failed rebates.",
		Label: "network", Values: networks, Query: counted("network", rebate.Attempted),
	},
	{
		Name: "zhangfang_rebate_compensation_successes_total", Help: "Compensation attempts that left no rebate failed.",
		Label: "network", Values: networks, Query: counted("network", rebate.Compensated),
	},
	{
		Name:   "zhangfang_rebates_failed",
		Help:   "Rebates that could not be booked, and are being retried.",
		Label:  "type",
		Values: values(rebate.Estimated, rebate.Settled),
		Query:  `SELECT type AS label, COUNT(*) AS value FROM rebates WHERE status = 'failed' GROUP BY type`,
	},
	{
		Name:   "zhangfang_rebate_orders_unattributed",
		Help:   "Sub-orders that are not void and have no promoter.",
		Label:  "network",
		Values: networks,
		Query:  `SELECT network AS label, COUNT(*) AS value FROM sub_orders WHERE promoter = '' AND state <> 'void' GROUP BY network`,
	},
	{
		Name:   "zhangfang_rebate_poll_lag_seconds",
		Help:   "How far the polling of a network is behind, or 0 if it was never polled.",
		Label:  "network",
		Values: networks,
		Query:  `SELECT network AS label, MIN($1 - polled_to) / 1000000 AS value FROM network_cursors WHERE network IN ('` + strings.Join(networks, "', '") + `') GROUP BY network`,
	},
}
