package servicebus

import (
	"context"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

// How long a request waits for a new reading.
const (
	patienceWithOld = 3 * time.Second
	patienceWithout = 20 * time.Second
)

// question is one team's query. Its methods run with the reader's lock held.
type question struct {
	Query
	watcher *watcher
	team    *team
	listing *listing
	asked   time.Time

	entity  *entity    // if the query names one
	matched matchState // if it is a pattern

	refreshing chan struct{} // nil unless a refresh runs
	started    time.Time
	err        error     // of the last refresh, unless a reading has come since
	failed     time.Time // when err came
	refused    bool      // by any refresh since the last reading
}

func (q *question) answer(ctx context.Context, request Request) (Reading, error) {
	options := q.watcher.reader.options
	old := q.known()
	age := time.Since(old.At)
	if age < max(options.Refresh, request.MaxAge) {
		return old.Reading, old.verdict
	}
	standsIn := func(t tally) bool { return !request.NoStale && time.Since(t.At) <= options.MaxStale }

	refreshed := q.refresh()
	since, deadline := q.started.Add(-options.Refresh), time.Now().Add(patienceWithout)
	switch {
	case standsIn(old) && age < 5*options.Refresh && q.team.crowded():
		deadline = time.Now() // the wait would be long, and gain little
	case standsIn(old), q.err != nil:
		deadline = q.started.Add(patienceWithOld)
	}
	q.watcher.reader.unlocked(func() {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		select {
		case <-refreshed:
		case <-ctx.Done():
		}
	})

	switch latest := q.known(); {
	case latest.At.After(since) && time.Since(latest.At) <= options.Refresh+patienceWithout: // the refresh may have begun long ago
		return latest.Reading, latest.verdict
	case standsIn(latest):
		latest.Fault = q.obstacle()
		return latest.Reading, latest.verdict
	default:
		return Reading{}, q.obstacle()
	}
}

// known returns the latest count, which another question's page may have brought.
func (q *question) known() tally {
	latest := q.matched.result
	if !q.Regex {
		latest = q.tallyOf([]*entity{q.entity}, q.entity.missing)
		if q.entity.isTopic {
			latest.verdict = errTopic
		}
	}
	if latest.At.After(q.failed) {
		q.err, q.refused = nil, false
	}
	if q.refused {
		return tally{} // what was read before is no longer this credential's to know
	}
	return latest
}

// obstacle says why there is no new reading.
func (q *question) obstacle() error {
	w := q.watcher
	switch {
	case q.err != nil:
		return q.err
	case w.budget.pausedUntil.After(q.started):
		return errThrottled
	case q.team.holding() && w.failing():
		return heldBack{w.lastErr}
	case q.team.holding() && q.team.failures.spent():
		return fault.Budget.Errorf("its call is held back, because many calls from this Kubernetes namespace have failed; mend the other triggers")
	case q.team.crowded(), len(q.team.followUps) > 0:
		return fault.Budget.Errorf("the budget of %g calls a second to this Service Bus namespace is spent; "+
			"raise --max-calls-per-second (chart value maxCallsPerSecond), or give the identity a role on the whole namespace, so that it can list",
			w.reader.options.MaxCallsPerSecond)
	default:
		return errTimeout
	}
}

// refresh runs apart from the request, so a reading still arrives after its caller has stopped waiting.
func (q *question) refresh() <-chan struct{} {
	if q.refreshing != nil {
		return q.refreshing
	}
	w := q.watcher
	q.refreshing, q.started = make(chan struct{}), time.Now()
	go func() {
		// Signing in comes first, so that a slow Entra ID spends none of the budget.
		err := w.client.signIn(w.life)

		w.reader.mu.Lock()
		defer w.reader.mu.Unlock()
		if err == nil {
			err = q.read(time.Now().Add(-w.reader.options.Refresh))
		}
		if q.err = err; err == nil {
			q.refused = false
		} else {
			q.failed, q.refused = time.Now(), q.refused || !fault.Transient(err)
		}
		close(q.refreshing)
		q.refreshing = nil
	}()
	return q.refreshing
}

// read brings all that the count depends on up to date.
func (q *question) read(since time.Time) error {
	if q.Regex {
		return q.readMatches(since)
	}
	return q.readEntities([]*entity{q.entity}, since)
}

func (q *question) readEntities(entities []*entity, since time.Time) error {
	w := q.watcher
	var demands []*demand
	for _, e := range entities {
		if d := w.demand(e, q.team, since); d != nil {
			demands = append(demands, d)
		}
	}
	if err := w.await(demands...); err != nil || q.Measure != Sessions {
		return err
	}
	// During the wait, a page may show messages in an entity that had none.
	for {
		demands = nil
		for _, e := range entities {
			if !e.hasSessionsToList() {
				continue
			}
			if d := w.demand(e.sessionList(), q.team, since); d != nil {
				demands = append(demands, d)
			}
		}
		if err := w.await(demands...); err != nil || len(demands) == 0 {
			return err
		}
	}
}
