package server

import (
	"cmp"
	"hash/maphash"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/azscaler/azscaler/internal/chain"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
)

const (
	maxOpenFaults = 20_000
	// A trigger that is deleted while it fails never recovers, so its fault is forgotten instead.
	forgetFaultAfter = 15 * time.Minute
)

// faultLog logs a trigger's fault when it starts and when it ends, not on each poll.
type faultLog struct {
	log  *slog.Logger
	seed maphash.Seed

	mu    sync.Mutex
	open  map[uint64]openFault
	swept time.Time
}

type openFault struct {
	kind        uint64
	began, seen time.Time
}

func newFaultLog(log *slog.Logger) *faultLog {
	return &faultLog{log: log, seed: maphash.MakeSeed(), open: map[uint64]openFault{}}
}

func (l *faultLog) note(request keda.Request, answer chain.Answer, err error) {
	message := "trigger is failing"
	// Under a full budget, old and new readings alternate. That is load, and the metrics show it.
	if err == nil && answer.Fault != nil {
		if fault.ReasonOf(answer.Fault) == fault.Budget {
			return
		}
		message = "trigger is served its last reading"
	}
	err = cmp.Or(err, answer.Fault)
	if lasted, changed := l.update(l.keyOf(request), l.kindOf(message, err)); changed {
		log := l.log.With("namespace", fault.Shorten(request.Namespace, 63), "name", fault.Shorten(request.Name, 253))
		if err == nil {
			log.Info("trigger has recovered", "after", lasted.Round(time.Second).String())
		} else {
			log.Warn(message, "reason", fault.ReasonOf(err), "error", messageOf(err))
		}
	}
}

// kindOf is 0 for no fault. An outage is one fault, however its symptoms vary.
func (l *faultLog) kindOf(message string, err error) uint64 {
	switch {
	case err == nil:
		return 0
	case fault.Transient(err):
		return maphash.String(l.seed, message) | 1
	default:
		return maphash.String(l.seed, err.Error()) | 1
	}
}

// keyOf tells triggers apart without keeping their metadata.
func (l *faultLog) keyOf(request keda.Request) uint64 {
	key := maphash.Comparable(l.seed, [3]string{request.Namespace, request.Name})
	for name, value := range request.Metadata {
		if !strings.HasSuffix(name, "FromEnv") {
			key += maphash.Comparable(l.seed, [2]string{name, value})
		}
	}
	return key
}

func (l *faultLog) update(key, kind uint64) (lasted time.Duration, changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.swept) > time.Minute {
		l.swept = now
		maps.DeleteFunc(l.open, func(_ uint64, f openFault) bool { return now.Sub(f.seen) > forgetFaultAfter })
	}
	last, isOpen := l.open[key]
	switch {
	case kind == 0:
		delete(l.open, key)
	case isOpen:
		l.open[key] = openFault{kind, last.began, now}
	case len(l.open) < maxOpenFaults:
		l.open[key] = openFault{kind, now, now}
	default:
		return 0, false // a flood; the Events and the metrics still tell
	}
	return now.Sub(last.began), kind != last.kind
}
