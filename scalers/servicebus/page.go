package servicebus

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

// page is one page of a listing.
//
// While it fails, its failure stands for all its entities, since getting each
// would multiply the calls in an outage. Single gets probe whether it is only
// listing that fails; if so, the page lets its entities go.
type page struct {
	record
	listing      *listing
	index        int
	entities     []*entity
	full         bool
	topicMissing bool
	stored       time.Time // of its last reading; unlike at, it outlasts a refusal
	firstSight   bool      // nothing is remembered from before its last reading

	probes   fault.Backoff
	getsWork bool // a get has succeeded since the page failed
}

func newPage(l *listing, index int) *page {
	return &page{listing: l, index: index, probes: fault.Backoff{Longest: 5 * time.Second}}
}

func (p *page) holdsWanted(e *entity) bool { return e.page == p && !e.wanted.IsZero() }

// shared reports whether reading the page beats getting its wanted entities one by one.
func (p *page) shared() bool {
	first := slices.IndexFunc(p.entities, p.holdsWanted)
	return first >= 0 && slices.ContainsFunc(p.entities[first+1:], p.holdsWanted)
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
		p.firstSight = time.Since(p.at) > forgetAfter
		p.listing.refusals.Reset()
		for _, entry := range entries {
			e := p.listing.entity(entry.name)
			p.entities, e.page = append(p.entities, e), p
			e.setListed(true)
			if !entry.state.counted() {
				e.fail(errNoCounts)
				continue
			}
			e.state, e.missing, e.isTopic = entry.state, false, false
			e.succeed()
		}
		p.stored = time.Now()
	}, nil
}

func (p *page) refused() bool { return fault.ReasonOf(p.err) == fault.Access }

func (p *page) afterFailure() {
	if p.refused() {
		if !p.listing.refusals.Waiting() {
			p.listing.refusals.Fail()
		}
		for _, e := range p.entities {
			if e.page == p && !e.at.After(p.stored) {
				e.at = time.Time{} // the refusal covers all that the page gave
			}
		}
	}
	if p.getsWork {
		p.empty()
		p.at = time.Time{}
	}
}

// probe returns the entity to get while the page backs off, if one is due. They
// take turns, because a role may cover only some of them.
func (p *page) probe() *entity {
	if !p.retries.Waiting() || p.probes.Waiting() || !p.refused() && p.retries.Failures() < 3 {
		return nil
	}
	wanted := slices.DeleteFunc(slices.Clone(p.entities), func(e *entity) bool { return !p.holdsWanted(e) })
	turn := p.probes.Failures() % len(wanted)
	if wanted[turn].retries.Waiting() {
		return nil
	}
	return wanted[turn]
}

// afterGet learns from a get of one of its entities. If that worked, the fault
// may be over, so a failing page has one more try at once.
func (p *page) afterGet(worked bool) {
	switch {
	case p.err == nil:
	case worked:
		p.getsWork = true
		p.retries.Reset()
	default:
		p.probes.Fail()
	}
}

func (p *page) empty() {
	now := time.Now()
	for _, e := range p.entities {
		if e.page == p {
			e.page, e.lost = nil, now
		}
	}
	p.entities, p.getsWork = p.entities[:0], false
	p.probes.Reset()
}
