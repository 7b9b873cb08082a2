package servicebus

import (
	"context"
	"slices"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

// subject is what one call reads: an entity, a page or an entity's sessions.
type subject interface {
	status() *record
	// fetch asks Azure, without the lock. Its store function runs with it.
	fetch(context.Context, *watcher) (store func(), err error)
	// afterFailure runs in place of store, once the record holds the error.
	afterFailure()
}

// record is how the reading of a subject has gone.
type record struct {
	at      time.Time // of the last good reading; zero if there is none to use
	err     error     // since then
	retries fault.Backoff
	proven  bool // its own last call succeeded

	demand *demand
	call   *call
}

func (r *record) status() *record { return r }

func (r *record) succeed() {
	r.at, r.err = time.Now(), nil
	r.retries.Reset()
	r.settle(nil)
}

func (r *record) fail(err error) {
	if r.err = err; !fault.Transient(err) {
		r.at = time.Time{}
	}
	r.retries.Fail()
	r.settle(err)
}

func (r *record) settle(err error) {
	if r.demand != nil {
		r.demand.answer(err)
		r.demand = nil
	}
}

// demand is the wish for a new reading of a subject. All who want it share one.
type demand struct {
	watcher *watcher
	subject subject
	teams   []*team // it waits in the queue of each
	queued  time.Time

	riding   bool  // on a call that is under way
	explored bool  // it has spent a turn on looking for its page
	heldFor  error // the last failure of the call that it is held back for

	answered chan struct{}
	err      error
}

// answer releases those who wait. The demand itself may stay in the queue.
func (d *demand) answer(err error) {
	select {
	case <-d.answered:
	default:
		d.err = err
		close(d.answered)
	}
}

// open reports whether the demand still needs a call.
func (d *demand) open() bool {
	return d.subject.status().demand == d && !d.riding && d.watcher.life.Err() == nil
}

// demand asks for a reading newer than since. It returns nil if there is one.
func (w *watcher) demand(s subject, t *team, since time.Time) *demand {
	r := s.status()
	if r.err == nil && r.at.After(since) {
		return nil
	}
	d := r.demand
	if d == nil {
		d = &demand{watcher: w, subject: s, queued: time.Now(), answered: make(chan struct{})}
		if r.retries.Waiting() {
			d.answer(r.err)
			return d
		}
		r.demand = d
	}
	if !slices.Contains(d.teams, t) {
		d.teams = append(d.teams, t)
		w.budget.enqueue(t, d)
		w.budget.dispatch()
	}
	return d
}

// await releases the lock until the demands are answered, and returns the first failure.
func (w *watcher) await(demands ...*demand) (err error) {
	demands = slices.DeleteFunc(demands, func(d *demand) bool { return d == nil })
	if len(demands) == 0 {
		return nil
	}
	w.reader.unlocked(func() {
		for _, d := range demands {
			select {
			case <-d.answered:
				err = d.err
			case <-w.life.Done():
				err = w.life.Err()
			}
			if err != nil {
				return
			}
		}
	})
	return err
}
