package servicebus

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// budget bounds the calls to one Service Bus namespace, and gives teams their turns in rotation.
type budget struct {
	reader      *Reader
	calls       *rate.Limiter
	failures    allowance // of all teams together
	pausedUntil time.Time

	teams   map[string]*team
	waiting []*team // those with demands, next in turn first
	alarm   *time.Timer
}

func newBudget(r *Reader) *budget {
	perSecond := r.options.MaxCallsPerSecond
	return &budget{
		reader:   r,
		calls:    rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond/4), 1)),
		failures: newAllowance(perSecond/10, 10),
		teams:    map[string]*team{},
	}
}

func (b *budget) team(name string) *team {
	if b.teams[name] == nil {
		b.teams[name] = &team{failures: newAllowance(b.reader.options.MaxCallsPerSecond/40, 5)}
	}
	b.teams[name].asked = time.Now()
	return b.teams[name]
}

func (b *budget) forget(unusedSince time.Time) {
	maps.DeleteFunc(b.teams, func(_ string, t *team) bool { return t.asked.Before(unusedSince) })
}

func (b *budget) paused() bool { return time.Now().Before(b.pausedUntil) }

// join puts a team that is about to want a turn into the rotation.
func (b *budget) join(t *team) {
	if t.idle() {
		b.waiting = append(b.waiting, t)
	}
}

func (b *budget) enqueue(t *team, d *demand) {
	b.join(t)
	t.push(safe, d)
}

// nextTurn lets a call that is under way make a further request. It runs without the lock.
func (b *budget) nextTurn(ctx context.Context, t *team) error {
	turn := make(chan struct{})
	b.reader.mu.Lock()
	b.join(t)
	t.followUps = append(t.followUps, turn)
	b.dispatch()
	b.reader.mu.Unlock()
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// dispatch starts as many calls as the budget allows now, and sets the alarm for the rest.
func (b *budget) dispatch() {
	const allowanceCheck = 250 * time.Millisecond
	for len(b.waiting) > 0 && b.reader.life.Err() == nil {
		missing := 1 - b.calls.Tokens()
		untilToken := time.Duration(missing / float64(b.calls.Limit()) * float64(time.Second))
		if missing > 0 || b.paused() {
			b.wakeIn(max(untilToken+time.Microsecond, time.Until(b.pausedUntil)))
			return
		}
		if !b.serveNextTeam() {
			if len(b.waiting) > 0 {
				b.wakeIn(allowanceCheck)
			}
			return
		}
	}
}

func (b *budget) wakeIn(wait time.Duration) {
	if b.alarm != nil {
		b.alarm.Reset(wait)
		return
	}
	b.alarm = time.AfterFunc(wait, func() {
		b.reader.mu.Lock()
		defer b.reader.mu.Unlock()
		b.dispatch()
	})
}

// serveNextTeam starts a call for the first team that can use one, and moves that team to the back.
func (b *budget) serveNextTeam() bool {
	served := slices.IndexFunc(b.waiting, b.serve)
	if served >= 0 {
		t := b.waiting[served]
		b.waiting = append(slices.Delete(b.waiting, served, served+1), t)
	}
	b.waiting = slices.DeleteFunc(b.waiting, (*team).idle)
	return served >= 0
}

// serve goes through a team's demands until one starts a call. The others cost nothing.
func (b *budget) serve(t *team) bool {
	if len(t.followUps) > 0 {
		b.calls.Reserve()
		close(t.followUps[0])
		t.followUps = t.followUps[1:]
		return true
	}
	affordable := b.affordable(t)
	for d := t.pop(affordable); d != nil; d = t.pop(affordable) {
		s := d.plan(affordable)
		switch r, risk := s.status(), riskOf(d.watcher, s.status()); {
		case r.call != nil:
			r.call.carry(d)
		case r.retries.Waiting():
			d.subject.status().settle(r.err)
		case risk > affordable:
			d.heldFor = r.err
			t.push(risk, d)
			b.releaseWaiters(t, risk, d)
		default:
			b.start(d, &call{subject: s, team: t, risk: risk})
			return true
		}
	}
	return false
}

func (b *budget) start(d *demand, c *call) {
	b.calls.Reserve()
	for _, a := range b.allowancesOf(c.team, c.risk) {
		a.underWay++
	}
	if c.team.crowded() && time.Since(d.queued) > crowdedAfter {
		b.reader.metrics.delayedCalls.Inc()
	}
	c.carry(d)
	d.watcher.start(c)
}

// settle accounts for a call that has ended.
func (b *budget) settle(c *call, err error) {
	for _, a := range b.allowancesOf(c.team, c.risk) {
		a.settle(err != nil)
	}
	c.team.recovering = err == nil && (c.team.recovering || c.risk >= doubtful)
	if throttled, ok := errors.AsType[throttling](err); ok && time.Until(b.pausedUntil) < throttled.wait {
		b.pausedUntil = time.Now().Add(throttled.wait)
	}
	if err != nil {
		for _, t := range b.waiting {
			for risk := unproven; risk <= chronic; risk++ {
				b.releaseWaiters(t, risk, t.lanes[risk]...)
			}
		}
	}
	b.dispatch()
}
