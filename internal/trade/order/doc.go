// Package order runs group-buy campaigns (团购) and their orders, and pays each party its part.
//
// The money rules are pure functions in package [split]. This package locks and loads an order,
// asks split what must happen, saves the result, and talks to the channel.
//
// # The life of an order
//
//  1. [Service.Place] fixes its prices, and records a pending [Commission] for each earner.
//  2. [Service.PayFromWallet] or [Service.Paid] books the buyer's money, and the commissions are frozen.
//  3. [Service.Complete] starts the freeze, and [Service.Unfreeze] ends it some days later.
//  4. [Service.Settle] puts each leader's commissions on a [Settlement].
//  5. [Service.QueuePayouts] queues their orders, and [Service.ServePayouts] pays them: into wallets, or by [ShareOrder] at the channel.
//
// At any time after the payment, [Service.Refund] takes money back from every party.
//
// # Files
//
//	campaign*    campaigns, their stock, helpers' terms, and ways to pay
//	order*       placing, paying, ending, disputing and importing an order
//	earner       the list of leaders who earn on an order
//	commission*  commissions, their rule and freeze, adjustments, payouts made outside, earnings
//	settlement*  making, checking and following settlements
//	funds*       one order's money under its lock: loading, posting, debts, saving
//	payout*      the payout job, its queue and lanes, and the plan of what to do next for one order
//	share*       share orders: saving, sending, booking and cancelling them, and their receivers
//	subsidy*     the platform's money at the channel: sending it, and taking it back
//	refund*      refunds of orders, and taking commissions back
//	cancellation*  cancelling a campaign or a group: listing its orders, their turns, its progress
//	invariants   what must always be true of all these tables
//
// # Locks
//
// An order's row in the table payouts is its lock. Whatever changes an order's money takes it
// first, usually through withFunds, and locks in this sequence: the payout, its commissions,
// debts, settlements, accounts.
// No call to a channel is made inside a database transaction.
//
// # Words
//
// The API and the tables say "sheet" for a settlement and "instruction" for a share order.
// A commission is a line of its settlement, which is why it has a [LineStatus].
package order
