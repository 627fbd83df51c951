package enrolment

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// platform is a merchant account that can enrol: a 收付通 platform.
type platform struct {
	channel.Enroller
	name   string
	merged bool // another account has taken over its merchant number
}

func (s *Service) platforms() (all []platform) {
	for _, m := range s.Merchants() {
		if client, ok := m.Client.(channel.Enroller); ok && client.Enrols() {
			all = append(all, platform{Enroller: client, name: m.Name, merged: m.MergedInto != ""})
		}
	}
	return all
}

// Platforms names the merchant accounts through which a supplier can be enrolled.
func (s *Service) Platforms() (names []string) {
	for _, p := range s.platforms() {
		if !p.merged {
			names = append(names, p.name)
		}
	}
	return names
}

// platform returns the merchant account that an enrolment names.
func (s *Service) platform(name string) (platform, error) {
	for _, p := range s.platforms() {
		if p.name == name {
			return p, nil
		}
	}
	return platform{}, fault.New(fault.Unavailable, "merchant_account_missing", platformMissing.With(reason.Quoted(name)))
}

// choosePlatform returns the merchant account that a request names, or the only one there is.
func (s *Service) choosePlatform(name string) (platform, error) {
	names := s.Platforms()
	if len(names) == 0 {
		return platform{}, fault.Refuse("cannot_enrol", noPlatform.With())
	}
	for _, candidate := range names {
		isOnlyOne := name == "" && len(names) == 1
		if candidate == name || isOnlyOne {
			return s.platform(candidate)
		}
	}
	return platform{}, fault.BadField("merchant_account", notAPlatform.With(reason.Each(reason.Text, names)))
}
