package livecheck

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Transcript is a record of calls and answers without secrets or identities, fit for a bug report.
// Each entry is written at once, so that a killed program leaves all that it did. A nil Transcript records nothing.
type Transcript struct {
	mu       sync.Mutex
	to       io.Writer
	redactor redactor
	accounts map[string]string // what each merchant account is called here, since its name may be the business's
	err      error
}

// NewTranscript starts a transcript. The version is the program's.
func NewTranscript(to io.Writer, version string) *Transcript {
	t := &Transcript{to: to, redactor: redactor{labels: map[string]string{}}, accounts: map[string]string{}}
	t.printf("Live check by zhangfang %s\n", version)
	t.printf("<1>, <2>… stand for removed values, each always for the same one. Headers and bills' files are left out.\n")
	return t
}

// Err returns the first error in writing. A check goes on without its transcript, since money may be on its way.
func (t *Transcript) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

func (t *Transcript) printf(format string, args ...any) {
	if t.err == nil {
		_, t.err = fmt.Fprintf(t.to, format, args...)
	}
}

// locked runs an addition under the lock, unless there is no transcript.
func (t *Transcript) locked(add func()) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	add()
}

// hide names values that a channel's message might repeat, and that no pattern would find.
func (t *Transcript) hide(values ...string) {
	t.locked(func() { t.redactor.hide(values...) })
}

func (t *Transcript) hideAccount(settings config.Config, merchant config.Merchant, options Options) {
	t.locked(func() {
		if t.accounts[merchant.Name] == "" {
			t.accounts[merchant.Name] = fmt.Sprintf("%s account %d", merchant.Channel, len(t.accounts)+1)
		}
	})
	t.hide(merchant.MerchantID(), options.SubMerchant)
	for app, openID := range options.OpenIDs {
		t.hide(app, openID)
	}
	if merchant.PlatformReceiver != nil {
		t.hide(merchant.PlatformReceiver.Account, merchant.PlatformReceiver.Name)
	}
	if merchant.WeChat != nil {
		t.hide(merchant.WeChat.AppID, merchant.WeChat.APIv3Key.Reveal())
		for _, app := range merchant.WeChat.MiniPrograms {
			t.hide(app.AppID, app.Secret.Reveal())
		}
	}
	address, err := url.Parse(settings.PublicURL)
	if err == nil {
		t.hide(settings.CallbackURL(merchant.Name), address.Hostname())
	}
}

func (t *Transcript) addExchange(account string, exchange channel.Exchange, signed bool) {
	t.locked(func() {
		r := &t.redactor
		t.printf("\n%s %s\n", time.Now().UTC().Format(time.RFC3339), t.accounts[account])
		t.printf("> %s\n", strings.TrimSpace(exchange.Method+" "+r.text(exchange.URL.Path)+" "+r.form(exchange.URL.Query())))
		if len(exchange.Request) > 0 {
			t.printf("> %s\n", r.request(exchange.Request))
		}
		switch {
		case exchange.Status == 0:
			t.printf("< no answer\n")
		case signed:
			t.printf("< HTTP %d, signed\n", exchange.Status)
		default:
			t.printf("< HTTP %d, not signed\n", exchange.Status)
		}
		if len(exchange.Reply) > 0 {
			t.printf("< %s\n", r.body(exchange.Reply))
		}
	})
}

// addReport keeps only the verdicts. A finding's text may quote an address or a cell of a bill.
func (t *Transcript) addReport(report Report) {
	t.locked(func() {
		t.printf("\nVerdicts on %s\n", t.accounts[report.Account])
		for _, f := range report.Findings {
			t.printf("  %-8s %s\n", f.Verdict, t.redactor.text(f.Topic))
		}
	})
}

func (t *Transcript) addNote(note string) {
	t.locked(func() { t.printf("\n# %s\n", t.redactor.text(strings.TrimSpace(note))) })
}
