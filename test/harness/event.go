package harness

import (
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// FeedPage returns one page of the event feed.
func (s *Service) FeedPage(query string) event.Feed {
	s.T.Helper()
	return Get[event.Feed](s, "/v1/events?"+query)
}

// AwaitFeed follows the event feed to its end, and requires that it has exactly n events.
func (s *Service) AwaitFeed(n int, query string) (all []event.Event) {
	s.T.Helper()
	var page event.Feed
	s.Eventually(func() bool {
		page = s.FeedPage(query + "&cursor=" + page.NextCursor)
		all = append(all, page.Items...)
		return len(all) >= n && !page.More
	})
	require.Len(s.T, all, n)
	return all
}
