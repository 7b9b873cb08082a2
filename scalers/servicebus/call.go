package servicebus

import (
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

// call is a request to Azure that is under way.
type call struct {
	subject subject
	team    *team // whose turn it took
	risk    risk
	riders  []*demand
}

// plan returns what to read for a demand: the entity's page if others want that
// too, else the subject itself. Probing and exploring are optional, so no demand
// is held back for them.
func (d *demand) plan(affordable risk) subject {
	e, isEntity := d.subject.(*entity)
	switch {
	case !isEntity || e.call != nil:
	case e.page != nil && e.page.shared():
		if probe := e.page.probe(); probe != nil && (probe.call != nil || riskOf(d.watcher, probe.status()) <= affordable) {
			return probe
		}
		return e.page
	case e.page == nil && !d.explored:
		if p := e.listing.explore(e); p != nil && riskOf(d.watcher, p.status()) <= affordable {
			d.explored, e.listing.strayGets = true, 0
			return p
		}
	}
	return d.subject
}

func (c *call) carry(d *demand) {
	d.riding = true
	c.riders = append(c.riders, d)
}

// start makes the call in the background.
func (w *watcher) start(c *call) {
	c.subject.status().call = c
	go func() {
		store, err := c.subject.fetch(w.life, w)

		w.reader.mu.Lock()
		defer w.reader.mu.Unlock()
		w.finish(c, store, err)
	}()
}

func (w *watcher) finish(c *call, store func(), err error) {
	r := c.subject.status()
	r.call, r.proven = nil, err == nil
	if err == nil {
		store()
		r.succeed()
		w.lastSuccess, w.streak, w.lastErr = time.Now(), 0, nil
	} else {
		r.fail(err)
		c.subject.afterFailure()
		w.streak, w.lastErr = w.streak+1, err
	}
	// A rider that the page did not hold goes back in the queue.
	for _, d := range c.riders {
		if d.riding = false; d.open() {
			for _, t := range d.teams {
				w.budget.enqueue(t, d)
			}
		}
	}
	w.budget.settle(c, err)
}

// heldBack stands for a call that was not made, because those before it failed with err.
type heldBack struct{ err error }

func (h heldBack) Error() string { return h.err.Error() }
func (h heldBack) Unwrap() error { return h.err }

// throttling is a reply that asks all callers of a namespace to wait.
type throttling struct{ wait time.Duration }

func (throttling) Error() string { return errThrottled.Error() }
func (throttling) Unwrap() error { return errThrottled }

var errThrottled = fault.Throttled.Errorf("Azure is throttling the namespace; azscaler backs off and keeps trying. " +
	"If this lasts, lower --max-calls-per-second or move to the Premium tier")
