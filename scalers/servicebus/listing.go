package servicebus

import (
	"context"
	"errors"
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

	strayGets int           // gets for want of a known page, since the last exploration
	refusals  fault.Backoff // a role on single queues cannot list
}

// page is one page of a listing.
type page struct {
	record
	listing      *listing
	index        int
	entities     []*entity
	full         bool
	topicMissing bool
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
		l.pages = append(l.pages, &page{listing: l, index: len(l.pages)})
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

// shared reports whether reading the page beats getting its wanted entities one by one.
func (p *page) shared() bool {
	wanted := 0
	return slices.ContainsFunc(p.entities, func(e *entity) bool {
		if e.page == p && !e.wanted.IsZero() {
			wanted++
		}
		return wanted == 2
	})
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
	if known := len(l.pages); known < limit && (known == 0 || l.pages[known-1].full) {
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
	l.strayGets = 0
	return oldest
}

func (p *page) fetch(ctx context.Context, w *watcher) (func(), error) {
	entries, err := w.client.list(ctx, p.listing.topic, p.index*pageSize)
	topicMissing := errors.Is(err, errMissing)
	if err != nil && !topicMissing {
		return nil, err
	}
	return func() {
		p.empty()
		p.full, p.topicMissing = len(entries) >= pageSize, topicMissing
		p.listing.refusals.Reset()
		for _, entry := range entries {
			e := p.listing.entity(entry.name)
			p.entities = append(p.entities, e)
			e.page, e.listed = p, true
			if !entry.state.counted() {
				e.fail(errNoCounts)
				continue
			}
			e.state, e.missing = entry.state, false
			e.succeed()
		}
	}, nil
}

// afterFailure sends a page's entities back to gets when listing is what fails.
func (p *page) afterFailure() {
	refused := fault.ReasonOf(p.err) == fault.Access
	if refused && !p.listing.refusals.Waiting() {
		p.listing.refusals.Fail()
	}
	if refused || p.retries.Failures() >= 3 {
		p.empty()
		p.at = time.Time{}
	}
}

func (p *page) empty() {
	for _, e := range p.entities {
		if e.page == p {
			e.page, e.lost = nil, time.Now()
		}
	}
	p.entities = p.entities[:0]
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
	}
	maps.DeleteFunc(l.entities, func(_ string, e *entity) bool { return unused(e) })
	for _, p := range l.pages {
		p.entities = slices.DeleteFunc(p.entities, unused)
	}
}
