package split

// ReleaseInDoubt reports whether the last release that was booked may have failed at the channel, or may yet.
// After the deadline that does not matter, because the channel has released the money by itself.
func (f Funds) ReleaseInDoubt() bool {
	inDoubt := false
	for _, o := range f.ShareOrders {
		if o.Kind == Release && o.Status == Succeeded {
			inDoubt = o.Reason.Is(Unconfirmed)
		}
	}
	return inDoubt && !f.pastDeadline()
}
