package doctor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/internal/chain"
	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

// The links beside those of authproviders.
const (
	linkTrigger = "trigger"
	linkHost    = "host"
	linkRole    = "role"
	linkKey     = "key" // stands for the role with a connection string
	linkCount   = "count"
)

// attempt is one pass along the chain.
type attempt struct {
	steps  []authproviders.Step
	answer chain.Answer
	err    error
}

func try(ctx context.Context, c *chain.Chain, t lint.Trigger) (a attempt) {
	match, err := c.Store.Find(ctx, keda.Request{Namespace: t.Object.Namespace, Name: t.Object.Name, Metadata: t.Metadata})
	if err != nil {
		return attempt{err: err}
	}
	a.answer, a.err = c.Ask(ctx, chain.Question{Match: match, Trace: func(step authproviders.Step) { a.steps = append(a.steps, step) }})
	if a.err == nil {
		a.err = a.answer.Fault // An old reading is no proof of health.
	}
	return a
}

func (a attempt) lastStep() authproviders.Link {
	if len(a.steps) == 0 {
		return ""
	}
	return a.steps[len(a.steps)-1].Link
}

func (a attempt) reachedServiceBus() bool {
	switch reason := fault.ReasonOf(a.err); {
	case a.err == nil, reason == fault.Access, reason == fault.Missing:
		return true
	case a.answer.Identity != "":
		return a.lastStep() == authproviders.LinkSignIn
	default:
		return a.answer.Host != "" && fault.Transient(a.err)
	}
}

func (a attempt) links() []Link {
	trigger := a.answer.Trigger
	links := []Link{{Name: linkTrigger, Detail: "its keys and values are valid"}}
	if trigger.Query.Name != "" {
		links[0].Detail = fmt.Sprintf("%s, measure %s, %g for each replica", trigger.Query, trigger.Query.Measure, trigger.Target)
	}
	for _, step := range a.steps {
		says := step.Assertion
		link := Link{string(step.Link), step.Detail, says.Subject, says.Issuer, says.Audience}
		if !slices.Contains(links, link) { // Each secret of a vault repeats the sign-in.
			links = append(links, link)
		}
	}
	if a.err != nil {
		return links
	}
	state := "idle"
	if a.answer.Active() {
		state = "active"
	}
	return append(links,
		Link{Name: a.accessLink(), Detail: "may read in " + a.answer.Host},
		Link{Name: linkCount, Detail: fmt.Sprintf("%g (%s)", a.answer.Count, state)})
}

func (a attempt) accessLink() string {
	if a.answer.Identity == "" {
		return linkKey
	}
	return linkRole
}

// command finds the command that ends some errors.
var command = regexp.MustCompile(`^(.*?): ((?:az|kubectl) .*)$`)

func (a attempt) explain() *Break {
	broken := &Break{Link: a.brokenLink(), Cause: a.err.Error()}
	if problems, ok := errors.AsType[servicebus.Problems](a.err); ok {
		var all []string // An Event has room for only the first few.
		for _, problem := range problems {
			all = append(all, problem.Text)
		}
		broken.Cause = strings.Join(all, "; and ")
	} else if parts := command.FindStringSubmatch(broken.Cause); parts != nil {
		broken.Cause, broken.Command = parts[1], parts[2]
	}
	return broken
}

func (a attempt) brokenLink() string {
	if link := authproviders.BrokenLink(a.err); link != "" {
		return string(link)
	}
	// A fault that may pass says nothing of its place, so go by how far the walk came.
	switch reason, last := fault.ReasonOf(a.err), a.lastStep(); {
	case reason == fault.Access:
		return a.accessLink()
	case a.reachedServiceBus():
		return linkCount
	case reason == fault.Trigger, reason == fault.NotStored, reason == fault.Limit:
		return linkTrigger
	case reason == fault.Grant:
		return string(authproviders.LinkGrant)
	case reason == fault.Host:
		return linkHost
	case reason == fault.Token, reason == fault.Permission && last == authproviders.LinkGrant:
		return string(authproviders.LinkToken)
	case reason == fault.SignIn, fault.Transient(a.err) && (last == authproviders.LinkGrant || last == authproviders.LinkToken):
		return string(authproviders.LinkSignIn)
	case reason == fault.Vault, fault.Transient(a.err) && last == authproviders.LinkSignIn:
		return string(authproviders.LinkVault)
	default:
		return string(authproviders.LinkAuthentication)
	}
}
