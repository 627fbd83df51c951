package console

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
)

// maxApplicationUpload is the most that all the files of one application may have. They are held in memory.
const maxApplicationUpload = 32 << 20

var aboutApplication = words{
	"Names, numbers and pictures go to WeChat, and are not kept here. If the form is refused, choose the files again. Pictures are JPG, PNG or BMP, up to 5 MB.",
	"姓名、证件号、账号和图片仅转交微信，本系统不保存。提交被拒后需重新选择文件。图片限 JPG、PNG、BMP，每张不超过 5 MB。",
}

// The parts of an application, with which its fields' names begin.
const (
	licencePart = "business_license_info."
	ownerPart   = "id_card_info."
	bankPart    = "account_info."
	contactPart = "contact_info."
	storePart   = "sales_scene_info."
)

func applicationFields() []field {
	var types []option
	for _, t := range []channel.OrganizationType{channel.MicroMerchant, channel.SoleProprietor, channel.Company, channel.PersonalSeller} {
		types = append(types, option{string(t), organizationTypes[t]})
	}
	picture := func(name, en, zh string) field { return input(name, en, zh).ofKind(fileInput) }
	licensed := func(f field) field {
		return f.optional().withHint("For a sole proprietor or a company.", "个体工商户、企业必填。")
	}
	ofAgent := func(f field) field {
		return f.optional().withHint("Only if the contact is an agent.", "超级管理员为经办人时必填。")
	}
	return []field{
		choice("organization_type", "Type", "主体类型", channel.MicroMerchant, types),
		input("merchant_shortname", "Short name", "商户简称").withHint("Buyers see it. At most 21 Chinese characters.", "将展示给买家，最多 21 个汉字。"),

		licensed(picture(licencePart+"business_license_copy", "Business licence", "营业执照照片")),
		licensed(input(licencePart+"business_license_number", "Unified social credit code", "统一社会信用代码")),
		licensed(input(licencePart+"merchant_name", "Name on the licence", "营业执照上的名称")),

		picture(ownerPart+"id_card_copy", "Owner's identity card, portrait side", "经营者/法人身份证人像面"),
		picture(ownerPart+"id_card_national", "Owner's identity card, emblem side", "经营者/法人身份证国徽面"),
		input(ownerPart+"id_card_name", "Owner's name", "经营者/法人姓名"),
		input(ownerPart+"id_card_number", "Owner's identity number", "身份证号码").withHint("18 characters; the last one checks the others.", "18 位，系统会核对末位校验码。"),
		input(ownerPart+"id_card_valid_time_begin", "Valid from", "身份证有效期开始日期").ofKind(dateInput),
		input(ownerPart+"id_card_valid_time", "Valid until", "身份证有效期结束日期").ofKind(dateInput).optional().withHint("Leave it empty for 长期.", "长期有效的请留空。"),

		choice(bankPart+"bank_account_type", "Bank account", "账户类型", channel.PersonalAccount, []option{
			{channel.PersonalAccount, words{"The owner's personal account", "对私账户（经营者本人）"}},
			{channel.CorporateAccount, words{"A corporate account", "对公账户"}},
		}).withHint("A company needs a corporate one, and a seller without a licence a personal one.", "企业须用对公账户；小微商户、个人卖家须用对私账户。"),
		input(bankPart+"account_bank", "Bank", "开户银行").withHint("WeChat's name for it, such as 工商银行, or 其他银行.", "如“工商银行”；非直连银行请填“其他银行”。"),
		input(bankPart+"bank_name", "Branch", "开户银行全称（含支行）").optional().withHint("Required for 其他银行.", "开户银行为“其他银行”时必填。"),
		input(bankPart+"account_name", "Account's name", "开户名称").optional().withHint("If left empty, the owner's name or the licence's.", "留空则对私取经营者姓名，对公取营业执照上的名称。"),
		input(bankPart+"account_number", "Account's number", "银行账号"),

		choice(contactPart+"contact_type", "Contact, who signs", "超级管理员（签约人）", channel.OwnerAsContact, []option{
			{channel.OwnerAsContact, words{"The owner", "经营者/法人"}},
			{channel.AgentAsContact, words{"An agent", "经办人"}},
		}),
		input(contactPart+"mobile_phone", "Contact's telephone", "超级管理员手机号"),
		ofAgent(input(contactPart+"contact_name", "Agent's name", "经办人姓名")),
		ofAgent(input(contactPart+"contact_id_card_number", "Agent's identity number", "经办人身份证号码")),
		ofAgent(picture(contactPart+"contact_id_doc_copy", "Agent's identity card, portrait side", "经办人身份证人像面")),
		ofAgent(picture(contactPart+"contact_id_doc_copy_back", "Agent's identity card, emblem side", "经办人身份证国徽面")),
		ofAgent(input(contactPart+"contact_id_doc_period_begin", "Agent's card valid from", "经办人身份证有效期开始日期").ofKind(dateInput)),
		input(contactPart+"contact_id_doc_period_end", "Agent's card valid until", "经办人身份证有效期结束日期").ofKind(dateInput).optional().
			withHint("Leave it empty for 长期.", "长期有效的请留空。"),

		input(storePart+"store_name", "Store's name", "店铺名称"),
		input(storePart+"store_url", "Store's link", "店铺链接").optional().withHint("This or the QR code is required.", "与店铺二维码二选一必填。"),
		picture(storePart+"store_qr_code", "Store's QR code", "店铺二维码或小程序码").optional(),
		picture("qualifications", "Permit", "特殊资质").optional().withHint("If the trade needs one.", "所属行业有要求时上传。"),
		picture("business_addition_pics", "Further document", "补充材料").optional().withHint("A picture, or a PDF up to 7.5 MB.", "图片，或不超过 7.5 MB 的 PDF。"),
		input("business_addition_desc", "Further statement", "补充说明").ofKind(linesInput).optional().withHint(
			"A personal seller must declare: "+enrolment.SellerDeclaration, "个人卖家须声明："+enrolment.SellerDeclaration),
	}
}

// digits reads a number as people type it: in groups, in full width, or with a small x.
func (f *form) digits(name string) string {
	return strings.ToUpper(strings.Join(strings.Fields(width.Fold.String(f.text(name))), ""))
}

// applicationIn reads the form. It is given the media id of each file, by its field's name.
func applicationIn(f *form, media map[string]string) channel.EnrolmentApplication {
	a := channel.EnrolmentApplication{
		OrganizationType: channel.OrganizationType(f.text("organization_type")),
		ShortName:        f.text("merchant_shortname"),
		Owner: channel.OwnerIdentity{
			Front:      media[ownerPart+"id_card_copy"],
			Back:       media[ownerPart+"id_card_national"],
			Name:       f.text(ownerPart + "id_card_name"),
			Number:     f.digits(ownerPart + "id_card_number"),
			ValidFrom:  f.text(ownerPart + "id_card_valid_time_begin"),
			ValidUntil: cmp.Or(f.text(ownerPart+"id_card_valid_time"), channel.NoExpiry),
		},
		BankAccount: channel.SellerBankAccount{
			Type:   f.text(bankPart + "bank_account_type"),
			Bank:   f.text(bankPart + "account_bank"),
			Branch: f.text(bankPart + "bank_name"),
			Number: f.digits(bankPart + "account_number"),
		},
		Store:          channel.SellerStore{Name: f.text(storePart + "store_name"), URL: f.text(storePart + "store_url"), QRCode: media[storePart+"store_qr_code"]},
		Qualifications: strings.Fields(media["qualifications"]),
		ExtraFiles:     strings.Fields(media["business_addition_pics"]),
		ExtraText:      f.text("business_addition_desc"),
	}
	a.Contact = contactIn(f, media, a.Owner)

	holder := a.Owner.Name
	licence := channel.BusinessLicence{
		Picture: media[licencePart+"business_license_copy"],
		Number:  f.digits(licencePart + "business_license_number"),
		Name:    f.text(licencePart + "merchant_name"),
	}
	needsLicence := a.OrganizationType == channel.SoleProprietor || a.OrganizationType == channel.Company
	if needsLicence || cmp.Or(licence.Picture, licence.Number, licence.Name) != "" {
		licence.LegalPerson = a.Owner.Name
		a.Licence = &licence
		if a.BankAccount.Type == channel.CorporateAccount {
			holder = licence.Name
		}
	}
	a.BankAccount.Name = cmp.Or(f.text(bankPart+"account_name"), holder)
	return a
}

func contactIn(f *form, media map[string]string, owner channel.OwnerIdentity) channel.SellerContact {
	contact := channel.SellerContact{Type: f.text(contactPart + "contact_type"), Name: f.text(contactPart + "contact_name"), Phone: f.digits(contactPart + "mobile_phone")}
	if contact.Type != channel.AgentAsContact {
		contact.Name = cmp.Or(contact.Name, owner.Name)
		return contact
	}
	contact.Number = f.digits(contactPart + "contact_id_card_number")
	contact.Front = media[contactPart+"contact_id_doc_copy"]
	contact.Back = media[contactPart+"contact_id_doc_copy_back"]
	contact.ValidFrom = f.text(contactPart + "contact_id_doc_period_begin")
	contact.ValidUntil = cmp.Or(f.text(contactPart+"contact_id_doc_period_end"), channel.NoExpiry)
	return contact
}

// uploadApplication passes the form's files to WeChat, and returns the application. A form with a mistake sends no file.
func (v *visit) uploadApplication(f *form, merchantAccount string) (channel.EnrolmentApplication, error) {
	var chosen []string
	media := map[string]string{}
	for _, field := range applicationFields() {
		if field.kind == fileInput && f.files[field.name] != nil {
			chosen = append(chosen, field.name)
			media[field.name] = "pending"
		}
	}
	draft := applicationIn(f, media)
	if err := enrolment.Check(draft, v.now()); err != nil {
		return draft, err
	}
	if err := validate(f, draft); err != nil {
		return draft, err
	}
	for _, name := range chosen {
		id, err := v.uploadMedia(f, name, merchantAccount)
		if refusal := fault.From(err); refusal != nil {
			return draft, refusal.On(name)
		}
		if err != nil {
			return draft, err
		}
		media[name] = id
	}
	return applicationIn(f, media), nil
}

func (v *visit) uploadMedia(f *form, name, merchantAccount string) (string, error) {
	file, err := f.files[name].Open()
	if err != nil {
		return "", fmt.Errorf("open the uploaded file: %w", err)
	}
	defer file.Close()
	content := make([]byte, f.files[name].Size)
	if _, err := io.ReadFull(file, content); err != nil {
		return "", fmt.Errorf("read the uploaded file: %w", err)
	}
	media, err := v.Enrolments.Upload(v.ctx, merchantAccount, content)
	return media.MediaID, err
}

// mayReplace lets only finance start what would move a supplier's money to another sub-merchant.
func (v *visit) mayReplace(subMerchant string) error {
	if subMerchant != "" && !v.may(user.Finance) {
		return fault.New(fault.Forbidden, "missing_role", replacingNeedsFinance.With(reason.Text(subMerchant)))
	}
	return nil
}

func merchantAccountField(names []string) field {
	var options []option
	for _, name := range names {
		options = append(options, option{name, plain(name)})
	}
	return input("merchant_account", "Merchant account", "商户账户").withOptions(options...)
}

func enrolLeader() action[leaderRow] {
	return action[leaderRow]{
		name:      "enrol",
		title:     words{"Enrol at WeChat", "提交微信进件"},
		about:     aboutApplication,
		role:      user.Operator,
		personal:  true,
		maxUpload: maxApplicationUpload,
		fields: func(v *visit, _ leaderRow) []field {
			account := merchantAccountField(v.Enrolments.Platforms()).withHint("Only a 收付通 platform can enrol.", "仅收付通平台账户可以进件。")
			return append([]field{account}, applicationFields()...)
		},
		do: func(v *visit, l leaderRow, f *form) (_ outcome, err error) {
			request := enrolment.EnrolmentRequest{Reference: f.reference, MerchantAccount: f.text("merchant_account")}
			current, _ := l.Collector(request.MerchantAccount)
			if err := v.mayReplace(current.SubMerchant); err != nil {
				return outcome{}, err
			}
			request.EnrolmentApplication, err = v.uploadApplication(f, request.MerchantAccount)
			if err != nil {
				return outcome{}, err
			}
			submitted, err := v.Enrolments.Submit(v.ctx, v.caller(), l.Number, request)
			return enrolmentOutcome(submitted.Record), err
		},
	}
}

func amendEnrolment() action[enrolment.Enrolment] {
	return action[enrolment.Enrolment]{
		name:       "amend",
		title:      words{"Send the application again", "重新提交资料"},
		about:      words{"Enter all of it again.", "请重新填写全部资料。"}.join(" ", aboutApplication),
		role:       user.Operator,
		personal:   true,
		maxUpload:  maxApplicationUpload,
		offeredFor: func(e enrolment.Enrolment) bool { return e.Status.TakesApplication() },
		fields:     amendmentFields,
		do: func(v *visit, e enrolment.Enrolment, f *form) (outcome, error) {
			if err := v.mayReplace(e.Replaces); err != nil {
				return outcome{}, err
			}
			application, err := v.uploadApplication(f, e.MerchantAccount)
			if err != nil {
				return outcome{}, err
			}
			e, err = v.Enrolments.Amend(v.ctx, v.caller(), e.Number, application)
			return enrolmentOutcome(e), err
		},
	}
}

// amendmentFields have what is known of the last application, and each of WeChat's reasons beside its item.
func amendmentFields(_ *visit, e enrolment.Enrolment) []field {
	known := map[string]string{"organization_type": string(e.OrganizationType), "merchant_shortname": e.ShortName}
	all := applicationFields()
	for i, f := range all {
		all[i].value = cmp.Or(known[f.name], f.value)
		at := slices.IndexFunc(e.Rejections, func(r channel.Rejection) bool { return labelOfItem(r.Field) == f.label })
		if at >= 0 {
			all[i].hint = words{"Rejected: %s", "驳回原因：%s"}.format(e.Rejections[at].Reason)
		}
	}
	return all
}
