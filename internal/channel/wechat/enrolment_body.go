package wechat

import (
	"cmp"
	"encoding/json"

	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// enrolmentBody is an application as WeChat takes it. Its lists of files and days are JSON inside a string.
type enrolmentBody struct {
	Number           string                    `json:"out_request_no"`
	OrganizationType channel.OrganizationType  `json:"organization_type"`
	ShortName        string                    `json:"merchant_shortname"`
	Licence          *licenceBody              `json:"business_license_info,omitempty"`
	DocumentType     string                    `json:"id_doc_type"`
	IDCard           *channel.OwnerIdentity    `json:"id_card_info,omitempty"`
	OtherDocument    *otherDocumentBody        `json:"id_doc_info,omitempty"`
	BeneficialOwners []channel.BeneficialOwner `json:"ubo_info_list,omitempty"`
	BankAccount      channel.SellerBankAccount `json:"account_info"`
	Contact          channel.SellerContact     `json:"contact_info"`
	Store            channel.SellerStore       `json:"sales_scene_info"`
	Terms            *channel.SellerTerms      `json:"settlement_info,omitempty"`
	Qualifications   string                    `json:"qualifications,omitempty"`
	ExtraFiles       string                    `json:"business_addition_pics,omitempty"`
	ExtraText        string                    `json:"business_addition_desc,omitempty"`
}

type licenceBody struct {
	channel.BusinessLicence
	Period string `json:"business_time,omitempty"`
}

// otherDocumentBody is channel.OwnerIdentity under the names that it has when it is not a mainland identity card.
type otherDocumentBody struct {
	Front      string `json:"id_doc_copy"`
	Back       string `json:"id_doc_copy_back,omitempty"`
	Name       string `json:"id_doc_name"`
	Number     string `json:"id_doc_number"`
	ValidFrom  string `json:"doc_period_begin"`
	ValidUntil string `json:"doc_period_end"`
}

// sealer encrypts the sensitive fields of one request. It remembers their values, and its first failure.
type sealer struct {
	key     platformKey
	private []string
	err     error
}

// seal replaces each value that is not empty with its ciphertext.
func (s *sealer) seal(values ...*string) {
	for _, value := range values {
		if *value == "" {
			continue
		}
		s.private = append(s.private, *value)
		sealed, err := utils.EncryptOAEPWithPublicKey(*value, s.key.key)
		if err != nil {
			s.err = wire.Unsendable(cannotEncrypt.With())
		}
		*value = sealed
	}
}

func (s *sealer) enrolmentBody(number string, a channel.EnrolmentApplication) enrolmentBody {
	body := enrolmentBody{
		Number:           number,
		OrganizationType: a.OrganizationType,
		ShortName:        a.ShortName,
		DocumentType:     cmp.Or(a.DocumentType, channel.MainlandIDCard),
		BankAccount:      a.BankAccount,
		Contact:          a.Contact,
		Store:            a.Store,
		Terms:            a.Terms,
		Qualifications:   listInString(a.Qualifications),
		ExtraFiles:       listInString(a.ExtraFiles),
		ExtraText:        a.ExtraText,
	}
	if a.Licence != nil {
		body.Licence = &licenceBody{BusinessLicence: *a.Licence, Period: listInString(a.Licence.Period)}
		s.private = append(s.private, a.Licence.Number, a.Licence.LegalPerson, a.Licence.Address)
	}

	owner := a.Owner
	s.seal(&owner.Name, &owner.Number)
	if body.DocumentType == channel.MainlandIDCard {
		body.IDCard = &owner
	} else {
		body.OtherDocument = new(otherDocumentBody(owner))
	}
	for _, person := range a.BeneficialOwners {
		person.DocumentType = cmp.Or(person.DocumentType, channel.MainlandIDCard)
		s.seal(&person.Name, &person.Number, &person.Address)
		body.BeneficialOwners = append(body.BeneficialOwners, person)
	}

	if a.Contact.Type == channel.AgentAsContact {
		body.Contact.DocumentType = cmp.Or(a.Contact.DocumentType, channel.MainlandIDCard)
	} else {
		body.Contact.Number = a.Owner.Number // WeChat compares it with whoever signs
	}
	s.seal(&body.Contact.Name, &body.Contact.Number, &body.Contact.Phone)
	s.seal(&body.BankAccount.Name, &body.BankAccount.Number)
	return body
}

func listInString(items []string) string {
	if len(items) == 0 {
		return ""
	}
	text, _ := json.Marshal(items) // strings can always be encoded
	return string(text)
}
