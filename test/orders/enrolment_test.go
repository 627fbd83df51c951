package orders_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const (
	secretPicture = "\xff\xd8\xff the portrait on an identity card"
	creditCode    = "91350100M000100Y43"
	agentsNumber  = "440524188001010014"
	agentsName    = "司马经办"
	shortCard     = "622202020099887"
)

func enrolmentPath(e enrolment.Enrolment) string { return "/v1/enrolments/" + e.Number }

// companyApplication has an agent as its contact, so WeChat asks for its account to be verified.
func companyApplication(picture string) enrolment.EnrolmentRequest {
	r := harness.EnrolmentRequest()
	r.OrganizationType = channel.Company
	r.Owner.Front = picture
	r.Licence = &channel.BusinessLicence{
		Picture: picture, Number: creditCode, Name: "赣南果业有限公司", LegalPerson: r.Owner.Name, Period: []string{"2014-01-01", channel.NoExpiry},
	}
	r.BankAccount.Type = channel.CorporateAccount
	r.BankAccount.Name = r.Licence.Name
	r.Contact = channel.SellerContact{
		Type: channel.AgentAsContact, Name: agentsName, Phone: r.Contact.Phone, Number: agentsNumber,
		Front: picture, Back: picture, ValidFrom: "2020-01-01", ValidUntil: "2090-01-01",
	}
	r.BeneficialOwners = []channel.BeneficialOwner{{
		DocumentType: channel.Passport, Front: picture, Name: "Ann Smith", Number: "P98765432", Address: "深圳市南山区科苑路1号",
		ValidFrom: "2020-01-01", ValidUntil: "2090-01-01",
	}}
	r.Qualifications = []string{picture}
	return r
}

func eventTypesOf(s *harness.Service, number string) []string {
	types, err := db.All[string](s.T.Context(), s.DB, `SELECT type FROM events WHERE type LIKE 'enrolment.%' AND data LIKE $1 ORDER BY id`, "%"+number+"%")
	require.NoError(s.T, err)
	return types
}

func TestCompanyIsEnrolledAfterARejectionAndNothingOfItIsKept(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
		require.NoError(t, err)
		defer logFile.Close()
		log := slog.New(slog.NewTextHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s := harness.Start(t, app.Options{Database: location, Sandbox: true, NoTimetable: true, Log: log})
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatRefusesUnknownFields = true })
		l := s.AddBareLeader()
		picture := harness.Create[enrolment.Media](s, "/v1/enrolment-media", harness.Raw(secretPicture)).MediaID
		require.Contains(t, s.Refused("unusable_picture", "/v1/enrolment-media", harness.Raw("\x00\x00\x00\x18ftypheic")).Detail, "HEIC")

		// A mistake that is found here leaves no record. One that WeChat finds leaves the reference usable.
		first := harness.EnrolmentRequest()
		first.Owner.Number = "110105194912310021"
		require.Equal(t, "id_card_info.id_card_number", s.Refused("invalid_request", harness.EnrolmentsPath(l), first).Field)
		first = harness.EnrolmentRequest()
		first.BankAccount.Number = shortCard
		problem := harness.Decode[api.Problem](s.Post(harness.EnrolmentsPath(l), first), http.StatusUnprocessableEntity)
		require.Equal(t, []string{"enrolment_refused", "account_info.account_number"}, []string{problem.Code, problem.Field})
		require.Contains(t, problem.Detail, "****的银行账号****长度有误")

		r := companyApplication(picture)
		r.Reference = first.Reference
		e := harness.Create[enrolment.Enrolment](s, harness.EnrolmentsPath(l), r)
		require.Equal(t, problem.Record, e.Number)
		require.Equal(t, enrolment.AwaitsVerification, e.Status)
		require.NotEmpty(t, e.SignURL)
		require.NotEmpty(t, e.VerifyURL)
		require.Positive(t, e.Remittance.Amount)
		require.Equal(t, e, harness.Decode[enrolment.Enrolment](s.Post(harness.EnrolmentsPath(l), r), http.StatusOK))
		s.Fails(http.StatusConflict, "reference_conflict", harness.EnrolmentsPath(l), first)
		s.Refused("wrong_status", enrolmentPath(e)+"/amend", first.EnrolmentApplication)

		require.Equal(t, enrolment.Auditing, s.ResolveEnrolment(e, sandbox.StepVerify).Status)
		e = s.ResolveEnrolment(e, sandbox.StepReject, sandbox.AuditDetail{Field: "id_card_copy", Reason: "照片上的号码是320102199001011237"})
		require.Equal(t, []channel.Rejection{{Field: "id_card_copy", Reason: "照片上的号码是****"}}, e.Rejections)
		require.Equal(t, []alert.Kind{alert.EnrolmentRejected}, s.AlertKinds(e.Number))

		r.ShortName = "赣南果业"
		for range 2 {
			e = harness.Decode[enrolment.Enrolment](s.Post(enrolmentPath(e)+"/amend", r.EnrolmentApplication), http.StatusOK)
			require.Equal(t, enrolment.Auditing, e.Status)
			require.Empty(t, e.Rejections)
		}
		require.Equal(t, 2, harness.Get[sandbox.Applyment](s, "/sandbox/enrolments/"+e.Number).Submissions)

		// The number shows before the signature, and is of no use yet.
		e = s.ResolveEnrolment(e, sandbox.StepApprove)
		require.Equal(t, enrolment.AwaitsSignature, e.Status)
		require.Empty(t, harness.Get[leader.Leader](s, "/v1/leaders/"+l.Number).Payout.Collects)
		collector := leader.Collector{MerchantAccount: "wechat-partner", SubMerchant: e.SubMerchant}
		s.Refused("unknown_sub_merchant", "/v1/leaders", leaderCollecting(collector))
		early := harness.Create[payment.Payment](s, "/v1/payments", payment.PaymentRequest{
			Reference: "early", Account: l.Wallet, Amount: 100, Description: "a", MerchantAccount: "wechat-partner", SubMerchant: e.SubMerchant,
		})
		require.Nil(t, early.Checkout)
		require.Contains(t, early.Reason.String()+early.LastError.String(), "MCH_NOT_EXISTS")

		// The job finishes it, and keeps what was changed meanwhile.
		l.Payout.Collects = []leader.Collector{{MerchantAccount: "alipay"}}
		s.SavePayoutDetails(l)
		s.PostOK("/sandbox/enrolments/"+e.Number+"/resolve", sandbox.EnrolmentDecision{Step: sandbox.StepSign})
		require.Equal(t, 1, s.RunJob("follow-enrolments"))
		require.Zero(t, s.RunJob("follow-enrolments"))
		l = harness.Get[leader.Leader](s, "/v1/leaders/"+l.Number)
		require.Equal(t, []leader.Collector{{MerchantAccount: "alipay"}, collector}, l.Payout.Collects)
		require.Equal(t,
			"not_received checking awaits_verification auditing rejected checking auditing awaits_signature finished",
			strings.NewReplacer("enrolment.submitting ", "", "enrolment.", "").Replace(strings.Join(eventTypesOf(s, e.Number), " ")),
		)

		m := &harness.Market{Service: s, PayMode: harness.WeChatPartner, Supplier: l, Helper: s.AddLeader(harness.WeChatPartner)}
		m.Campaign = harness.Create[order.Campaign](s, "/v1/campaigns", s.CampaignRequest(l.Number)).Number
		s.SettleAndPayOut(m.Sell())
		require.EqualValues(t, 8000, s.GainedAtChannel(e.SubMerchant))
		require.Empty(t, s.Breaches())

		logged, err := os.ReadFile(logFile.Name())
		require.NoError(t, err)
		kept := s.EverythingStored() + string(logged)
		require.Contains(t, kept, "赣南果业")
		require.Contains(t, string(logged), "/amend")
		for _, private := range []string{
			"the portrait", picture, r.Owner.Name, r.Owner.Number, "110105194912310021", agentsName, agentsNumber, creditCode,
			r.Contact.Phone, shortCard, "Ann Smith", "P98765432", "科苑路",
		} {
			require.False(t, strings.Contains(kept, private), "%s was kept", private)
		}
		fingerprint, err := db.One[[]byte](t.Context(), s.DB, `SELECT fingerprint FROM directory WHERE number = $1`, e.Number)
		require.NoError(t, err)
		require.Len(t, fingerprint, 8, "only the leader's number is hashed without a key")
	})
}

func TestEnrolmentSurvivesLostAnswers(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.WechatEnrolmentCheckSeconds = 30
			r.WechatSignsAfterReview = true
		})
		l := s.AddLeader(harness.WeChatPartner)
		path := harness.EnrolmentsPath(l)
		after := func(wait time.Duration, e enrolment.Enrolment) enrolment.Enrolment {
			s.Advance(wait)
			require.Positive(t, s.RunJob("follow-enrolments"))
			return harness.Get[enrolment.Enrolment](s, enrolmentPath(e))
		}
		state := func(e enrolment.Enrolment) string {
			return strings.TrimSpace(string(e.Status) + " " + string(e.ReasonCode))
		}

		// The application never arrives. A crash between the commit and the call leaves the same record.
		r := harness.EnrolmentRequest()
		s.InjectFault(sandbox.OpEnrol, sandbox.Drop)
		e := harness.Create[enrolment.Enrolment](s, path, r)
		require.Equal(t, "submitting unanswered", state(e))
		s.Restart()
		require.Equal(t, "not_received lost", state(after(time.Minute, e)))
		require.Equal(t, "not_received lost", state(after(time.Hour, e)))
		require.Equal(t, []alert.Kind{alert.EnrolmentStuck}, s.AlertKinds(e.Number))

		// It is sent again and arrives, but no answer comes back.
		s.InjectFault(sandbox.OpEnrol, sandbox.ExecuteThenDrop)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryEnrolment, Effect: sandbox.Error, Times: 2})
		require.Equal(t, "submitting unanswered", state(harness.Decode[enrolment.Enrolment](s.Post(path, r), http.StatusOK)))
		other := r
		other.ShortName = "别家果园"
		require.Equal(t, http.StatusServiceUnavailable, s.Post(path, other).Status)
		require.Equal(t, "checking", state(harness.Decode[enrolment.Enrolment](s.Post(path, r), http.StatusOK)))
		e = after(time.Minute, e)
		require.Equal(t, "auditing", state(e))
		require.Empty(t, e.SignURL)

		// An amendment is lost, another is refused, and the third loses only its answer.
		s.ResolveEnrolment(e, sandbox.StepReject)
		amend := func(a channel.EnrolmentApplication) harness.Response { return s.Post(enrolmentPath(e)+"/amend", a) }
		s.InjectFault(sandbox.OpEnrol, sandbox.Drop)
		require.Equal(t, "rejected amendment_unconfirmed", state(harness.Decode[enrolment.Enrolment](amend(other.EnrolmentApplication), http.StatusOK)))
		after(time.Minute, e)
		require.Len(t, s.AlertKinds(e.Number), 3)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpEnrol, Effect: sandbox.Error, Code: "NO_AUTH"})
		require.Equal(t, "enrolment_not_permitted", harness.Decode[api.Problem](amend(other.EnrolmentApplication), http.StatusUnprocessableEntity).Code)
		s.InjectFault(sandbox.OpEnrol, sandbox.ExecuteThenError)
		require.Equal(t, "checking", state(harness.Decode[enrolment.Enrolment](amend(other.EnrolmentApplication), http.StatusOK)))

		// Of two that finish, the first replaces the sub-merchant that the leader had, and the second replaces nothing.
		var others []enrolment.Enrolment
		for range 4 {
			others = append(others, harness.Create[enrolment.Enrolment](s, path, harness.EnrolmentRequest()))
		}
		e = s.ResolveEnrolment(e, sandbox.StepFinish)
		require.Equal(t, l.Payout.Collects[0].SubMerchant, e.Replaces)
		require.Equal(t, "finished other_sub_merchant", state(s.ResolveEnrolment(others[0], sandbox.StepFinish)))
		require.Equal(t, e.SubMerchant, harness.Get[leader.Leader](s, "/v1/leaders/"+l.Number).Payout.Collects[0].SubMerchant)
		require.Equal(t, []alert.Kind{alert.PayoutChanged}, s.AlertKinds(l.Number))
		require.Equal(t, []alert.Kind{alert.EnrolmentStuck}, s.AlertKinds(others[0].Number))

		require.Equal(t, "frozen", state(s.ResolveEnrolment(others[1], sandbox.StepFreeze)))
		s.ResolveEnrolment(others[2], sandbox.StepAskVerification)
		require.Equal(t, "rejected", state(after(30*harness.Day, others[2])))
		require.Equal(t, "cancelled", state(harness.Get[enrolment.Enrolment](s, enrolmentPath(others[3]))))
		require.Len(t, harness.Items[enrolment.Enrolment](s, "/v1/enrolments?status=finished&leader="+l.Number), 2)
		s.WithoutScope(auth.Leaders).Fails(http.StatusForbidden, "missing_scope", path, r)

		// The examples of the API's document make an application.
		document, err := openapi3.NewLoader().LoadFromData(s.Call(http.MethodGet, "/openapi-3.0.json", nil).Body)
		require.NoError(t, err)
		example := exampleOf(document.Components.Schemas["EnrolmentRequest"].Value)
		require.Equal(t, "checking", state(harness.Create[enrolment.Enrolment](s, harness.EnrolmentsPath(s.AddBareLeader()), example)))

		// So does the manual's.
		manual, err := os.ReadFile("../../docs/enrolment.md")
		require.NoError(t, err)
		_, rest, _ := bytes.Cut(manual, []byte("<<JSON\n"))
		body, _, _ := bytes.Cut(rest, []byte("\nJSON\n"))
		filled := os.Expand(string(body), func(string) string { return sandbox.SampleMediaID })
		harness.Create[enrolment.Enrolment](s, harness.EnrolmentsPath(s.AddBareLeader()), json.RawMessage(filled))
	})
}

// exampleOf puts together the examples of a schema's fields. It is nil if there are none.
func exampleOf(schema *openapi3.Schema) any {
	object := map[string]any{}
	for name, property := range schema.Properties {
		if example := exampleOf(property.Value); example != nil {
			object[name] = example
		}
	}
	switch {
	case len(object) > 0:
		return object
	case len(schema.AllOf) > 0:
		return exampleOf(schema.AllOf[0].Value)
	default:
		return schema.Example
	}
}

func leaderCollecting(collects ...leader.Collector) leader.LeaderRequest {
	return leader.LeaderRequest{Reference: harness.NewReference(), Name: "团长", Payout: &leader.PayoutDetails{Collects: collects}}
}

func TestSubMerchantEnteredByHandIsCheckedWithWeChat(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		at := func(subMerchant string) leader.Collector {
			return leader.Collector{MerchantAccount: "wechat-partner", SubMerchant: subMerchant}
		}
		stand := func(subMerchant string, standing sandbox.SubMerchantStanding) {
			require.Equal(t, http.StatusOK, s.Call(http.MethodPut, "/sandbox/sub-merchants/"+subMerchant+"/standing", standing).Status)
		}
		state := func(l leader.Leader) string {
			check := harness.Get[leader.Leader](s, "/v1/leaders/"+l.Number).SubMerchants[0]
			return strings.TrimSpace(string(check.Status) + " " + string(check.BankAccount))
		}
		checkAfter := func(wait time.Duration) int {
			s.Advance(wait)
			return s.RunJob("check-sub-merchants")
		}

		request := leaderCollecting(at("1900000109"))
		l := harness.Create[leader.Leader](s, "/v1/leaders", request)
		require.Equal(t, "confirmed verified", state(l))
		stand("1900000109", sandbox.SubMerchantStanding{Disowned: true})
		problem := s.Refused("unknown_sub_merchant", "/v1/leaders", leaderCollecting(leader.Collector{MerchantAccount: "alipay"}, at("1900000109")))
		require.Equal(t, "payout.collects[1].sub_merchant", problem.Field)

		// Neither a repeat nor a change of something else asks again.
		s.PostOK("/v1/leaders", request)
		l.Payout.Collects = append(l.Payout.Collects, leader.Collector{MerchantAccount: "alipay"})
		require.Equal(t, "confirmed verified", state(s.SavePayoutDetails(l)))
		s.PostOK("/v1/leaders/"+l.Number+"/check-sub-merchants", nil)
		require.Equal(t, "disowned", state(l))

		// This number is the service provider's.
		l.Payout.Collects[0] = at("1800000101")
		change := leader.LeaderChange{Payout: &l.Payout}
		refused := harness.Decode[api.Problem](s.Call(http.MethodPatch, "/v1/leaders/"+l.Number, change), http.StatusUnprocessableEntity)
		require.Equal(t, "unknown_sub_merchant", refused.Code)

		// An unsigned refusal is no answer, and neither is silence. The job finds the truth.
		s.InjectFault(sandbox.OpQuerySubMerchant, sandbox.NoSignature)
		doubtful := harness.Create[leader.Leader](s, "/v1/leaders", leaderCollecting(at("1900000109")))
		require.Equal(t, "unchecked", state(doubtful))
		s.InjectFault(sandbox.OpQuerySubMerchant, sandbox.Error)
		require.Equal(t, 1, checkAfter(time.Hour))
		require.Equal(t, "unchecked", state(doubtful))
		require.Equal(t, 1, checkAfter(time.Hour))
		require.Equal(t, "disowned", state(doubtful))
		require.Equal(t, []alert.Kind{alert.SubMerchantCheck, alert.SubMerchantCheck}, s.AlertKinds(doubtful.Number))

		s.Refused("unknown_sub_merchant", "/v1/leaders", leaderCollecting(at("1234567890")))

		// A bank account is asked about daily while it is being verified.
		enrolled := s.EnrolSupplier()
		subMerchant := enrolled.Payout.Collects[0].SubMerchant
		stand(subMerchant, sandbox.SubMerchantStanding{VerifyResult: "VERIFYING"})
		require.Equal(t, 1, checkAfter(time.Hour))
		require.Equal(t, "confirmed verifying", state(enrolled))
		stand(subMerchant, sandbox.SubMerchantStanding{VerifyResult: "VERIFY_FAIL"})
		require.Zero(t, checkAfter(time.Hour))
		require.Equal(t, 1, checkAfter(harness.Day))
		require.Equal(t, "confirmed failed", state(enrolled))
		require.Contains(t, s.AlertKinds(enrolled.Number), alert.SubMerchantCheck)
	})
}
