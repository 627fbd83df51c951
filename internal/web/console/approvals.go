package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// awaitsApproval is the outcome of making a proposal.
func awaitsApproval(a approval.Approval) outcome {
	note := words{"Nothing is posted until a second person approves it under Approvals.", "已提交，尚未入账。请他人在“复核”中批准。"}
	if a.Kind == approval.Redirection {
		note = words{"Nothing is sent until a second person approves it under Approvals.", "已提交，尚未发往微信支付。请他人在“复核”中批准。"}
	}
	if a.Kind == approval.PayoutDetails {
		note = words{"Nothing changes until a second person approves it under Approvals.", "已提交，尚未生效。请他人在“复核”中批准。"}
	}
	return waiting(note).leadingTo(pageOf(a.Number))
}

func (v *visit) approvals() *approval.Service {
	return &approval.Service{DB: v.DB, Directory: v.Directory, Orders: v.Orders, Debts: v.Debts, Payments: v.Payments, Leaders: v.Leaders, Wallets: v.Wallets}
}

// withApproval completes an action that needs a second person (复核). The action posts nothing: it stores a proposal for approval.
func withApproval[T any](a action[T], proposalOf func(T, *form) approval.Proposal) action[T] {
	return withApprovalOf(a, func(_ *visit, record T, f *form) (approval.Proposal, error) {
		p := proposalOf(record, f)
		return p, f.err
	})
}

// withApprovalOf is withApproval for a proposal that takes a service to make.
func withApprovalOf[T any](a action[T], proposalOf func(*visit, T, *form) (approval.Proposal, error)) action[T] {
	a.role = user.Finance
	a.about = a.about.join(" ", words{"A second person must approve it.", "需由他人复核后方可生效。"})
	a.preview = func(v *visit, record T, f *form) (table, error) {
		p, err := proposalOf(v, record, f)
		if err != nil {
			return table{}, err
		}
		if err := v.approvals().Check(v.ctx, v.application, p); err != nil {
			return table{}, err
		}
		return v.proposalTable(p)
	}
	a.do = func(v *visit, record T, f *form) (outcome, error) {
		p, err := proposalOf(v, record, f)
		if err != nil {
			return outcome{}, err
		}
		proposed, err := v.approvals().Propose(v.ctx, v.caller(), f.reference, p)
		if err != nil {
			return outcome{}, err
		}
		return awaitsApproval(proposed.Record), nil
	}
	return a
}

// proposalTable previews a proposal. Money received outside the channels may bear a fee, so that is shown too.
func (v *visit) proposalTable(p approval.Proposal) (table, error) {
	columns := proposalColumns()
	if p.Kind == approval.Recharge {
		t, err := v.approvals().TryCredit(v.ctx, v.application, p)
		if err != nil {
			return table{}, err
		}
		columns = append(columns, col("Fee, taken from it", "其中扣收手续费", func(approval.Approval) cell { return yuan(t.Fee) }))
	}
	return tableOf([]approval.Approval{{Proposal: p}}, columns...), nil
}

func proposalAmount(a approval.Approval) cell {
	return cellIf(a.Kind == approval.PayoutDetails, cell{look: asFigure}, quantity(a.Amount, a.Unit()))
}

func proposalDestination(a approval.Approval) cell {
	if a.Payout != nil {
		return payoutChangeCell(*a.Payout)
	}
	return destinationCell(a.Destination)
}

func approvalStatus(a approval.Approval) cell {
	inForce := a.Kind == approval.PayoutDetails && a.Status == approval.Applied
	return cellIf(inForce, badge(goodBadge, "Changed", "已生效"), status(a.Status))
}

// isApprovedAlone reports whether a proposal names an account that its approver must look at.
func isApprovedAlone(a approval.Approval) bool {
	return a.Kind == approval.Redirection || a.Kind == approval.PayoutDetails
}

func proposalColumns() []column[approval.Approval] {
	return []column[approval.Approval]{
		col("Kind", "类型", func(a approval.Approval) cell { return term(a.Kind) }),
		col("About", "对象", func(a approval.Approval) cell { return nameOrNumber(a.Subject) }),
		col("Amount", "金额", proposalAmount),
		col("Sent to", "款项去向", proposalDestination),
		col("Reason or evidence", "原因或凭据", func(a approval.Approval) cell { return text(a.Reason) }),
	}
}

func approvals() register[approval.Approval, approval.Filter] {
	type record = approval.Approval
	columns := []column[record]{
		col("Number", "单号", func(a record) cell { return number(a.Number) }),
		col("Status", "状态", approvalStatus),
	}
	columns = append(columns, proposalColumns()...)
	columns = append(columns,
		col("Proposed by", "提交人", func(a record) cell { return actor(a.Actor) }),
		col("Proposed", "提交时间", func(a record) cell { return timestamp(a.CreatedAt) }),
		detailCol("Decided by", "复核人", func(a record) cell { return actor(a.DecidedBy) }),
		detailCol("Decided", "复核时间", func(a record) cell { return timestamp(a.DecidedAt) }),
		detailCol("Posted as", "入账单号", func(a record) cell { return cellIf(a.Status == approval.Applied, number(a.Posting), cell{}) }),
	)
	return register[record, approval.Filter]{
		tab:         tab{path: "approvals", title: words{"Approvals", "复核"}},
		noun:        words{"Approval", "复核单"},
		hasTimeline: true,
		empty: words{
			"Adjustments, repayments, write-offs, outside payouts, payout details and redirections of refunds wait here for a second person.",
			"佣金和余额调整、登记还款、核销、线下支付、收款信息修改和异常退款提交后，在这里等待他人复核。",
		},
		list: func(v *visit, f approval.Filter, p db.Paging) (db.Page[record], error) {
			return approval.List(v.ctx, v.DB, v.application, f, p)
		},
		key:     func(a record) string { return a.Number },
		find:    func(v *visit, n string) (record, error) { return approval.Find(v.ctx, v.DB, v.application, n) },
		columns: columns,
		actions: []action[record]{approveProposal(), approveRedirection(), approvePayoutChange(), revealProposedPayout(), rejectProposal()},
	}
}

func approveProposal() action[approval.Approval] {
	return action[approval.Approval]{
		name:       "approve",
		title:      words{"Approve and post", "复核并入账"},
		role:       user.Finance,
		bulk:       true,
		danger:     true,
		about:      words{"Exactly this amount is posted, once. You cannot approve your own.", "按所示金额入账，且只入账一次。不能复核自己提交的申请。"},
		offeredFor: func(a approval.Approval) bool { return a.Open() && !isApprovedAlone(a) },
		checkKind:  checkApprovedInBulk,
		fields:     fields[approval.Approval](reasonField.optional()),
		do: func(v *visit, a approval.Approval, f *form) (outcome, error) {
			if err := checkApprovedInBulk(a); err != nil {
				return outcome{}, err
			}
			return outcomeOf(v.approvals().Approve(v.ctx, v.caller(), a.Number, f.reason()))
		},
	}
}

// checkApprovedInBulk refuses a proposal that must be approved from its own page. Its row can be ticked all the same, to be rejected.
func checkApprovedInBulk(a approval.Approval) error {
	if isApprovedAlone(a) {
		return errOtherApproval(a)
	}
	return nil
}

func rejectProposal() action[approval.Approval] {
	return action[approval.Approval]{
		name:       "reject",
		title:      words{"Reject", "驳回"},
		role:       user.Finance,
		bulk:       true,
		danger:     true,
		about:      words{"Nothing is posted. You can withdraw your own in this way.", "不入账。也可用于撤回自己提交的申请。"},
		offeredFor: func(a approval.Approval) bool { return a.Status == approval.Proposed },
		fields:     fields[approval.Approval](reasonField),
		do: func(v *visit, a approval.Approval, f *form) (outcome, error) {
			return outcomeOf(v.approvals().Reject(v.ctx, v.caller(), a.Number, f.reason()))
		},
	}
}
