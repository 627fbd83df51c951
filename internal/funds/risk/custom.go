package risk

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/interpreter"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// maxCost bounds an expression's work, in CEL's units of about one step each.
// It must be low, because expressions run while accounts are locked.
const maxCost = 10_000

// RiskRule (自定义风控规则) is a custom rule: a condition that operators write in CEL, and what to do when it is true.
type RiskRule struct { //nolint:revive // the API's document names it, among other rules
	rule.Header
	Name       string      `json:"name" minLength:"1" maxLength:"64" doc:"Two with the same name tie." example:"新账户大额提现"`
	Kind       ledger.Kind `json:"kind,omitempty" enum:"recharge,consume,transfer,gift,withdrawal,order" doc:"Without it, every kind."`
	Expression string      `json:"expression" minLength:"1" maxLength:"4096" doc:"CEL that is true of what the rule acts on. See the manual for its variables." example:"amount >= 100000 && account_age < duration('72h')"`
	Action     Action      `json:"action" enum:"deny,review,observe" doc:"review is for withdrawals: the money stays held until a person decides. An expression that fails counts as true."`
}

// Type implements rule.Rule.
func (*RiskRule) Type() rule.Type { return "risk-rule" }

// Slot implements rule.Rule.
func (r *RiskRule) Slot() string { return r.Name }

// Check implements rule.Rule.
func (r *RiskRule) Check() error {
	if r.Action == Review && r.Kind != ledger.Withdrawal {
		return fault.BadField("action", reviewOnlyWithdrawals.With())
	}
	if err := fault.CheckName("name", r.Name, 64); err != nil {
		return err
	}
	_, err := compile(r.Expression)
	return err
}

// facts are what an expression can see.
type facts struct {
	Intent
	before sums // the owner's, for this kind, without this intent
	now    time.Time
}

// variable is a name that expressions can use.
type variable struct {
	celType   *cel.Type
	value     func(*facts) any
	fromTally bool
}

var variables = map[string]variable{
	"amount":       {cel.IntType, func(f *facts) any { return int64(f.Amount) }, false},
	"kind":         {cel.StringType, func(f *facts) any { return string(f.Kind) }, false},
	"channel":      {cel.StringType, func(f *facts) any { return string(f.Channel) }, false},
	"owner":        {cel.StringType, func(f *facts) any { return f.Subject.Owner }, false},
	"level":        {cel.StringType, func(f *facts) any { return f.Subject.Level }, false},
	"account_age":  {cel.DurationType, func(f *facts) any { return f.now.Sub(f.Subject.OpenedAt) }, false},
	"hour":         {cel.IntType, func(f *facts) any { return int64(f.now.In(clock.Beijing).Hour()) }, false},
	"metadata":     {cel.MapType(cel.StringType, cel.StringType), func(f *facts) any { return labelsOf(f.Metadata) }, false},
	"day_amount":   {cel.IntType, func(f *facts) any { return int64(f.before.Day) }, true},
	"day_count":    {cel.IntType, func(f *facts) any { return f.before.DayCount }, true},
	"month_amount": {cel.IntType, func(f *facts) any { return int64(f.before.Month) }, true},
	"month_count":  {cel.IntType, func(f *facts) any { return f.before.MonthCount }, true},
}

// ResolveName implements interpreter.Activation.
func (f *facts) ResolveName(name string) (any, bool) {
	v, ok := variables[name]
	if !ok {
		return nil, false
	}
	return v.value(f), true
}

// Parent implements interpreter.Activation.
func (*facts) Parent() interpreter.Activation { return nil }

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.ExtendedValidations(), // these catch a malformed duration or pattern when the rule is saved
		cel.Macros(hasLabel),
	}
	for name, v := range variables {
		options = append(options, cel.Variable(name, v.celType))
	}
	return cel.NewEnv(options...)
})

// condition is a compiled expression.
type condition struct {
	program    cel.Program
	readsTally bool // it uses a variable that comes from the owner's tally
}

// compile checks an expression's syntax, type and cost. A mistake in it is a refusal of the field expression.
func compile(expression string) (condition, error) {
	env, err := environment()
	if err != nil {
		return condition{}, fmt.Errorf("set up CEL: %w", err)
	}
	tree, issues := env.Compile(expression)
	if issues.Err() != nil {
		return condition{}, fault.BadField("expression", explainMistake(issues.Errors()[0]))
	}
	if tree.OutputType() != cel.BoolType {
		return condition{}, fault.BadField("expression", notACondition.With(reason.Text(tree.OutputType().String())))
	}
	estimate, err := env.EstimateCost(tree, inputSizes{})
	if err != nil {
		return condition{}, fmt.Errorf("estimate the expression's cost: %w", err)
	}
	if estimate.Max > maxCost {
		return condition{}, fault.BadField("expression", tooCostly.With(reason.Text(strconv.FormatUint(estimate.Max, 10)), reason.Count(maxCost)))
	}
	program, err := env.Program(tree, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return condition{}, fmt.Errorf("build the expression's program: %w", err)
	}
	return condition{program: program, readsTally: readsTally(tree)}, nil
}

// explainMistake quotes CEL's message, unless that is our own from [hasLabel].
func explainMistake(mistake *cel.Error) reason.Reason {
	message := reason.Text(mistake.Message)
	if mistake.Message == hasNeedsLabel.With().String() {
		message = hasNeedsLabel.With()
	}
	return expressionMistake.With(reason.Count(mistake.Location.Column()+1), message)
}

func readsTally(tree *cel.Ast) bool {
	for _, reference := range tree.NativeRep().ReferenceMap() {
		if variables[reference.Name].fromTally {
			return true
		}
	}
	return false
}

// matches evaluates the condition. CEL's error is returned as it is, since it is shown in the hit.
func (c condition) matches(f *facts) (bool, error) {
	value, _, err := c.program.Eval(f)
	if err != nil {
		return false, err
	}
	return value.Value() == true, nil
}

// inputSizes tells the cost estimate how big the variables can be.
type inputSizes struct{}

// EstimateSize bounds the metadata and every string by the limits on labels.
func (inputSizes) EstimateSize(node cost.AstNode) *cost.SizeEstimate {
	switch {
	case len(node.Path()) == 1 && node.Path()[0] == "metadata":
		return &cost.SizeEstimate{Max: ledger.MaxLabels}
	case node.Type() == cel.StringType:
		return &cost.SizeEstimate{Max: ledger.MaxLabelValue}
	}
	return nil
}

// EstimateCallCost leaves the cost of every function to CEL.
func (inputSizes) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}
