package azuresim

import (
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Match selects calls. A field left empty matches every call.
type Match struct {
	Service Service
	Kind    Kind
	Host    string
	Path    string // the whole path in any letter case, such as "/orders"
}

func (m Match) selects(call *Call) bool {
	return (m.Service == "" || m.Service == call.Service) &&
		(m.Kind == "" || m.Kind == call.Kind) &&
		(m.Host == "" || hostKey(m.Host) == call.Host) &&
		(m.Path == "" || strings.EqualFold(strings.Trim(m.Path, "/"), strings.Trim(call.Path, "/")))
}

// Effect is what a fault does to a call.
type Effect struct {
	// apply returns neither a reply nor an error to let the call go on.
	apply func(*fault, *exchange) (*reply, error)
	limit int
}

// Times limits the effect to the first n calls that match, n being at least 1.
func (e Effect) Times(n int) Effect {
	e.limit = n
	return e
}

type fault struct {
	match          Match
	effect         Effect
	hits           int
	lastConnection int // the newest connection at the time of injection
	removed        chan struct{}
}

// Inject applies an effect to the calls that match, until remove is called.
// Faults apply in the order of injection, and the first to answer wins.
func (a *Azure) Inject(match Match, effect Effect) (remove func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	added := &fault{match: match, effect: effect, lastConnection: a.counts.Connections, removed: make(chan struct{})}
	a.faults = append(a.faults, added)
	return sync.OnceFunc(func() {
		a.locked(func() { a.faults = slices.DeleteFunc(a.faults, func(f *fault) bool { return f == added }) })
		close(added.removed)
	})
}

func (a *Azure) faultsFor(call *Call) []*fault {
	var due []*fault
	for _, f := range a.faults {
		if f.match.selects(call) && (f.effect.limit == 0 || f.hits < f.effect.limit) {
			f.hits++
			due = append(due, f)
		}
	}
	return due
}

func applyFaults(faults []*fault, x *exchange) (*reply, error) {
	for _, f := range faults {
		if result, err := f.effect.apply(f, x); result != nil || err != nil {
			return result, err
		}
	}
	return nil, nil
}

func replyWith(build func(*Call) *reply) Effect {
	return Effect{apply: func(_ *fault, x *exchange) (*reply, error) { return build(x.call), nil }}
}

// Throttle answers 429 in the words of the service that was called.
func Throttle() Effect {
	return replyWith(func(call *Call) *reply {
		switch call.Service {
		case ServiceBus:
			return busThrottled(call, http.StatusTooManyRequests)
		case KeyVault:
			return vaultThrottled()
		default:
			return serviceError(call, http.StatusTooManyRequests)
		}
	})
}

// Busy answers 503 with code 50009, Service Bus's other way to throttle.
func Busy() Effect {
	return replyWith(func(call *Call) *reply { return busThrottled(call, http.StatusServiceUnavailable) })
}

// Status answers with an error status, in the format of the service that was called.
func Status(status int) Effect {
	return replyWith(func(call *Call) *reply { return serviceError(call, status) })
}

func serviceError(call *Call, status int) *reply {
	text := http.StatusText(status)
	switch call.Service {
	case ServiceBus:
		return busError(call, status, text+".")
	case KeyVault:
		return vaultError(status, strings.ReplaceAll(text, " ", ""), "", text+".")
	default:
		return jsonReply(status, entraError{Error: "temporarily_unavailable", Description: text + "."})
	}
}

// RetryAfter adds that header to the effect's replies.
func (e Effect) RetryAfter(value string) Effect {
	apply := e.apply
	e.apply = func(f *fault, x *exchange) (*reply, error) {
		result, err := apply(f, x)
		if result != nil {
			result.header.Set("Retry-After", value)
		}
		return result, err
	}
	return e
}

// AADSTS refuses a sign-in with this code and the status that goes with it.
func AADSTS(code int) Effect {
	return replyWith(func(*Call) *reply { return refuseSignIn(code, "") })
}

// NoCounts leaves CountDetails out of a successful reply: for the named queues
// and subscriptions (by their own name, without the topic), or else for all.
func NoCounts(names ...string) Effect {
	hides := func(name string) bool {
		return len(names) == 0 || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	return Effect{apply: func(_ *fault, x *exchange) (*reply, error) {
		earlier := x.hidesCounts
		x.hidesCounts = func(name string) bool { return hides(name) || earlier != nil && earlier(name) }
		return nil, nil
	}}
}

// Hang holds a call until its caller gives up or the fault is removed.
func Hang() Effect {
	return Effect{apply: func(f *fault, x *exchange) (*reply, error) {
		select {
		case <-f.removed:
		case <-x.ctx.Done():
		}
		return nil, x.ctx.Err()
	}}
}

// Delay adds to a call's latency.
func Delay(d time.Duration) Effect {
	return Effect{apply: func(_ *fault, x *exchange) (*reply, error) { return nil, wait(x.ctx, d) }}
}

// Reset resets the connection instead of answering.
func Reset() Effect {
	return Effect{apply: func(*fault, *exchange) (*reply, error) {
		return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	}}
}

// HTMLPage answers 200 with a web page, as a captive proxy does.
func HTMLPage() Effect {
	return Respond(http.StatusOK, "text/html; charset=utf-8",
		"<!DOCTYPE html><html><head><title>Sign in</title></head><body><p>Sign in to use this network.<br></body></html>")
}

// Respond answers with exactly this reply.
func Respond(status int, contentType, body string) Effect {
	return replyWith(func(*Call) *reply { return newReply(status, contentType, []byte(body)) })
}

// EndlessBody answers 200 with a document that starts well and never ends.
func EndlessBody() Effect {
	return replyWith(func(call *Call) *reply {
		result := newReply(http.StatusOK, "application/json; charset=utf-8", []byte("{"))
		if call.Service == ServiceBus {
			result = newReply(http.StatusOK, feedType, []byte(feedStart))
		}
		result.endless = true
		return result
	})
}

// Redirect answers 307, which asks the client to repeat the request at a URL.
func Redirect(url string) Effect {
	return replyWith(func(*Call) *reply {
		return &reply{status: http.StatusTemporaryRedirect, header: http.Header{"Location": {url}}}
	})
}

// Failover makes the connections that are open at injection answer 401 while
// new ones work, as when a namespace's name has moved to another region.
func Failover() Effect {
	return Effect{apply: func(f *fault, x *exchange) (*reply, error) {
		if x.connection > f.lastConnection {
			return nil, nil
		}
		return busError(x.call, http.StatusUnauthorized, detailInvalidToken), nil
	}}
}

// Before runs a hook before the call is answered. The hook may change the scene.
func Before(hook func(Call)) Effect {
	return Effect{apply: func(_ *fault, x *exchange) (*reply, error) {
		hook(*x.call)
		return nil, nil
	}}
}
