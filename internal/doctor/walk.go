package doctor

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/internal/chain"
	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/pkg/keda"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

// patience is how long the shared chain gets for one trigger.
const patience = 3 * time.Second

type walker struct {
	shared      *chain.Chain
	options     chain.Options
	secondLooks *rate.Limiter
}

// try asks the shared chain, which saves sign-ins and calls. After many failures that
// holds calls back, or answers with another trigger's fault. This suits serving, but a
// diagnosis must be the trigger's own, so a doubtful outcome gets a chain to itself.
func (w walker) try(ctx context.Context, t lint.Trigger) attempt {
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	a := try(brief, w.shared, t)
	doubtful := a.err != nil && (a.reachedServiceBus() || brief.Err() != nil)
	if !doubtful || w.secondLooks.Wait(ctx) != nil {
		return a
	}
	life, stop := context.WithCancel(ctx)
	defer stop()
	own, err := chain.New(life, w.options)
	if err != nil {
		return attempt{err: err}
	}
	return try(ctx, own, t)
}

func (w walker) walk(ctx context.Context, t lint.Trigger) Walk {
	a := w.try(ctx, t)
	walk := Walk{Kind: t.Object.Kind, Namespace: t.Object.Namespace, Name: t.Object.Name, Index: t.Index, Links: a.links(), Findings: w.advise(ctx, t, a)}
	if a.err == nil {
		walk.Count = &a.answer.Count
		return walk
	}
	walk.Broken = a.explain()
	// These two are checked in stages, so they can break after their tick.
	walk.Links = slices.DeleteFunc(walk.Links, func(link Link) bool {
		return link.Name == walk.Broken.Link && (link.Name == linkTrigger || link.Name == string(authproviders.LinkAuthentication))
	})
	return walk
}

// advise reports what works, as far as azscaler is concerned, and is still most likely a mistake.
func (w walker) advise(ctx context.Context, t lint.Trigger, a attempt) lint.Findings {
	var referenced *keda.Authentication
	if ref := t.Referenced(); ref.Name != "" {
		referenced, _ = w.shared.Store.Authentication(ctx, t.Object.Namespace, ref) // The walk reports a failure that matters.
	}
	findings, query := t.Advise(referenced), a.answer.Trigger.Query
	if a.answer.RequiresSession && query.Measure == servicebus.Active {
		findings = append(findings, t.Finding(lint.Warning,
			"the entity uses sessions, and a session has one consumer however many messages it holds; set measure: sessions"))
	}
	if a.err == nil && a.answer.Entities == 0 {
		findings = append(findings, t.Finding(lint.Warning, "the count is 0 because Azure has no "+query.String()+"; check the name"))
	}
	return findings
}
