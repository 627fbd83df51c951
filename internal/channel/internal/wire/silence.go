package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"syscall"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// NoAnswer reports a step of a call, such as "call Alipay", that brought no whole reply.
// The log gets the step and the network's own text, and people get the kind of trouble.
func NoAnswer(step string, err error) error { return silence{step: step, err: err} }

type silence struct {
	step string
	err  error
}

func (s silence) Error() string { return s.step + ": " + s.err.Error() }

func (s silence) Unwrap() error { return s.err }

// Why implements [reason.Explained].
func (s silence) Why() reason.Reason {
	_, unknownHost := errors.AsType[*net.DNSError](s.err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](s.err)
	netErr, ofNetwork := errors.AsType[net.Error](s.err)
	switch {
	case unknownHost:
		return hostNotFound.With()
	case untrusted:
		return hostUntrusted.With()
	case errors.Is(s.err, context.Canceled):
		return callInterrupted.With()
	case ofNetwork && netErr.Timeout():
		return timedOut.With()
	case errors.Is(s.err, syscall.ECONNREFUSED):
		return connectionRefused.With()
	case ofNetwork, errors.Is(s.err, io.EOF), errors.Is(s.err, io.ErrUnexpectedEOF):
		return connectionLost.With()
	default:
		return callFailed.With(reason.Of(s.err))
	}
}
