package ledger

import "time"

// DayEndDelay is how long after midnight we wait before we treat the day before as complete.
// It is far longer than a database transaction may take, or instances' clocks may differ.
const DayEndDelay = 10 * time.Minute
