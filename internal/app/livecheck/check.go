package livecheck

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

const (
	// questionTimeout bounds a question that has a bill to download. The clients end other calls sooner.
	questionTimeout = 2 * time.Minute
	// maxSilences is how many questions in a row may go unanswered before an account is given up.
	maxSilences = 2
)

// Check asks about every merchant account at once, and moves no money. It passes each account's report
// to deliver as soon as it is complete, so one that hangs holds up no other. It returns after the last.
func Check(ctx context.Context, settings config.Config, options Options, deliver func(Report)) error {
	var accounts []*account
	for _, merchant := range settings.Merchants {
		a, err := openAccount(settings, merchant, options)
		if err != nil {
			return err
		}
		accounts = append(accounts, a)
	}
	reports := make(chan Report)
	for _, a := range accounts {
		go func() { reports <- (&checker{account: a}).run(ctx) }()
	}
	for range accounts {
		report := <-reports
		options.Transcript.addReport(report)
		deliver(report)
	}
	return ctx.Err()
}

// checker asks one account's questions, one after another.
type checker struct {
	*account
	findings []Finding

	keyAccepted bool // the channel has carried out a call that we signed
	keyVerified bool // one of its signatures has verified
	silences    int
	obstacle    *Finding // why no more questions are asked
}

func (c *checker) run(ctx context.Context) Report {
	c.checkCertificates()
	c.checkAPIv3Key(ctx)
	c.checkPayments(ctx)
	c.checkRefunds(ctx)
	c.checkSharing(ctx)
	c.checkRatio(ctx)
	c.checkTransfers(ctx)
	c.checkFeeAccount(ctx)
	c.checkMiniPrograms(ctx)
	c.checkBills(ctx)

	report := Report{Account: c.settings.Name, Heading: fmt.Sprint(c.client)}
	if c.isStandIn() {
		report.Heading += " (its endpoint is on this machine, so these are probably a stand-in's answers)"
	}
	report.Findings = slices.Concat(c.keyFindings(), c.findings, []Finding{c.checkCallbackAddress(ctx)})
	return report
}

// ask puts one question, which must be safe to repeat. Once there is an obstacle it asks nothing.
func (c *checker) ask(ctx context.Context, question func(context.Context) error) answer {
	result := c.askWithoutEvidence(ctx, question)
	if result.understood() {
		c.keyAccepted = true
		// Both clients verify any signature before they believe a reply.
		c.keyVerified = c.keyVerified || result.last.signed
	}
	return result
}

// askWithoutEvidence is ask for a question whose answer is not checked with the configured key.
func (c *checker) askWithoutEvidence(ctx context.Context, question func(context.Context) error) answer {
	if c.obstacle != nil {
		return answer{}
	}
	limited, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	result := c.use(limited, question)
	if result.code() == badSignature {
		result = c.use(limited, question) // WeChat spoils a signature now and then, to see that merchants verify
	}
	switch {
	case result.last.answered:
		c.silences = 0
	case result.sent:
		c.silences++
	}
	switch {
	case ctx.Err() != nil:
		c.obstacle = new(finding(Unknown, "connection", "The check was interrupted."))
	case c.silences >= maxSilences:
		c.obstacle = new(finding(Missing, "connection",
			"%s does not answer (%v). Check endpoint, and this machine's network, firewall and HTTPS_PROXY.", c.title, result.err))
	case !c.keyVerified:
		c.obstacle = c.keyObstacle(result)
	}
	return result
}

// add records a finding. After an obstacle no question has a real answer, so it records nothing.
func (c *checker) add(verdict Verdict, topic, format string, args ...any) {
	if c.obstacle == nil {
		c.findings = append(c.findings, finding(verdict, topic, format, args...))
	}
}

// addFailure records an error. Only a refusal for the account's set-up gets the verdict and the remedy; any other proves nothing.
func (c *checker) addFailure(verdict Verdict, topic string, result answer, remedy string) {
	switch {
	case result.outcome() == channel.Misconfigured:
		c.add(verdict, topic, "%s refuses it (%v). %s", c.title, result.err, remedy)
	case result.err == nil:
		c.add(Unknown, topic, "%s answered as if it knew a number that was just made up.", c.title)
	default:
		c.add(Unknown, topic, "The answer proves nothing either way (%v).", result.err)
	}
}
