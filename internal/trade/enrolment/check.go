package enrolment

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// SellerDeclaration is what WeChat requires a 个人卖家 to state, word for word.
const SellerDeclaration = "该商户已持续从事电子商务经营活动满6个月，且期间经营收入累计超过20万元。"

const (
	maxShortNameBytes = 64
	// maxSealedBytes is the most that one RSA-2048 block can hold.
	maxSealedBytes = 214
)

var (
	phonePattern       = regexp.MustCompile(`^[0-9+-]{5,20}$`)
	bankAccountPattern = regexp.MustCompile(`^[0-9]{5,40}$`)
	documentPattern    = regexp.MustCompile(`^[0-9A-Za-z-]{4,18}$`)
	oldLicencePattern  = regexp.MustCompile(`^[0-9]{15}$`)
)

// checker keeps the first mistake in an application. Its messages quote no value.
type checker struct {
	channel.EnrolmentApplication
	today string
	err   error
}

func (c *checker) require(holds bool, field string, problem reason.Reason) {
	if !holds && c.err == nil {
		c.err = fault.BadField(field, problem)
	}
}

// Check refuses an application that WeChat would refuse, as far as that can be told here.
func Check(a channel.EnrolmentApplication, now time.Time) error {
	c := &checker{EnrolmentApplication: a, today: clock.Date(now)}
	c.text("merchant_shortname", a.ShortName)
	c.require(len(a.ShortName) <= maxShortNameBytes, "merchant_shortname", shortNameTooLong.With())
	c.checkLicence()
	c.checkOwner()
	c.checkBeneficialOwners()
	c.checkBankAccount()
	c.checkContact()
	c.checkStore()
	if a.OrganizationType == channel.PersonalSeller {
		c.require(strings.Contains(a.ExtraText, SellerDeclaration), "business_addition_desc", mustDeclare.With(reason.Text(SellerDeclaration)))
	}
	return c.err
}

func (c *checker) is(types ...channel.OrganizationType) bool {
	return slices.Contains(types, c.OrganizationType)
}

func (c *checker) isUnlicensed() bool { return c.is(channel.MicroMerchant, channel.PersonalSeller) }

func (c *checker) text(field, text string) {
	if text == "" && c.err == nil {
		c.err = fault.Required(field)
	}
	c.require(text == strings.TrimSpace(text), field, outerSpace.With())
	c.require(!strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF }), field, rareCharacter.With())
}

func (c *checker) sealedText(field, text string) {
	c.text(field, text)
	c.require(len(text) <= maxSealedBytes, field, sealedTooLong.With())
}

func (c *checker) checkLicence() {
	const field = "business_license_info"
	if c.isUnlicensed() {
		c.require(c.Licence == nil, field, licenceNotWanted.With())
		return
	}
	c.require(c.Licence != nil, field, requiredForType.With())
	if c.Licence == nil {
		return
	}
	l := *c.Licence
	c.text(field+".business_license_copy", l.Picture)
	c.text(field+".merchant_name", l.Name)
	c.text(field+".legal_person", l.LegalPerson)
	if c.is(channel.SoleProprietor, channel.Company) {
		c.require(l.CertificateType == "", field+".cert_type", certificateNotWanted.With())
		isOldNumber := c.is(channel.SoleProprietor) && oldLicencePattern.MatchString(l.Number)
		c.require(isOldNumber || isCreditCode(l.Number), field+".business_license_number", notACreditCode.With())
	} else {
		c.text(field+".business_license_number", l.Number)
		c.text(field+".cert_type", l.CertificateType)
		c.text(field+".company_address", l.Address)
		c.require(len(l.Period) > 0, field+".business_time", requiredForType.With())
	}
	c.require(len(l.Period) != 1, field+".business_time", periodIncomplete.With())
	if len(l.Period) == 2 {
		c.checkPeriod(field+".business_time[0]", l.Period[0], field+".business_time[1]", l.Period[1])
	}
}

// document is a person's identity document.
type document struct {
	channel.OwnerIdentity
	kind string
}

// checkDocument is given the fields' names in a document of their own.
func (c *checker) checkDocument(prefix string, d document, names channel.OwnerIdentity) {
	c.text(prefix+names.Front, d.Front)
	if d.kind != channel.Passport {
		c.text(prefix+names.Back, d.Back)
	}
	c.sealedText(prefix+names.Name, d.Name)
	c.text(prefix+names.Number, d.Number)
	if isMainland(d.kind) {
		c.require(isIDCardNumber(d.Number), prefix+names.Number, notAnIDNumber.With())
	} else {
		c.require(documentPattern.MatchString(d.Number), prefix+names.Number, notADocumentNumber.With())
	}
	c.checkPeriod(prefix+names.ValidFrom, d.ValidFrom, prefix+names.ValidUntil, d.ValidUntil)
}

func isMainland(documentType string) bool {
	return documentType == "" || documentType == channel.MainlandIDCard
}

// checkPeriod does not ask for 60 days to be left, since WeChat's answers on that disagree.
func (c *checker) checkPeriod(fromField, from, untilField, until string) {
	c.require(isDay(from), fromField, notADay.With())
	c.require(from >= "1900-01-01" && from < c.today, fromField, notBeforeToday.With())
	if until == channel.NoExpiry {
		return
	}
	c.require(isDay(until), untilField, notALastDay.With())
	c.require(until >= c.today, untilField, documentExpired.With())
}

func isDay(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func (c *checker) checkOwner() {
	if c.isUnlicensed() || c.is(channel.GovernmentAgency) {
		c.require(isMainland(c.DocumentType), "id_doc_type", needsIDCard.With())
	}
	c.checkDocument("id_card_info.", document{c.Owner, c.DocumentType}, channel.OwnerIdentity{
		Front: "id_card_copy", Back: "id_card_national", Name: "id_card_name", Number: "id_card_number",
		ValidFrom: "id_card_valid_time_begin", ValidUntil: "id_card_valid_time",
	})
}

func (c *checker) checkBeneficialOwners() {
	for i, person := range c.BeneficialOwners {
		c.require(c.is(channel.Company, channel.SocialOrganization), "ubo_info_list", onlyForCompany.With())
		prefix := fmt.Sprintf("ubo_info_list[%d].", i)
		identity := channel.OwnerIdentity{
			Front: person.Front, Back: person.Back, Name: person.Name, Number: person.Number, ValidFrom: person.ValidFrom, ValidUntil: person.ValidUntil,
		}
		c.checkDocument(prefix, document{identity, person.DocumentType}, channel.OwnerIdentity{
			Front: "ubo_id_doc_copy", Back: "ubo_id_doc_copy_back", Name: "ubo_id_doc_name", Number: "ubo_id_doc_number",
			ValidFrom: "ubo_id_doc_period_begin", ValidUntil: "ubo_id_doc_period_end",
		})
		c.sealedText(prefix+"ubo_id_doc_address", person.Address)
	}
}

// checkBankAccount leaves the name of a corporate account to WeChat, since a licence without a name is registered under a made-up one.
func (c *checker) checkBankAccount() {
	const field = "account_info."
	account := c.BankAccount
	c.text(field+"account_bank", account.Bank)
	c.sealedText(field+"account_name", account.Name)
	if account.Type == channel.PersonalAccount {
		c.require(c.isUnlicensed() || c.is(channel.SoleProprietor), field+"bank_account_type", needsCorporateAccount.With())
		c.require(account.Name == c.Owner.Name, field+"account_name", accountNotOwners.With())
	} else {
		c.require(!c.isUnlicensed(), field+"bank_account_type", needsPersonalAccount.With())
	}
	c.require(bankAccountPattern.MatchString(account.Number), field+"account_number", notAnAccountNumber.With())
	if account.Bank == "其他银行" {
		c.require(account.BranchID != "" || account.Branch != "", field+"bank_name", branchRequired.With())
	}
}

func (c *checker) checkContact() {
	const field = "contact_info."
	contact := c.Contact
	c.require(phonePattern.MatchString(contact.Phone), field+"mobile_phone", notAPhoneNumber.With())
	if contact.Type != channel.AgentAsContact {
		c.require(contact.Name == c.Owner.Name, field+"contact_name", contactNameNotOwners.With())
		c.require(contact.Number == "" || contact.Number == c.Owner.Number, field+"contact_id_card_number", contactNumberNotOwners.With())
		return
	}
	c.require(!c.isUnlicensed(), field+"contact_type", contactMustBeOwner.With())
	identity := channel.OwnerIdentity{
		Front: contact.Front, Back: contact.Back, Name: contact.Name, Number: contact.Number, ValidFrom: contact.ValidFrom, ValidUntil: contact.ValidUntil,
	}
	c.checkDocument(field, document{identity, contact.DocumentType}, channel.OwnerIdentity{
		Front: "contact_id_doc_copy", Back: "contact_id_doc_copy_back", Name: "contact_name", Number: "contact_id_card_number",
		ValidFrom: "contact_id_doc_period_begin", ValidUntil: "contact_id_doc_period_end",
	})
}

func (c *checker) checkStore() {
	const field = "sales_scene_info."
	c.text(field+"store_name", c.Store.Name)
	if c.Store.URL == "" {
		c.require(c.Store.QRCode != "", field+"store_url", storeRequired.With())
		return
	}
	c.require(isWebAddress(c.Store.URL), field+"store_url", notAWebAddress.With())
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	if err != nil {
		return false
	}
	return address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}
