package console

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// tagKinds gives each kind of tag its network.
var tagKinds = []struct {
	kind    rebate.TagKind
	network network.Name
}{
	{"relation", network.Taobao},
	{"member", network.Taobao},
	{"ad_slot", network.Taobao},
	{"sub_union", network.JD},
	{"position", network.JD},
}

func tagFieldName(kind rebate.TagKind) string { return "tags." + string(kind) }

// tagFields has a field for each kind of tag, with a promoter's values of that kind.
func tagFields(tags []rebate.Tag) (all []field) {
	for _, k := range tagKinds {
		f := field{name: tagFieldName(k.kind), label: term(k.network).text.join(" · ", term(k.kind).text)}
		all = append(all, f.withValue(tagText(tagsOfKind(tags, k.kind))).optional())
	}
	all[0] = all[0].withHint("Put commas between several.", "多个标识用逗号分隔。")
	return all
}

func tagsOfKind(tags []rebate.Tag, kind rebate.TagKind) []rebate.Tag {
	return slices.DeleteFunc(slices.Clone(tags), func(t rebate.Tag) bool { return t.Kind != kind })
}

func tagText(tags []rebate.Tag) string {
	values := make([]string, len(tags))
	for i, tag := range tags {
		values[i] = tag.Value
	}
	return strings.Join(values, ", ")
}

// readTags reads the tags of every kind. A field that was left alone keeps its present tags letter for letter,
// since one that came through the API may hold a comma or a full-width character.
func readTags(f *form, present []rebate.Tag) []rebate.Tag {
	isSeparator := func(r rune) bool { return r == ',' || r == '、' || unicode.IsControl(r) }
	tags := []rebate.Tag{}
	for _, k := range tagKinds {
		typed := f.text(tagFieldName(k.kind))
		shown := tagsOfKind(present, k.kind)
		if typed == strings.TrimSpace(tagText(shown)) {
			tags = append(tags, shown...)
			continue
		}
		for value := range strings.FieldsFuncSeq(width.Fold.String(typed), isSeparator) {
			if strings.TrimSpace(value) != "" {
				tags = append(tags, rebate.Tag{Kind: k.kind, Value: strings.TrimSpace(value)})
			}
		}
	}
	return tags
}

var badTag = reason.Define("console.bad_tag",
	"has {value}, which is no tag: one has up to 80 visible characters, and is not 0",
	"中的{value}不是有效的推广标识：最多 80 个可见字符，且不能是 0")

// atTagField moves a refusal of one of the tags, which the API names by its index, to the field in which it was typed.
func atTagField(tags []rebate.Tag, err error) error {
	refusal := fault.From(err)
	if refusal == nil {
		return err
	}
	for i, tag := range tags {
		if refusal.Field != fmt.Sprintf("tags[%d].value", i) {
			continue
		}
		if refusal.Kind == fault.Invalid {
			return fault.BadField(tagFieldName(tag.Kind), badTag.With(reason.Quoted(tag.Value)))
		}
		return refusal.On(tagFieldName(tag.Kind))
	}
	return err
}

func addPromoter() action[rebate.Promoter] {
	wallet := recordInput("account", "Wallet", "钱包", accountRecord).optional().withHint("Without one, a wallet is opened.", "留空则自动开立。")
	return action[rebate.Promoter]{
		name:          "create",
		title:         words{"Add a promoter", "添加推广者"},
		role:          user.Finance,
		needsNoRecord: true,
		about:         words{"From now on, affiliate orders that have one of their tags are theirs.", "此后带有其推广标识的联盟订单将自动归属该推广者。"},
		fields:        fields[rebate.Promoter](append([]field{input("name", "Name", "名称"), ownIDField, wallet}, tagFields(nil)...)...),
		do: func(v *visit, _ rebate.Promoter, f *form) (outcome, error) {
			request := rebate.PromoterRequest{Reference: f.text("reference"), Name: f.text("name"), Account: f.text("account"), Tags: readTags(f, nil)}
			if err := validate(f, request); err != nil {
				return outcome{}, atTagField(request.Tags, err)
			}
			added, err := v.Rebates.AddPromoter(v.ctx, v.caller(), request)
			if err != nil {
				return outcome{}, atTagField(request.Tags, err)
			}
			if added.Replay {
				return existsAlready(added.Record.Number), nil
			}
			return succeeded().leadingTo(pageOf(added.Record.Number)), nil
		},
	}
}

func changePromoter() action[rebate.Promoter] {
	return action[rebate.Promoter]{
		name:  "change",
		title: words{"Change details and tags", "修改资料与推广标识"},
		role:  user.Finance,
		about: words{
			"Orders that have a promoter keep them. To match those that have none, use “Match with promoters again” under Affiliate orders.",
			"已归属的订单不受影响。如需匹配此前未归属的订单，请在“联盟订单”中使用“重新归属”。",
		},
		fields: func(_ *visit, p rebate.Promoter) []field {
			wallet := recordInput("account", "Wallet", "钱包", accountRecord).withValue(p.Account).withHint(
				"It can be changed only once the present one is closed.", "当前钱包销户后才能更换。")
			return append(append([]field{input("name", "Name", "名称").withValue(p.Name), wallet}, tagFields(p.Tags)...), reasonField)
		},
		do: func(v *visit, p rebate.Promoter, f *form) (outcome, error) {
			tags := readTags(f, p.Tags)
			change := rebate.PromoterChange{Name: f.text("name"), Account: f.text("account"), Tags: &tags}
			if err := validate(f, change); err != nil {
				return outcome{}, atTagField(tags, err)
			}
			_, err := v.Rebates.ChangePromoter(v.ctx, v.caller(), p.Number, change)
			return succeeded(), atTagField(tags, err)
		},
	}
}
