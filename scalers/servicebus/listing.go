package servicebus

import (
	"maps"
	"slices"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

const (
	pageSize = 100
	// maxPages is above Azure's quota of 16,000 entities in the largest Premium namespace.
	maxPages = 200
)

// listing is a namespace's queues, or one topic's subscriptions. Azure promises
// no order, so it learns which page holds an entity by reading pages.
type listing struct {
	topic    string
	asked    time.Time
	entities map[string]*entity
	pages    []*page
	wanted   int // entities that a trigger names
	version  int // changes with the result of everListed

	strayGets int           // gets for want of a known page, since the last exploration
	refusals  fault.Backoff // a role on single queues cannot list
}

func newListing(topic string) *listing {
	return &listing{topic: topic, entities: map[string]*entity{}, refusals: fault.Backoff{Longest: 10 * time.Minute}}
}

func (l *listing) entity(name string) *entity {
	if l.entities[name] == nil {
		l.entities[name] = &entity{id: entityID{l.topic, name}, listing: l, lost: time.Now()}
	}
	return l.entities[name]
}

// want returns an entity that a trigger names.
func (l *listing) want(name string) *entity {
	e := l.entity(name)
	if e.wanted.IsZero() {
		l.wanted++
	}
	e.wanted = time.Now()
	e.used = e.wanted
	return e
}

func (l *listing) page(index int) *page {
	for len(l.pages) <= index {
		l.pages = append(l.pages, newPage(l, len(l.pages)))
	}
	return l.pages[index]
}

func (l *listing) everListed() []*entity {
	listed := make([]*entity, 0, len(l.entities))
	for _, e := range l.entities {
		if e.listed {
			listed = append(listed, e)
		}
	}
	return listed
}

// explore returns a page that may hold an entity whose page is not known, if
// looking is worth a call. Only the first wanted/2 pages are ever searched, so
// a few triggers on a huge namespace do not list it.
func (l *listing) explore(e *entity) *page {
	const getsPerSearch = 4
	limit := min(l.wanted/2, maxPages)
	if limit == 0 || e.missing || l.refusals.Waiting() {
		return nil
	}
	if known := len(l.pages); known < limit && l.goesOn() {
		l.page(known)
	}
	var oldest *page
	for _, p := range l.pages[:min(limit, len(l.pages))] {
		if p.call == nil && !p.retries.Waiting() && p.at.Before(e.lost) && (oldest == nil || p.at.Before(oldest.at)) {
			oldest = p
		}
	}
	// A page is read once for free. Reading it again must be earned by gets that it could save.
	if oldest == nil || !oldest.at.IsZero() && l.strayGets < getsPerSearch {
		return nil
	}
	return oldest
}

// goesOn reports whether there should be a page after the known ones. If the wanted
// entities alone would need one, it does not wait for the last page to arrive.
func (l *listing) goesOn() bool {
	if len(l.pages) == 0 {
		return true
	}
	last := l.pages[len(l.pages)-1]
	return last.full || last.call != nil && last.at.IsZero() && l.wanted > len(l.pages)*pageSize
}

func (l *listing) forget(unusedSince time.Time) {
	unused := func(e *entity) bool {
		return e.used.Before(unusedSince) && e.demand == nil && (e.page == nil || e.page.at.Before(unusedSince))
	}
	for _, e := range l.entities {
		if !e.wanted.IsZero() && e.wanted.Before(unusedSince) {
			e.wanted = time.Time{}
			l.wanted--
		}
		if unused(e) {
			e.setListed(false)
		}
	}
	maps.DeleteFunc(l.entities, func(_ string, e *entity) bool { return unused(e) })
	for _, p := range l.pages {
		p.entities = slices.DeleteFunc(p.entities, unused)
	}
}
