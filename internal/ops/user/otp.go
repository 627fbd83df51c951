package user

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"

	"github.com/pquerna/otp/hotp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// codeSeconds is how long one one-time code (动态验证码) lasts. It is the time step of TOTP (RFC 6238) that every authenticator app uses.
const codeSeconds = 30

const secretLength = 32 // base32 characters: 160 bits

// NewSecret makes a secret for an authenticator app.
func NewSecret() string { return (rand.Text() + rand.Text())[:secretLength] }

// SetupLink returns the link that an authenticator app scans to learn a secret.
func (u User) SetupLink(secret string) string {
	query := url.Values{"issuer": {"Zhangfang"}, "secret": {secret}}
	return "otpauth://totp/Zhangfang:" + url.PathEscape(u.Name) + "?" + query.Encode()
}

// matchingStep returns the time step in which a code is right, or 0 if there is none. The phone's clock may be
// one step early or late. Steps up to lastUsed are skipped, so that no code works twice.
func (s *Service) matchingStep(secret string, lastUsed int64, code string) int64 {
	digits := strings.ReplaceAll(code, " ", "")
	current := s.Wall.Now().Unix() / codeSeconds
	for step := max(current-1, lastUsed+1); step <= current+1; step++ {
		if hotp.Validate(digits, uint64(step), secret) {
			return step
		}
	}
	return 0
}

// StartCodes turns one-time codes on, and ends the user's sessions.
// The user must give a code from their app, which proves that the app has the secret.
func (s *Service) StartCodes(ctx context.Context, u User, password, secret, code string) error {
	return s.changeOwn(ctx, u, password, "user.codes_started", func(u *User) error {
		u.OTPSecret = s.Key.Seal(u.Actor(), secret)
		u.OTPStep = s.matchingStep(secret, u.OTPStep, code)
		if u.OTPStep == 0 || len(secret) != secretLength {
			return fault.Refuse("wrong_code", codeDiffers.With()).On("code")
		}
		return nil
	})
}

// StopCodes turns one-time codes off, and ends the user's sessions.
func (s *Service) StopCodes(ctx context.Context, u User, password string) error {
	return s.changeOwn(ctx, u, password, "user.codes_stopped", func(u *User) error {
		u.OTPSecret = ""
		return nil
	})
}

// SealSecrets seals the secrets of one-time codes that are stored in the clear, and returns the users whose secret cannot be read.
func (s *Service) SealSecrets(ctx context.Context) (unreadable []User, err error) {
	users, err := db.All[User](ctx, s.DB, selectUsers+" WHERE otp_secret <> ''")
	if err != nil {
		return nil, fmt.Errorf("list users with one-time codes: %w", err)
	}
	for _, u := range users {
		sealed := s.Key.SealIfClear(u.Actor(), u.OTPSecret)
		if !u.Disabled && !s.Key.CanOpen(u.Actor(), sealed) {
			unreadable = append(unreadable, u)
		}
		if sealed == u.OTPSecret {
			continue
		}
		err := s.exec(ctx, `UPDATE users SET otp_secret = $3 WHERE name = $1 AND otp_secret = $2`, u.Name, u.OTPSecret, sealed)
		if err != nil {
			return nil, fmt.Errorf("seal the secret of a user's one-time codes: %w", err)
		}
	}
	return unreadable, nil
}
