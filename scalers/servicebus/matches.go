package servicebus

import (
	"regexp"
	"slices"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

// matchState is what a regex question remembers between refreshes.
type matchState struct {
	pattern *regexp.Regexp
	tooMany fault.Backoff

	entities []*entity
	listing  *listing // that they were picked from
	version  int      // which it had then

	result tally
}

const readAhead = 4 // pages

var errTooMany = fault.Limit.Errorf("there are more than %d to list; name the queues in triggers of their own", maxPages*pageSize)

// readMatches finds the entities that the pattern matches.
//
// Pages shift when a queue is created or deleted, so one can be skipped. The
// candidates are therefore all that were ever listed, and one that no page
// holds now is read by a get, which settles whether it still exists.
func (q *question) readMatches(since time.Time) error {
	if q.matched.tooMany.Waiting() {
		return errTooMany
	}
	pages, err := q.readPages(since)
	if err != nil {
		return err
	}
	if err := q.confirm(pages); err != nil {
		return err
	}
	byAge := func(a, b *page) int { return a.at.Compare(b.at) }
	newest, oldest := slices.MaxFunc(pages, byAge), slices.MinFunc(pages, byAge)
	// A long listing serves for as long as a short one, unless it was throttling that drew it out.
	at, topicMissing := newest.at, newest.topicMissing
	if q.watcher.budget.pausedUntil.After(oldest.at) {
		at = oldest.at
	}
	m := &q.matched
	m.tooMany.Reset()
	if l := q.listing; m.listing != l || m.version != l.version {
		candidates, version, team := l.everListed(), l.version, q.team
		q.watcher.reader.unlocked(func() { candidates, err = q.match(team, candidates) })
		if err != nil {
			return err
		}
		m.entities, m.listing, m.version = candidates, l, version
	}
	now := time.Now()
	for _, e := range m.entities {
		e.used = now
	}
	if err := q.readEntities(m.entities, since); err != nil {
		return err
	}
	m.result = q.tallyOf(m.entities, topicMissing)
	// Without a time, a member was refused meanwhile.
	if len(m.entities) == 0 || !m.result.At.IsZero() {
		m.result.At = at
	}
	return nil
}

func (q *question) readPages(since time.Time) ([]*page, error) {
	w, l, known := q.watcher, q.listing, len(q.listing.pages)
	// The pages that were there last time are asked for side by side.
	for _, p := range l.pages {
		if w.demand(p, q.team, since); !p.full {
			break
		}
	}
	for index := 0; ; index++ {
		p := l.page(index)
		// A listing that has proved long is read ahead, or its first reading would come too late.
		if index >= max(readAhead, known) {
			for next := index; next < min(index+readAhead, maxPages); next++ {
				w.demand(l.page(next), q.team, since)
			}
		}
		if err := w.await(w.demand(p, q.team, since)); err != nil {
			return nil, err
		}
		if index == maxPages && len(p.entities) > 0 {
			q.matched.tooMany.Longest = 10 * time.Minute
			q.matched.tooMany.Fail()
			return nil, errTooMany
		}
		if !p.full {
			return l.pages[:index+1], nil
		}
	}
}

// confirm reads new pages once more, because no earlier listing could show what this one skipped.
func (q *question) confirm(pages []*page) error {
	var demands []*demand
	for _, p := range pages {
		if p.firstSight && len(pages) > 1 {
			demands = append(demands, q.watcher.demand(p, q.team, p.at))
		}
	}
	return q.watcher.await(demands...)
}

// match runs without the reader's lock and one at a time for each team, so a
// costly pattern slows only the team that wrote it.
func (q *question) match(t *team, candidates []*entity) (matches []*entity, err error) {
	t.matching.Lock()
	defer t.matching.Unlock()
	if q.matched.pattern == nil {
		if q.matched.pattern, err = q.pattern(); err != nil {
			return nil, fault.Trigger.Errorf("the pattern does not compile")
		}
	}
	life := q.watcher.life
	matches = slices.DeleteFunc(candidates, func(e *entity) bool { return life.Err() != nil || !q.matched.pattern.MatchString(e.id.name) })
	return slices.Clone(matches), life.Err()
}
