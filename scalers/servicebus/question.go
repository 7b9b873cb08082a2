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

	members []*entity // the one entity, or those that the pattern matched
	matched matchState

	refreshing chan struct{} // nil unless a refresh runs
	started    time.Time
	err        error // of the last refresh
}

func (q *question) answer(ctx context.Context, request Request) (Reading, error) {
	options := q.watcher.reader.options
	reading, verdict := q.tally()
	age := time.Since(reading.At)
	if age < max(options.Refresh, request.MaxAge) {
		return reading, verdict
	}
	// After a refusal, what was read before is no longer this credential's to know.
	standsIn := func(reading Reading) bool {
		return !request.NoStale && time.Since(reading.At) <= options.MaxStale && (q.err == nil || fault.Transient(q.err))
	}

	refreshed := q.refresh()
	deadline := time.Now().Add(patienceWithout)
	switch {
	case standsIn(reading) && age < 5*options.Refresh && q.team.crowded():
		deadline = time.Now() // the wait would be long, and gain little
	case standsIn(reading), q.err != nil:
		deadline = q.started.Add(patienceWithOld)
	}
	done := false
	q.watcher.reader.unlocked(func() {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		select {
		case <-refreshed:
			done = true
		case <-ctx.Done():
		}
	})

	switch reading, verdict = q.tally(); {
	case done && q.err == nil && !reading.At.IsZero():
		return reading, verdict
	case standsIn(reading):
		reading.Fault = q.obstacle()
		return reading, verdict
	default:
		return Reading{}, q.obstacle()
	}
}

// obstacle says why there is no new reading.
func (q *question) obstacle() error {
	w := q.watcher
	switch {
	case q.err != nil:
		return q.err
	case w.budget.paused():
		return errThrottled
	case w.failing():
		return heldBack{w.lastErr}
	case q.team.holding():
		return fault.Budget.Errorf("its call is held back, because many calls from this Kubernetes namespace have failed; mend the other triggers")
	case q.team.crowded():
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
		if q.err = err; err != nil && !fault.Transient(err) {
			q.matched.at = time.Time{}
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
	return q.readEntities(q.members, since)
}

func (q *question) readEntities(entities []*entity, since time.Time) error {
	w := q.watcher
	var demands []*demand
	for _, e := range entities {
		demands = append(demands, w.demand(e, q.team, since))
	}
	if err := w.await(demands...); err != nil || q.Measure != Sessions {
		return err
	}
	demands = nil
	for _, e := range entities {
		if e.hasSessionsToList() {
			demands = append(demands, w.demand(e.sessionList(), q.team, since))
		}
	}
	return w.await(demands...)
}

// tally counts from what is known. The reading has no time if that is not enough.
// An error is Azure's answer too, such as that the queue does not exist.
func (q *question) tally() (Reading, error) {
	reading, missing := Reading{At: q.matched.at}, q.matched.topicMissing
	var sum, largest int64
	for _, e := range q.members {
		count, at, err := e.count(q.Measure)
		if at.IsZero() {
			return Reading{}, nil
		}
		if !q.Regex {
			reading.At, missing = at, e.missing
		}
		if err != nil {
			return reading, err
		}
		if !e.missing {
			sum, largest = sum+count, max(largest, count)
			reading.Entities++
			reading.RequiresSession = reading.RequiresSession || e.state.requiresSession
		}
	}
	switch {
	case missing && !q.zeroIfMissing:
		return reading, errMissing
	case q.operation == "max":
		reading.Count = float64(largest)
	case q.operation == "avg":
		reading.Count = float64(sum) / float64(max(reading.Entities, 1))
	default:
		reading.Count = float64(sum)
	}
	return reading, nil
}
