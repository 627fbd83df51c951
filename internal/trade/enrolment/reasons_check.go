package enrolment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// What is wrong with a field of an application. None of these quotes a value, since the values are personal data.
var (
	shortNameTooLong = reason.Define("enrolment.short_name_too_long",
		"may have 64 bytes, which is 21 Chinese characters",
		"最多 64 个字节，即 21 个汉字")
	sealedTooLong = reason.Define("enrolment.sealed_too_long",
		"may have 214 bytes, which is 71 Chinese characters",
		"最多 214 个字节，即 71 个汉字")
	outerSpace    = reason.Define("enrolment.outer_space", "must not begin or end with a space", "首尾不能有空格")
	rareCharacter = reason.Define("enrolment.rare_character",
		"has a character that WeChat does not take, such as an emoji",
		"含有微信不支持的字符，例如表情符号")
	licenceNotWanted = reason.Define("enrolment.licence_not_wanted",
		"must be left out for a 小微 seller or a 个人卖家",
		"不用填写：小微商户和个人卖家没有营业执照")
	requiredForType      = reason.Define("enrolment.required_for_type", "is required for this organization_type", "对该主体类型是必填项")
	certificateNotWanted = reason.Define("enrolment.certificate_not_wanted",
		"must be left out for a business",
		"不用填写：企业和个体工商户使用营业执照")
	notACreditCode = reason.Define("enrolment.not_a_credit_code",
		"must be a unified social credit code: 18 digits and capitals that start with 9, with the right check character",
		"有误：统一社会信用代码由 18 位数字和大写字母组成，以 9 开头，末位是校验码。请对照营业执照核对")
	periodIncomplete = reason.Define("enrolment.period_incomplete",
		"must have a first day, and a last day or 长期",
		"必须有开始日期，以及结束日期或“长期”")
	notAnIDNumber = reason.Define("enrolment.not_an_id_number",
		"must be 17 digits and a check digit or X that agrees with them; look for a typing mistake",
		"有误：应为 17 位数字加 1 位相符的校验码（数字或 X），请检查是否输错")
	notADocumentNumber = reason.Define("enrolment.not_a_document_number",
		"must be 4 to 18 letters and digits",
		"必须是 4 到 18 位字母或数字")
	notADay        = reason.Define("enrolment.not_a_day", "must be a day, as YYYY-MM-DD", "必须是日期，格式如 2026-01-05")
	notBeforeToday = reason.Define("enrolment.not_before_today", "must be before today", "必须早于今天")
	notALastDay    = reason.Define("enrolment.not_a_last_day",
		"must be a day, as YYYY-MM-DD, or 长期",
		"必须是日期（格式如 2026-01-05）或“长期”")
	documentExpired = reason.Define("enrolment.document_expired",
		"has passed: the document is no longer valid",
		"已过，证件已失效，请使用有效的证件")
	needsIDCard = reason.Define("enrolment.needs_id_card",
		"must be a mainland identity card for this organization_type",
		"对该主体类型只能是中国大陆居民身份证")
	onlyForCompany = reason.Define("enrolment.only_for_company",
		"is only for a company or a social organisation",
		"只有企业和社会组织需要填写")
	needsCorporateAccount = reason.Define("enrolment.needs_corporate_account",
		"must be 74, a corporate account, for this organization_type",
		"对该主体类型只能是对公账户（74）")
	needsPersonalAccount = reason.Define("enrolment.needs_personal_account",
		"must be 75, a personal account, for this organization_type",
		"对该主体类型只能是对私账户（75）")
	accountNotOwners = reason.Define("enrolment.account_not_owners",
		"of a personal account must be the owner's id_card_name",
		"必须与经营者/法人姓名一致，因为这是对私账户")
	notAnAccountNumber = reason.Define("enrolment.not_an_account_number", "must be digits, without spaces", "只能是数字，不能有空格")
	branchRequired     = reason.Define("enrolment.branch_required",
		"or bank_branch_id is required for 其他银行",
		"或联行号必须填写一项，因为开户银行是“其他银行”")
	notAPhoneNumber = reason.Define("enrolment.not_a_phone_number",
		"must be 5 to 20 digits, and may have + and -",
		"必须是 5 到 20 位数字，可以带 + 和 -")
	contactNameNotOwners = reason.Define("enrolment.contact_name_not_owners",
		"must be the owner's id_card_name, unless contact_type is 66",
		"必须与经营者/法人姓名一致，除非超级管理员是经办人（66）")
	contactNumberNotOwners = reason.Define("enrolment.contact_number_not_owners",
		"must be the owner's, unless contact_type is 66",
		"必须与经营者/法人的证件号码一致，除非超级管理员是经办人（66）")
	contactMustBeOwner = reason.Define("enrolment.contact_must_be_owner",
		"must be 65, the owner, for this organization_type",
		"对该主体类型只能是经营者/法人本人（65）")
	storeRequired  = reason.Define("enrolment.store_required", "or store_qr_code is required", "或店铺二维码必须填写一项")
	notAWebAddress = reason.Define("enrolment.not_a_web_address",
		"must begin with https:// or http://",
		"必须以 https:// 或 http:// 开头")
	mustDeclare = reason.Define("enrolment.must_declare",
		"of a 个人卖家 must declare: {declaration}",
		"必须包含个人卖家的声明：{declaration}")
)

// Why a file cannot be used.
var (
	fileEmpty       = reason.Define("enrolment.file_empty", "file is empty", "文件是空的，请重新选择")
	fileWrongFormat = reason.Define("enrolment.file_wrong_format",
		"file is a {formats} picture, whatever its name says. WeChat takes JPG, PNG, BMP and PDF: export it as JPG, since renaming it changes nothing",
		"文件实际是 {formats} 图片，而微信只接受 JPG、PNG、BMP 和 PDF。请导出为 JPG，只改后缀无效")
	fileNotAPicture = reason.Define("enrolment.file_not_a_picture",
		"file is not a picture that can be used, whatever its name says. WeChat takes JPG, PNG, BMP and PDF; send the file's own bytes, and not base64",
		"文件不是可用的图片，微信只接受 JPG、PNG、BMP 和 PDF。请上传原始文件，不要改后缀或转换编码")
	pdfTooLarge = reason.Define("enrolment.pdf_too_large",
		"file is a PDF of more than 7.5 MB, which is WeChat's limit",
		"PDF 文件超过了微信 7.5 MB 的上限，请压缩后再上传")
	pictureTooLarge = reason.Define("enrolment.picture_too_large",
		"file is a picture of more than 5 MB, which is WeChat's limit; scale it down",
		"图片超过了微信 5 MB 的上限，请缩小后再上传")
)
