// Package harness starts the whole service inside a test, and drives it through its HTTP API.
//
// The packages beside it hold the end-to-end tests, one package for each feature. A test picks one of
// [Each], [EachSandbox], [EachDay] and [EachMode]. They run it on every kind of database, and verify the books afterwards:
//
//	func TestTransferMovesMoney(t *testing.T) {
//		harness.Each(t, func(t *testing.T, s *harness.Service) {
//			from := s.FundedAccount("buyer", 1000)
//			to := s.FundedAccount("seller", 0)
//			s.Transact(ledger.Transfer, from, to, 300)
//			s.RequireBalance(to, 300, 0)
//		})
//	}
//
// A function whose name ends in Request only builds a request, with a new reference, so that the test can change it.
// A method of [Service] or [Market] stops the test if the service does not answer as expected. Amounts are in fen.
//
// Only helpers that several features need belong here. A helper for one feature stays in that feature's package.
// Each package of tests links the whole program, so add a file to an existing package before adding a package.
//
// Under "go test -short", every test that uses this package skips itself: see [SkipIfShort].
package harness
