package console_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// leastRole says who may use a path, apart from what the routes say of themselves. An action that is not named here is finance's.
func leastRole(path string) user.Role {
	for _, rule := range []struct {
		role  user.Role
		paths string
	}{
		{user.Viewer, `^/(profile|logout)`},
		{user.Administrator, `^/(users|keys|webhooks|deliveries|channels/do|jobs/do)`},
		{user.Finance, `^/campaigns/do/cancel$|^/accounts/do/(adjust|set-level)$`},
		{user.Operator, `^/leaders/do/(enrol|check-sub-merchants)$|^/enrolments/do/amend$`},
		{user.Operator, `^/(accounts|campaigns|lists|limit-rules|frequency-rules)/do/|/do/query$|^/payments/do/close$|^/orders/do/(ship|correct-shipment|complete|cancel)$`},
		{user.Finance, `/do/|^/audit-log|/file$|/bills/`},
	} {
		if regexp.MustCompile(rule.paths).MatchString(path) {
			return rule.role
		}
	}
	return user.Viewer
}

func testRoles(t *testing.T, d demo.Demo) {
	nobody := newVisitor(t, d)
	people := map[user.Role]*visitor{}
	for _, role := range user.Roles {
		people[role] = logInAs(t, d, role)
	}
	withKey := newVisitor(t, d)
	withKey.header.Set("Authorization", "Bearer "+d.Key)
	routes := slices.Clone(d.Console.Routes())
	require.Greater(t, len(routes), 250)
	for _, route := range routes {
		method, path, _ := strings.Cut(strings.NewReplacer("{$}", "", "{key}", "x", "{kind}", "x", "{name}", "x").Replace(route.Pattern), " ")
		if path == "/login" {
			continue
		}
		for _, outsider := range []*visitor{nobody, withKey} {
			require.True(t, strings.HasPrefix(outsider.send(method, path, "", nil).location(), "/login"), route.Pattern)
		}
		for role, p := range people {
			if path == "/logout" {
				p = logInAs(t, d, role)
			}
			got := p.send(method, path+"?from=2001-01-01&to=2001-01-01", "", nil) // which keeps exports short
			assert.Equal(t, !role.Includes(leastRole(path)), got.status == http.StatusForbidden, "%s as %s: %d", route.Pattern, role, got.status)
			assert.Less(t, got.status, http.StatusInternalServerError, "%s as %s", route.Pattern, role)
			assert.Contains(t, got.header.Get("Content-Security-Policy"), "default-src 'none'")
		}
	}

	password := people[user.Administrator].do("/users/do/create", formValues{"name": "newcomer", "role": "finance"}).marked("class", "secret")
	newcomer := logIn(t, d, "newcomer", password)
	require.Equal(t, "/profile/do/password", newcomer.get("/payments").location(), "a temporary password opens nothing else")
	newcomer.do("/profile/do/password", formValues{"password": password, "chosen": "a password of their own", "again": "a password of their own"})
	newcomer = logIn(t, d, "newcomer", "a password of their own")
	newcomer.open("/payments")
	newcomer.post("/logout", nil)
	require.Equal(t, "/login?next=%2Fpayments", newcomer.get("/payments").location())
}

func testOtherSites(t *testing.T, d demo.Demo) {
	account := queryOne[string](t, d, `SELECT number FROM accounts WHERE owner = 'buyer-101' AND type = 'balance'`)
	for name, value := range map[string]string{"Sec-Fetch-Site": "cross-site", "Origin": "https://other.example"} {
		p := logInAs(t, d, user.Administrator)
		address, values := p.open(actionPath("accounts", "suspend", account)).dialog(formValues{"reason": "x"})
		p.header.Set(name, value)
		require.Equal(t, http.StatusForbidden, p.post(address, values).status)
		require.Equal(t, http.StatusForbidden, p.post("/login", formValues{"name": "viewer", "password": d.Password}).status)
	}
	require.Equal(t, "active", queryOne[string](t, d, `SELECT status FROM accounts WHERE number = $1`, account))

	for _, next := range []string{"https://other.example", "//other.example", `/%5Cother.example`, "/%09/other.example", "javascript:alert(1)"} {
		answer := newVisitor(t, d).post("/login?next="+next, formValues{"name": "viewer", "password": d.Password})
		require.Equal(t, "/", answer.location(), next)
		require.Contains(t, answer.header.Get("Set-Cookie"), "HttpOnly; SameSite=Lax")
	}
}

func testMasks(t *testing.T, d demo.Demo) {
	const card = "6222000000000001234"
	withdrawal := queryOne[string](t, d, `SELECT number FROM withdrawals WHERE channel = 'manual' AND status = 'succeeded'`)
	p := logInAs(t, d, user.Administrator)
	for _, path := range []string{"/withdrawals", "/withdrawals.csv", "/withdrawals/" + withdrawal, "/audit-log.csv", "/search?q=" + withdrawal} {
		require.NotContains(t, p.open(path).body, card, path)
	}
	require.Contains(t, p.open("/withdrawals/"+withdrawal).body, "••••1234")
	require.NotRegexp(t, `20887000\d{8}`, p.open("/leaders.csv").body)
	require.Equal(t, card, p.do(actionPath("withdrawals", "reveal", withdrawal), formValues{"reason": "银行核对"}).marked("class", "secret"))
	require.Equal(t, "user:administrator 银行核对", queryOne[string](t, d, `SELECT actor || ' ' || reason FROM audit_log WHERE action = 'console.withdrawals.reveal'`))
}

func testOwnApproval(t *testing.T, d demo.Demo) {
	found := queryOne[string](t, d, `SELECT number FROM discrepancies WHERE kind = 'channel_only' AND status = 'open' ORDER BY id`)
	admin := logInAs(t, d, user.Administrator)
	var ticked []auth.Scope
	for _, box := range admin.open("/keys/do/create").all("input") {
		if has(box, "checked") {
			ticked = append(ticked, auth.Scope(attribute(box, "value")))
		}
	}
	require.Equal(t, auth.ShopScopes, ticked)
	key := admin.do("/keys/do/create", formValues{"scope": string(auth.Finance)}).marked("class", "secret")
	ownKey := idempotency.Caller{Application: "shop", Actor: "key:" + auth.IDOf(key)}
	proposed := func() string {
		return queryOne[string](t, d, `SELECT number FROM corrections WHERE discrepancy = $1 AND status = 'proposed'`, found)
	}

	admin.do(actionPath("discrepancies", "correct", found), formValues{"reason": "补记"})
	require.Contains(t, admin.submit(actionPath("corrections", "approve", proposed()), nil).alert(), "someone else must approve")
	password := admin.do("/users/do/create", formValues{"name": "double", "role": "finance"}).marked("class", "secret")
	logIn(t, d, "double", password).do("/profile/do/password", formValues{"password": password, "chosen": d.Password, "again": d.Password})
	require.Contains(t, logIn(t, d, "double", d.Password).submit(actionPath("corrections", "approve", proposed()), nil).alert(), "someone else must approve")
	api := newVisitor(t, d)
	api.header.Set("Authorization", "Bearer "+key)
	require.Contains(t, api.send(http.MethodPost, "/v1/corrections/"+proposed()+"/approve", "application/json", nil).body, `"code":"own_correction"`)
	admin.do(actionPath("corrections", "reject", proposed()), formValues{"reason": "撤回"})

	_, err := d.Corrections.Propose(t.Context(), ownKey, correction.CorrectionRequest{Discrepancy: found, Reference: "own", Proposal: correction.Proposal{Action: correction.Book}, Reason: "补记"})
	require.NoError(t, err)
	require.Contains(t, admin.submit(actionPath("corrections", "approve", proposed()), nil).alert(), "someone else must approve")
	_, err = d.Corrections.Approve(t.Context(), ownKey, proposed(), "")
	require.Equal(t, "own_correction", fault.Code(err))
	admin.do(actionPath("corrections", "reject", proposed()), formValues{"reason": "撤回"})
}

func testDoubleClick(t *testing.T, d demo.Demo) {
	spent := queryOne[string](t, d, `SELECT number FROM transactions WHERE kind = 'consume' ORDER BY id DESC`)
	p := logInAs(t, d, user.Administrator)
	for _, c := range []struct {
		path    string
		entered formValues
		made    string
	}{
		{actionPath("transactions", "refund", spent), formValues{"amount": "1", "reason": "twice"}, `SELECT COUNT(*) FROM transactions WHERE remark = 'twice'`},
		{"/keys/do/create", formValues{"scope": "gift"}, `SELECT COUNT(*) FROM api_keys WHERE scopes LIKE '%gift%'`},
	} {
		address, values := p.open(c.path).dialog(c.entered)
		var clicks sync.WaitGroup
		for range 6 {
			clicks.Go(func() { assert.Contains(t, []int{http.StatusOK, http.StatusSeeOther}, p.post(address, values).status) })
		}
		clicks.Wait()
		require.Contains(t, p.open(p.post(address, values).location()).marked("role", "status"), "done")
		require.Equal(t, 1, queryOne[int](t, d, c.made))
	}
}

func testOtherApplication(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Administrator)
	p.do("/keys/do/create", formValues{"name": "annex", "scope": "read"})
	account := queryOne[string](t, d, `SELECT number FROM accounts WHERE owner = 'buyer-102'`)
	require.NotContains(t, p.open("/accounts?application=annex").body, account)
	require.NotContains(t, p.open("/accounts").body, account, "the choice is remembered")
	require.Contains(t, p.get("/suggestions/any-account?q=buyer-102").body, " · shop")
	withdrawal := queryOne[string](t, d, `SELECT reference FROM withdrawals ORDER BY id LIMIT 1`)
	require.Contains(t, p.get(withQuery("/suggestions/withdrawal", "q", withdrawal)).body, withdrawal+" · shop")
	p.do(actionPath("accounts", "suspend", account), formValues{"reason": "x"})
	require.Equal(t, "suspended", queryOne[string](t, d, `SELECT status FROM accounts WHERE number = $1`, account))
	require.Equal(t, http.StatusNotFound, p.get("/accounts?application=none").status)
}
