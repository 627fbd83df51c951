// Package simulation is a test of the whole service.
//
// It makes random calls of every kind while the stand-in channels lose, repeat, reorder and fail
// them. A model, written from the manual and sharing no arithmetic with the service, says what each
// call must answer and what each balance must then be. The model does not foresee when a channel's
// result reaches the service: it learns that from the event feed, checks it against the channel's own
// books, and says what must follow.
//
// The clock stands still between steps and jobs take their records in turn, so a seed repeats exactly.
package simulation
