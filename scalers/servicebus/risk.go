package servicebus

import "golang.org/x/time/rate"

// risk is how likely a call is to fail. Failures have small allowances of their
// own, so wrong keys and outages cannot use up the budget. A success costs none.
type risk int

const (
	safe     risk = iota // it worked last time
	unproven             // new, or failed once: within the team's allowance
	doubtful             // and the credential's other calls are failing: within the host's too
	chronic              // it keeps failing: the same, and last in line
)

func riskOf(w *watcher, r *record) risk {
	switch {
	case r.proven:
		return safe
	case r.retries.Failures() >= 2:
		return chronic
	case w.failing():
		return doubtful
	default:
		return unproven
	}
}

// allowance bounds failed calls, counting those under way as if they will fail.
type allowance struct {
	limiter  *rate.Limiter
	underWay int
}

func newAllowance(perSecond float64, burst int) allowance {
	return allowance{limiter: rate.NewLimiter(rate.Limit(perSecond), burst)}
}

func (a *allowance) free() bool  { return a.limiter.Tokens()-float64(a.underWay) >= 1 }
func (a *allowance) spent() bool { return a.limiter.Tokens() < 1 }

func (a *allowance) settle(failed bool) {
	if a.underWay--; failed {
		a.limiter.Reserve()
	}
}

func (b *budget) allowancesOf(t *team, r risk) []*allowance {
	switch r {
	case safe:
		return nil
	case unproven:
		return []*allowance{&t.failures}
	default:
		return []*allowance{&t.failures, &b.failures}
	}
}

// affordable is the highest risk that a team may take now.
func (b *budget) affordable(t *team) risk {
	switch {
	case !t.failures.free():
		return safe
	case !b.failures.free() && !t.recovering:
		return unproven
	default:
		return chronic
	}
}

// releaseWaiters gives held demands the failure that their call would most likely
// repeat, so that nobody waits for a turn that is far off. They keep their place.
func (b *budget) releaseWaiters(t *team, lane risk, held ...*demand) {
	if !t.failures.spent() && (lane == unproven || !b.failures.spent()) {
		return
	}
	for _, d := range held {
		switch {
		case d.heldFor != nil:
			d.answer(d.heldFor)
		case d.watcher.failing():
			d.answer(heldBack{d.watcher.lastErr})
		}
	}
}
