package ledger

import "time"

// Settling is how long after midnight we wait before we treat the day before as complete.
// It is far longer than a database transaction may take, or instances' clocks may differ.
const Settling = 10 * time.Minute
