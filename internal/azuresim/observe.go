package azuresim

import (
	"maps"
	"time"
)

// Service is the part of Azure that a call went to.
type Service string

// The services. A call to an unknown host has none.
const (
	Entra           Service = "entra"
	ManagedIdentity Service = "managed-identity"
	ServiceBus      Service = "service-bus"
	KeyVault        Service = "key-vault"
)

// Kind is what a call asked for.
type Kind string

// The kinds of call.
const (
	Discovery   Kind = "discovery"    // instance discovery or openid-configuration
	Token       Kind = "token"        // from Entra ID or a managed-identity endpoint
	Get         Kind = "get"          // one queue or subscription
	List        Kind = "list"         // one page of queues or subscriptions
	WebSocket   Kind = "websocket"    // the opening of an AMQP connection
	Sessions    Kind = "sessions"     // one page of sessions
	Challenge   Kind = "challenge"    // a vault request without a token
	SecretRead  Kind = "secret-read"  // a vault request with one
	UnknownHost Kind = "unknown-host" // a request that nothing answered
)

// Call is one request as Azure saw it. It holds no secret.
type Call struct {
	Time    time.Time // of arrival
	Service Service
	Kind    Kind
	Host    string
	Path    string
	Query   string
	Status  int // 0 until there is a reply, and for good if there is none

	Identity string // the client ID that signed in, tried to, or owns the token
	Tenant   string // the tenant of that sign-in or token
	Subject  string // the subject of a federated assertion
	Rule     string // the SAS rule whose signature was verified
}

// Counts are totals since the start, taken as requests arrive, whatever the reply.
type Counts struct {
	TokenRequests int
	Gets          int
	Lists         int
	SessionLists  int
	VaultReads    int // without challenges
	Connections   int
	ByHost        map[string]int // every request, to unknown hosts too
}

// ServiceBusCalls is the sum of gets, lists and session lists.
func (c Counts) ServiceBusCalls() int { return c.Gets + c.Lists + c.SessionLists }

// Since returns what was counted after an earlier snapshot.
func (c Counts) Since(earlier Counts) Counts {
	byHost := map[string]int{}
	for host, n := range c.ByHost {
		if more := n - earlier.ByHost[host]; more > 0 {
			byHost[host] = more
		}
	}
	return Counts{
		TokenRequests: c.TokenRequests - earlier.TokenRequests,
		Gets:          c.Gets - earlier.Gets,
		Lists:         c.Lists - earlier.Lists,
		SessionLists:  c.SessionLists - earlier.SessionLists,
		VaultReads:    c.VaultReads - earlier.VaultReads,
		Connections:   c.Connections - earlier.Connections,
		ByHost:        byHost,
	}
}

// Counts returns a snapshot of the counters.
func (a *Azure) Counts() Counts {
	a.mu.Lock()
	defer a.mu.Unlock()
	snapshot := a.counts
	snapshot.ByHost = maps.Clone(snapshot.ByHost)
	return snapshot
}

// Calls returns those of the last 10,000 calls that match, oldest first.
func (a *Azure) Calls(match Match) []Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	var calls []Call
	for i := range a.log.calls {
		if call := a.log.calls[(a.log.oldest+i)%len(a.log.calls)]; match.selects(call) {
			calls = append(calls, *call)
		}
	}
	return calls
}

func (a *Azure) record(call *Call) {
	a.log.add(call)
	a.counts.ByHost[call.Host]++
	switch call.Kind {
	case Token:
		a.counts.TokenRequests++
	case Get:
		a.counts.Gets++
	case List:
		a.counts.Lists++
	case Sessions:
		a.counts.SessionLists++
	case SecretRead:
		a.counts.VaultReads++
	default:
	}
}

// connect counts a new connection and returns its number.
func (a *Azure) connect() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.counts.Connections++
	return a.counts.Connections
}

const logSize = 10_000

// callLog is a ring of the latest calls.
type callLog struct {
	calls  []*Call
	oldest int
}

func (l *callLog) add(call *Call) {
	if len(l.calls) < logSize {
		l.calls = append(l.calls, call)
		return
	}
	l.calls[l.oldest] = call
	l.oldest = (l.oldest + 1) % logSize
}
