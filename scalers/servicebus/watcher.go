package servicebus

import (
	"context"
	"maps"
	"time"
)

// watcher holds what one credential has read in one Service Bus namespace.
//
// A question (one team's query) turns into demands for subjects: entities, pages
// and session lists. The budget gives each team's demands their turns, and only
// then is the cheapest call chosen, so one page can answer a hundred demands.
//
//	question.go, matches.go  what a request waits for, and what it is told
//	demand.go, call.go       from the wish for a reading to the call that brings it
//	budget.go, team.go       whose turn it is; risk.go bounds the calls that fail
//	listing.go, page.go      which page holds an entity, and what to do when listing fails
//	client.go, sessions.go   single calls through the SDK
type watcher struct {
	reader *Reader
	budget *budget
	client *client
	life   context.Context
	close  context.CancelFunc

	questions map[questionKey]*question
	listings  map[string]*listing // by topic; the queues are under ""

	lastSuccess time.Time
	streak      int // calls that have failed since
	lastErr     error
}

type questionKey struct {
	team  string
	query Query
}

func newWatcher(r *Reader, credential Credential, b *budget) (*watcher, error) {
	w := &watcher{reader: r, budget: b, questions: map[questionKey]*question{}, listings: map[string]*listing{}}
	w.life, w.close = context.WithCancel(r.life)
	var err error
	if w.client, err = newClient(w.life, credential, r.options.NewTransport(), r.metrics); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

// failing reports whether the fault seems to lie with the credential or the host, not with
// some entities. A streak alone may be another team's triggers, between two good polls.
func (w *watcher) failing() bool { return w.streak >= 3 && time.Since(w.lastSuccess) > time.Minute }

// question returns a team's question, and notes that all it leads to is still wanted.
func (w *watcher) question(teamName string, query Query) *question {
	key := questionKey{teamName, query}
	q := w.questions[key]
	if q == nil {
		q = &question{Query: query, watcher: w}
		w.questions[key] = q
	}
	q.asked, q.team, q.listing = time.Now(), w.budget.team(teamName), w.listing(query.Topic)
	if !query.Regex {
		q.entity = q.listing.want(query.Name)
	}
	return q
}

func (w *watcher) listing(topic string) *listing {
	if w.listings[topic] == nil {
		w.listings[topic] = newListing(topic)
	}
	w.listings[topic].asked = time.Now()
	return w.listings[topic]
}

func (w *watcher) forget(unusedSince time.Time) {
	maps.DeleteFunc(w.questions, func(_ questionKey, q *question) bool { return q.asked.Before(unusedSince) })
	maps.DeleteFunc(w.listings, func(_ string, l *listing) bool { return l.asked.Before(unusedSince) })
	for _, l := range w.listings {
		l.forget(unusedSince)
	}
}

func (w *watcher) entityCount() (total int) {
	for _, l := range w.listings {
		total += len(l.entities)
	}
	return total
}
