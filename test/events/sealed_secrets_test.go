package events_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const anyAddress = "203.0.113.1"

// nextCode is a code that is accepted now, even just after the present one was used.
func nextCode(t *testing.T, secret string) string {
	code, err := totp.GenerateCode(secret, time.Now().Add(30*time.Second))
	require.NoError(t, err)
	return code
}

func addUserWithCodes(s *harness.Service, name string) (password, secret string) {
	password = s.AddUser(name)
	secret = user.NewSecret()
	u, err := s.Users.Find(s.T.Context(), name)
	require.NoError(s.T, err)
	code, err := totp.GenerateCode(secret, time.Now())
	require.NoError(s.T, err)
	require.NoError(s.T, s.Users.StartCodes(s.T.Context(), u, password, secret, code))
	return password, secret
}

// requireNotStored looks in the rows and, on SQLite, in every byte of the file and its log.
func requireNotStored(s *harness.Service, secrets ...string) {
	s.T.Helper()
	var stored []byte
	for _, table := range []string{"webhooks", "users", "audit_log"} {
		stored = append(stored, strings.Join(s.DumpTable(table), "\n")...)
	}
	if s.DB.Dialect() == db.SQLite {
		// Another process reads them, since closing the file here would drop SQLite's locks on it.
		files, err := exec.CommandContext(s.T.Context(), "cat", s.Options.Database, s.Options.Database+"-wal").Output()
		require.NoError(s.T, err)
		stored = append(stored, files...)
	}
	for _, secret := range secrets {
		require.False(s.T, bytes.Contains(stored, []byte(strings.TrimPrefix(secret, "whsec_"))), "%s is stored", secret)
	}
}

func TestSecretsAreStoredSealedAndWorkAfterARestart(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		r := s.AddReceiver(http.StatusOK)
		rotated := harness.Decode[event.WebhookSecret](s.Post(r.Path+"/rotate", nil), http.StatusOK)
		password, codeSecret := addUserWithCodes(s, "clerk")
		requireNotStored(s, r.Shown, rotated.Shown, codeSecret)

		s.Restart()
		s.OpenAccount("buyer", ledger.Balance)
		request := r.Await(1)[0]
		require.True(t, request.SignedWith(t, r.Shown))
		require.True(t, request.SignedWith(t, rotated.Shown))
		require.Equal(t, harness.LoggedIn, s.NewBrowser().LogIn(anyAddress, "clerk", password, nextCode(t, codeSecret)))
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

	eachUpgraded(t, statements, func(t *testing.T, s *harness.Service) {
		requireNotStored(s, releasedSecret, previous, deleted, codeSecret)
		s.Restart()
		r := adoptStoredEvents(s, "WH1")
		s.OpenAccount("buyer", ledger.Balance)
		request := r.Await(1)[0]
		require.True(t, request.SignedWith(t, releasedSecret))
		require.True(t, request.SignedWith(t, previous))
		require.Equal(t, harness.LoginRefused, s.NewBrowser().LogIn(anyAddress, "clerk", "correct horse battery", ""))
		require.Equal(t, harness.LoggedIn, s.NewBrowser().LogIn(anyAddress, "clerk", "correct horse battery", nextCode(t, codeSecret)))
	})
}

func TestUnderAnotherKeyMoneyMovesAndOnlyTheSecretsAreIssuedAgain(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		rotated := s.AddReceiver(http.StatusOK)
		kept := s.AddReceiver(http.StatusOK)
		password, codeSecret := addUserWithCodes(s, "clerk")
		othersPassword, othersSecret := addUserWithCodes(s, "colleague")
		plainPassword := s.AddUser("plain")

		s.Options.SecretKey = secret.NewKey()
		s.Restart()
		s.RequireBalance(s.FundedAccount("buyer", 100), 100, 0)
		var subjects []string
		for _, a := range harness.Items[alert.Alert](s, "/v1/alerts?kind=secret_unreadable") {
			subjects = append(subjects, a.Subject)
		}
		require.ElementsMatch(t, []string{rotated.Number, kept.Number, "clerk", "colleague"}, subjects)

		require.Equal(t, harness.LoggedIn, s.NewBrowser().LogIn(anyAddress, "plain", plainPassword, ""))
		for _, code := range []string{"", nextCode(t, codeSecret), nextCode(t, "")} {
			_, err := s.Users.LogIn(t.Context(), user.Login{Name: "clerk", Password: password, Code: code})
			require.Equal(t, "codes_unreadable", fault.Code(err))
		}
		password, err := s.Users.Reset(t.Context(), "cli", "clerk")
		require.NoError(t, err)
		require.Equal(t, harness.LoggedIn, s.NewBrowser().LogIn(anyAddress, "clerk", password, ""))

		renewed := harness.Decode[event.WebhookSecret](s.Post(rotated.Path+"/rotate", nil), http.StatusOK)
		require.Zero(t, renewed.OldSecretUntil)
		for _, request := range rotated.Await(2) {
			require.True(t, request.SignedWith(t, renewed.Shown))
		}
		require.Empty(t, kept.Received())

		// What was not issued again comes back with the key.
		s.Options.SecretKey = harness.SecretKey
		s.Restart()
		require.True(t, kept.Await(2)[0].SignedWith(t, kept.Shown))
		require.Equal(t, harness.LoggedIn, s.NewBrowser().LogIn(anyAddress, "colleague", othersPassword, nextCode(t, othersSecret)))
	})
}
