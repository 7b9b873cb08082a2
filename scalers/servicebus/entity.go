package servicebus

import (
	"context"
	"errors"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

// entity is a queue or a subscription that a trigger names or a page has held.
type entity struct {
	record
	id      entityID
	listing *listing

	state    entityState
	missing  bool
	isTopic  bool // it is missing as a queue, because a topic has its name
	sessions *sessionList

	page   *page     // where it was last seen; nil if that is not known
	lost   time.Time // since when it is not known
	listed bool      // a page has held it, and no get has found it gone

	wanted time.Time // when a trigger last named it; zero if none does
	used   time.Time // the same, or a pattern matched it
}

func (e *entity) fetch(ctx context.Context, w *watcher) (func(), error) {
	state, err := w.client.get(ctx, e.id)
	isTopic := errors.Is(err, errTopic)
	missing := isTopic || errors.Is(err, errMissing)
	if err != nil && !missing {
		return nil, err
	}
	return func() {
		if fault.ReasonOf(e.err) == fault.Access {
			e.listing.refusals.Reset() // roles have changed, so listing may work now
		}
		switch {
		case missing:
			e.page = nil
			e.setListed(false)
		case e.missing:
			e.lost = time.Now()
		case e.page == nil:
			e.listing.strayGets++
		}
		e.state, e.missing, e.isTopic = state, missing, isTopic
		if e.page != nil {
			e.page.afterGet(true)
		}
	}, nil
}

func (e *entity) afterFailure() {
	if e.page != nil {
		e.page.afterGet(false)
	}
}

func (e *entity) setListed(listed bool) {
	if e.listed != listed {
		e.listed = listed
		e.listing.version++
	}
}

// count returns a measure, and the time of the oldest reading behind it.
func (e *entity) count(measure Measure) (int64, time.Time, error) {
	switch state := e.state; {
	case e.missing || e.at.IsZero():
		return 0, e.at, nil
	case measure == Sessions && !state.requiresSession:
		return 0, e.at, fault.Trigger.Errorf("%q does not use sessions, so measure: sessions cannot apply; remove measure", e.id.name)
	case measure == Scheduled && state.scheduled == noCount:
		return 0, e.at, fault.Trigger.Errorf("Azure gives no scheduled count for %q; use another measure", e.id.name)
	case state.unreadable:
		return 0, e.at, nil
	case measure == DeadLetter:
		return state.deadLetter, e.at, nil
	case measure == Scheduled:
		return state.scheduled, e.at, nil
	case measure == Sessions && e.hasSessionsToList():
		sessions, at := e.sessionList(), e.at
		if sessions.at.Before(at) {
			at = sessions.at
		}
		return min(sessions.count, state.active), at, nil
	default:
		return state.active, e.at, nil
	}
}

func (e *entity) hasSessionsToList() bool {
	return !e.missing && e.state.requiresSession && !e.state.unreadable && e.state.active > 0
}

// maxSessions bounds a listing to 10 calls. No workload has more replicas than that many sessions ask for.
const maxSessions = 1000

// sessionList is the number of an entity's sessions, counted up to its active messages.
type sessionList struct {
	record
	entity *entity
	count  int64
}

func (e *entity) sessionList() *sessionList {
	if e.sessions == nil {
		e.sessions = &sessionList{entity: e}
	}
	return e.sessions
}

func (*sessionList) afterFailure() {}

func (s *sessionList) fetch(ctx context.Context, w *watcher) (func(), error) {
	w.reader.mu.Lock()
	enough, team := min(max(s.entity.state.active, 1), maxSessions), s.call.team
	w.reader.mu.Unlock()
	count, err := w.client.sessions.count(ctx, s.entity.id, enough, func() error { return w.budget.nextTurn(ctx, team) })
	return func() { s.count = count }, err
}
