package servicebus

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// The defaults of [Options].
const (
	DefaultRefresh           = 2 * time.Second
	DefaultMaxStale          = time.Minute
	DefaultMaxCallsPerSecond = 20
)

// Options configures a [Reader].
type Options struct {
	// Refresh is how long a reading serves everyone.
	Refresh time.Duration
	// MaxStale is how long the last reading serves while Azure gives no new one.
	MaxStale time.Duration
	// MaxCallsPerSecond bounds the calls to one Service Bus namespace.
	MaxCallsPerSecond float64
	// NewTransport gives each watcher connections of its own, which it closes after a fault.
	NewTransport func() http.RoundTripper
	Metrics      prometheus.Registerer // may be nil
}

// Request asks for one count.
type Request struct {
	// Team is the Kubernetes namespace that asks. Teams share a budget fairly.
	Team       string
	Credential Credential
	Query      Query
	// NoStale refuses an old reading, for a caller that would start Jobs on it.
	NoStale bool
	// MaxAge, if longer than Refresh, is the age up to which a reading costs no call.
	MaxAge time.Duration
}

// Reading is a count that Azure gave.
type Reading struct {
	Count float64
	At    time.Time
	// Entities is how many queues or subscriptions were counted.
	Entities int
	// RequiresSession is set if any of them does.
	RequiresSession bool
	// Fault says why an old reading stands in for a new one.
	Fault error
}

// Reader counts messages for any number of triggers. It keeps one watcher for
// each credential and one budget for each Service Bus namespace.
type Reader struct {
	options Options
	life    context.Context
	metrics metrics

	// mu guards everything that the maps lead to. It is never held across the network.
	mu       sync.Mutex
	watchers map[Credential]*watcher
	budgets  map[string]*budget // by host
}

// NewReader returns a reader that works until ctx ends.
func NewReader(ctx context.Context, options Options) *Reader {
	options.Refresh = cmp.Or(options.Refresh, DefaultRefresh)
	options.MaxStale = cmp.Or(options.MaxStale, DefaultMaxStale)
	options.MaxCallsPerSecond = cmp.Or(options.MaxCallsPerSecond, DefaultMaxCallsPerSecond)
	r := &Reader{options: options, life: ctx, watchers: map[Credential]*watcher{}, budgets: map[string]*budget{}}
	r.metrics = newMetrics(r)
	go r.forgetUnused()
	return r
}

// Read returns the count, or else an error that names the cause and the fix. It
// waits up to 3 seconds for a new reading if it has an old one, and up to 20 if not.
func (r *Reader) Read(ctx context.Context, request Request) (Reading, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w, err := r.watcherOf(request.Credential)
	if err != nil {
		return Reading{}, err
	}
	reading, err := w.question(request.Team, request.Query).answer(ctx, request)
	if err != nil {
		return Reading{}, explain(request, err)
	}
	r.metrics.readingAge.Observe(time.Since(reading.At).Seconds())
	if reading.Fault != nil {
		r.metrics.staleReadings.Inc()
		reading.Fault = explain(request, reading.Fault)
	}
	return reading, nil
}

func (r *Reader) watcherOf(credential Credential) (*watcher, error) {
	if known := r.watchers[credential]; known != nil {
		return known, nil
	}
	if r.budgets[credential.Host] == nil {
		r.budgets[credential.Host] = newBudget(r)
	}
	w, err := newWatcher(r, credential, r.budgets[credential.Host])
	if err == nil {
		r.watchers[credential] = w
	}
	return w, err
}

// unlocked runs something slow from code that holds the lock.
func (r *Reader) unlocked(slow func()) {
	r.mu.Unlock()
	defer r.mu.Lock()
	slow()
}

const forgetAfter = 5 * time.Minute

// forgetUnused drops what nobody has asked for lately. KEDA never says that a trigger is gone.
func (r *Reader) forgetUnused() {
	ticker := time.NewTicker(30 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-r.life.Done():
			return
		case <-ticker.C:
			r.forget(time.Now().Add(-max(forgetAfter, r.options.MaxStale)))
		}
	}
}

func (r *Reader) forget(unusedSince time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for credential, w := range r.watchers {
		if w.forget(unusedSince); len(w.questions) == 0 {
			w.close()
			delete(r.watchers, credential)
		}
	}
	for host, b := range r.budgets {
		if b.forget(unusedSince); len(b.teams) == 0 {
			delete(r.budgets, host)
		}
	}
}
