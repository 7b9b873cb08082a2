package authproviders

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

const forgetAfter = 15 * time.Minute

// lease is a value and how long it may be used.
type lease[V any] struct {
	value V
	renew time.Time
	// expires is set for a value that is good until then whatever a renewal
	// says. Any other is kept only through transient faults.
	expires time.Time
}

// cache keeps what is slow to load. Loads of one key merge, a failing key backs
// off, and a key that nobody asks for is forgotten.
type cache[K comparable, V any] struct {
	life context.Context
	// patience is how long a caller waits for a renewal before it takes the old value.
	patience time.Duration
	timeout  time.Duration // of one load

	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	held    *lease[V]
	err     error
	retries fault.Backoff
	rereads fault.Backoff
	asked   time.Time

	loading chan struct{} // nil unless a load runs
	started time.Time
}

func newCache[K comparable, V any](life context.Context, patience, timeout time.Duration) *cache[K, V] {
	return &cache[K, V]{life: life, patience: patience, timeout: timeout, entries: map[K]*entry[V]{}}
}

// get returns the value of a key. If Azure has rejected it, it is loaded again early, once per backoff.
func (c *cache[K, V]) get(ctx context.Context, key K, rejected bool, load func(context.Context) (lease[V], error)) (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, now := c.entry(key), time.Now()
	e.asked = now
	if rejected && e.held != nil && !e.rereads.Waiting() {
		e.rereads.Fail()
		e.held.renew = now
	}
	if due := e.held == nil || !now.Before(e.held.renew); due && e.loading == nil && !e.retries.Waiting() {
		e.loading, e.started = make(chan struct{}), now
		go c.load(e, load)
	}
	if loading := e.loading; loading != nil {
		if e.usable() && !rejected { // a rejected value is not worth hurrying back to
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, e.started.Add(c.patience))
			defer cancel()
		}
		c.mu.Unlock()
		select {
		case <-loading:
		case <-ctx.Done():
		}
		c.mu.Lock()
	}
	var none V
	switch {
	case e.usable():
		return e.held.value, nil
	case e.err != nil:
		return none, e.err
	default:
		return none, fault.Unavailable.Errorf("the request ended while azscaler was still signing in or reading its authentication")
	}
}

func (e *entry[V]) usable() bool {
	return e.held != nil && (e.held.expires.IsZero() || time.Now().Before(e.held.expires))
}

// load outlives the request that began it, since others may be waiting too.
func (c *cache[K, V]) load(e *entry[V], load func(context.Context) (lease[V], error)) {
	ctx, cancel := context.WithTimeout(c.life, c.timeout)
	defer cancel()
	loaded, err := load(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	if e.err = err; err == nil {
		if e.held != nil && !reflect.DeepEqual(e.held.value, loaded.value) {
			e.rereads.Reset()
		}
		e.held = &loaded
		e.retries.Reset()
	} else {
		if e.held != nil && e.held.expires.IsZero() && !fault.Transient(err) {
			e.held = nil
		}
		e.retries.Fail()
	}
	close(e.loading)
	e.loading = nil
}

func (c *cache[K, V]) entry(key K) *entry[V] {
	if c.entries[key] == nil {
		c.entries[key] = &entry[V]{}
		c.forgetLater(key, forgetAfter)
	}
	return c.entries[key]
}

func (c *cache[K, V]) forgetLater(key K, wait time.Duration) {
	time.AfterFunc(wait, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if left := forgetAfter - time.Since(c.entries[key].asked); left > 0 {
			c.forgetLater(key, left)
		} else {
			delete(c.entries, key)
		}
	})
}

func (c *cache[K, V]) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries)
}

// keptFor wraps a load whose value is simply read again after a while.
func keptFor[V any](d time.Duration, load func(context.Context) (V, error)) func(context.Context) (lease[V], error) {
	return func(ctx context.Context) (lease[V], error) {
		value, err := load(ctx)
		return lease[V]{value: value, renew: time.Now().Add(d)}, err
	}
}
