package servicebus

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/azscaler/azscaler/pkg/fault"
)

// operation is a kind of call to Service Bus.
type operation string

const (
	getEntity    operation = "get"
	listEntities operation = "list"
	listSessions operation = "sessions"
)

type metrics struct {
	calls         *prometheus.CounterVec
	delayedCalls  prometheus.Counter
	readingAge    prometheus.Histogram
	staleReadings prometheus.Counter
}

func newMetrics(r *Reader) metrics {
	with := promauto.With(r.options.Metrics)
	m := metrics{
		calls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "azscaler_azure_calls_total", Help: "Calls to Service Bus, by operation and result.",
		}, []string{"operation", "result"}),
		delayedCalls: with.NewCounter(prometheus.CounterOpts{
			Name: "azscaler_budget_delayed_calls_total", Help: "Calls that waited over a second because of --max-calls-per-second.",
		}),
		readingAge: with.NewHistogram(prometheus.HistogramOpts{
			Name: "azscaler_reading_age_seconds", Help: "Age of the readings that were served.",
			Buckets: []float64{0.1, 0.5, 1, 2, 3, 4, 5, 7.5, 10, 20, 30, 60, 120},
		}),
		staleReadings: with.NewCounter(prometheus.CounterOpts{
			Name: "azscaler_stale_readings_total", Help: "Old readings served because of a fault or of --max-calls-per-second.",
		}),
	}
	for _, op := range []operation{getEntity, listEntities, listSessions} {
		for _, result := range []string{"ok", "missing", "refused", "throttled", "failed"} {
			m.calls.WithLabelValues(string(op), result)
		}
	}
	gauge := func(name, help string, of func(*watcher) int) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() (total float64) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for _, w := range r.watchers {
				total += float64(of(w))
			}
			return total
		})
	}
	gauge("azscaler_watchers", "Pairs of credential and Service Bus namespace in use.", func(*watcher) int { return 1 })
	gauge("azscaler_watched_entities", "Queues and subscriptions whose readings are held.", (*watcher).entityCount)
	return m
}

func (m metrics) countCall(op operation, err error) {
	result := "failed"
	switch fault.ReasonOf(err) {
	case "":
		result = "ok"
	case fault.Missing:
		result = "missing"
	case fault.Access:
		result = "refused"
	case fault.Throttled:
		result = "throttled"
	}
	m.calls.WithLabelValues(string(op), result).Inc()
}
