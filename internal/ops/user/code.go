package user

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"

	"github.com/pquerna/otp/hotp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// codeSeconds is TOTP's step (RFC 6238), as every authenticator app has it.
const codeSeconds = 30

const secretLength = 32 // base32 characters: 160 bits

// NewSecret makes a secret for an authenticator app.
func NewSecret() string { return (rand.Text() + rand.Text())[:secretLength] }

// SetupLink is what the app scans to learn a secret.
func (u User) SetupLink(secret string) string {
	return "otpauth://totp/Zhangfang:" + url.PathEscape(u.Name) + "?" + url.Values{"issuer": {"Zhangfang"}, "secret": {secret}}.Encode()
}

// stepOf returns the step in which a code is right, or 0. It allows for a clock that is one step out, and for no code being used twice.
func (r *Service) stepOf(secret string, lastUsed int64, code string) int64 {
	now := r.Wall.Now().Unix() / codeSeconds
	for step := max(now-1, lastUsed+1); step <= now+1; step++ {
		if hotp.Validate(strings.ReplaceAll(code, " ", ""), uint64(step), secret) {
			return step
		}
	}
	return 0
}

// StartCodes makes a user's logins need a one-time code, once they have shown that their app gives the right one. It ends their sessions.
func (r *Service) StartCodes(ctx context.Context, u User, password, secret, code string) error {
	return r.changeOwn(ctx, u, password, "user.codes_started", func(u *User) error {
		u.OTPSecret = r.Key.Seal(u.Actor(), secret)
		u.OTPStep = r.stepOf(secret, u.OTPStep, code)
		if u.OTPStep == 0 || len(secret) != secretLength {
			return fault.Refuse("wrong_code", "that is not the code that the app should show now; check the phone's clock").On("code")
		}
		return nil
	})
}

// StopCodes turns one-time codes off, and ends the user's sessions.
func (r *Service) StopCodes(ctx context.Context, u User, password string) error {
	return r.changeOwn(ctx, u, password, "user.codes_stopped", func(u *User) error {
		u.OTPSecret = ""
		return nil
	})
}

// SealSecrets seals the secrets of one-time codes that are stored in the clear, and returns the users whose secret cannot be read.
func (r *Service) SealSecrets(ctx context.Context) (unreadable []User, err error) {
	users, err := db.All[User](ctx, r.DB, selectUsers+" WHERE otp_secret <> ''")
	if err != nil {
		return nil, err
	}
	for _, u := range users {
		sealed := r.Key.SealIfClear(u.Actor(), u.OTPSecret)
		if !u.Disabled && !r.Key.CanOpen(u.Actor(), sealed) {
			unreadable = append(unreadable, u)
		}
		if sealed == u.OTPSecret {
			continue
		}
		if err := r.exec(ctx, `UPDATE users SET otp_secret = $3 WHERE name = $1 AND otp_secret = $2`, u.Name, u.OTPSecret, sealed); err != nil {
			return nil, err
		}
	}
	return unreadable, nil
}
