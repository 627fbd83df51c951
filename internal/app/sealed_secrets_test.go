package app_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/argon2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

const anyAddress = "203.0.113.1"

// testSecretKey is fixed, since some tests start an instance in another process.
var testSecretKey, _ = secret.ParseKey(strings.Repeat("5a", 32))

// nextCode is a code that is accepted now, even just after the present one was used.
func nextCode(t *testing.T, secret string) string {
	code, err := totp.GenerateCode(secret, time.Now().Add(30*time.Second))
	require.NoError(t, err)
	return code
}

func (s *service) addUserWithCodes(name string) (password, secret string) {
	password, secret = s.addUser(name), user.NewSecret()
	u, err := s.Users.Find(s.t.Context(), name)
	require.NoError(s.t, err)
	code, err := totp.GenerateCode(secret, time.Now())
	require.NoError(s.t, err)
	require.NoError(s.t, s.Users.StartCodes(s.t.Context(), u, password, secret, code))
	return password, secret
}

// storesNone looks in the rows and, on SQLite, in every byte of the file and its log.
func (s *service) storesNone(secrets ...string) {
	s.t.Helper()
	var stored []byte
	for _, table := range []string{"webhooks", "users", "audit_log"} {
		stored = append(stored, strings.Join(s.dumpTable(table), "\n")...)
	}
	if s.DB.Dialect() == db.SQLite {
		// Another process reads them, since closing the file here would drop SQLite's locks on it.
		files, err := exec.CommandContext(s.t.Context(), "cat", s.options.Database, s.options.Database+"-wal").Output()
		require.NoError(s.t, err)
		stored = append(stored, files...)
	}
	for _, secret := range secrets {
		require.False(s.t, bytes.Contains(stored, []byte(strings.TrimPrefix(secret, "whsec_"))), "%s is stored", secret)
	}
}

func TestSecretsAreStoredSealedAndWorkAfterARestart(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		r := s.receiver(http.StatusOK)
		rotated := decode[event.WebhookSecret](s.post(r.path+"/rotate", nil), http.StatusOK)
		password, codeSecret := s.addUserWithCodes("clerk")
		s.storesNone(r.Shown, rotated.Shown, codeSecret)

		s.restart()
		s.open("buyer", ledger.Balance)
		request := r.await(1)[0]
		require.True(t, request.signedWith(t, r.Shown))
		require.True(t, request.signedWith(t, rotated.Shown))
		require.Equal(t, loggedIn, s.newBrowser().logIn(anyAddress, "clerk", password, nextCode(t, codeSecret)))
	})
}

func TestClearSecretsOfTheFirstReleaseAreSealedAndKeepWorking(t *testing.T) {
	const (
		previous   = "whsec_cHJldmlvdXMgc2VjcmV0IG9mIGEgd2ViaG9vaw=="
		deleted    = "whsec_c2VjcmV0IG9mIGEgZGVsZXRlZCB3ZWJob29rIQ=="
		codeSecret = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXQ"
	)
	hash := argon2.IDKey([]byte("correct horse battery"), []byte("salt"), 1, 64, 1, 32)
	password := `{"passes":1,"kib":64,"salt":"salt","hash":"` + base64.StdEncoding.EncodeToString(hash) + `"}`
	statements := []string{
		storedWebhook(1, releasedSecret, 0),
		`UPDATE webhooks SET old_secret = '` + previous + `', old_secret_until = 9000000000000000`,
		`INSERT INTO users VALUES ('clerk', 'finance', false, '` + password + `', false, '` + codeSecret + `', 0, 1)`,
	}
	for id := range 200 { // enough to leave free pages behind
		statements = append(statements, storedWebhook(id+2, deleted, 0))
	}
	statements = append(statements, `DELETE FROM webhooks WHERE number <> 'WH1'`)

	eachUpgraded(t, statements, func(t *testing.T, s *service) {
		s.storesNone(releasedSecret, previous, deleted, codeSecret)
		s.restart()
		r := s.adopt("WH1")
		s.open("buyer", ledger.Balance)
		request := r.await(1)[0]
		require.True(t, request.signedWith(t, releasedSecret))
		require.True(t, request.signedWith(t, previous))
		require.Equal(t, wrong, s.newBrowser().logIn(anyAddress, "clerk", "correct horse battery", ""))
		require.Equal(t, loggedIn, s.newBrowser().logIn(anyAddress, "clerk", "correct horse battery", nextCode(t, codeSecret)))
	})
}

func TestUnderAnotherKeyMoneyMovesAndOnlyTheSecretsAreIssuedAgain(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		rotated, kept := s.receiver(http.StatusOK), s.receiver(http.StatusOK)
		password, codeSecret := s.addUserWithCodes("clerk")
		othersPassword, othersSecret := s.addUserWithCodes("colleague")
		plainPassword := s.addUser("plain")

		s.options.SecretKey = secret.NewKey()
		s.restart()
		s.has(s.funded("buyer", 100), 100, 0)
		var subjects []string
		for _, a := range items[alert.Alert](s, "/v1/alerts?kind=secret_unreadable") {
			subjects = append(subjects, a.Subject)
		}
		require.ElementsMatch(t, []string{rotated.Number, kept.Number, "clerk", "colleague"}, subjects)

		require.Equal(t, loggedIn, s.newBrowser().logIn(anyAddress, "plain", plainPassword, ""))
		for _, code := range []string{"", nextCode(t, codeSecret), nextCode(t, "")} {
			_, err := s.Users.LogIn(t.Context(), user.Login{Name: "clerk", Password: password, Code: code})
			require.Equal(t, "codes_unreadable", fault.Code(err))
		}
		password, err := s.Users.Reset(t.Context(), "cli", "clerk")
		require.NoError(t, err)
		require.Equal(t, loggedIn, s.newBrowser().logIn(anyAddress, "clerk", password, ""))

		renewed := decode[event.WebhookSecret](s.post(rotated.path+"/rotate", nil), http.StatusOK)
		require.Zero(t, renewed.OldSecretUntil)
		for _, request := range rotated.await(2) {
			require.True(t, request.signedWith(t, renewed.Shown))
		}
		require.Empty(t, kept.received())

		// What was not issued again comes back with the key.
		s.options.SecretKey = testSecretKey
		s.restart()
		require.True(t, kept.await(2)[0].signedWith(t, kept.Shown))
		require.Equal(t, loggedIn, s.newBrowser().logIn(anyAddress, "colleague", othersPassword, nextCode(t, othersSecret)))
	})
}
