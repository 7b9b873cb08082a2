//go:build e2e

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

const callsPerSecond = "Service Bus calls/s"

func twoHundredObjects(b *testing.B, results *table) {
	inTurn(b, func(b *testing.B, t *turn) {
		t.deploy(b, 200, 5, t.polling)
		t.recordCalls(results, "200 objects, polled every 5 s", t.watch(b, 15*time.Second), timesFewer(20))
	})
}

func (t *turn) recordCalls(results *table, work string, used usage, target target) {
	results.record(work, callsPerSecond, t.side, used.calls/used.seconds, target)
	results.record(work, "polls/s", t.side, used.polls/used.seconds, none)
}

// Setting up takes longer than measuring, so two experiments share it.
func thousandObjects(b *testing.B, results *table) {
	inTurn(b, func(b *testing.B, t *turn) {
		t.deploy(b, 1000, 5, t.polling)
		b.Run("calls", func(b *testing.B) {
			const work = "1,000 objects, polled every 5 s"
			used := t.watch(b, 20*time.Second)
			t.recordCalls(results, work, used, timesFewer(30))
			results.record(work, "token requests", t.side, float64(t.Azure.Counts().TokenRequests), atMost(2))
			results.record(work, "cores, KEDA's operator", t.side, used.operatorCPUSeconds/used.seconds, none)
			results.record(work, "peak MiB, KEDA's operator", t.side, peakMiB(b, t.Operator), none)
			if t.side == azscaler {
				results.record(work, "cores, azscaler", t.side, used.cpuSeconds/used.seconds, none)
				results.record(work, "peak MiB, azscaler", t.side, peakMiB(b, t.scaler.Process), atMost(100))
				results.record(work, "API server requests per poll", t.side, used.apiRequests/used.polls, atMost(0))
				results.record(work, "failed requests", t.side, t.scaler.FailedRequests(b), none)
				mean, _ := readingAges(b, t.scaler)
				results.record(work, "age of readings, mean s", t.side, mean, none)
			}
		})
		b.Run("credits", func(*testing.B) {
			t.bus.EnforceCredits()
			results.record("the same, Standard tier, 500 messages/s", "% of messages throttled", t.side, 100*throttledShare(t.bus, 500, 15*time.Second), atMost(0))
		})
	})
}

// throttledShare plays an application that sends messages at a steady rate.
func throttledShare(bus *azuresim.Namespace, perSecond float64, while time.Duration) float64 {
	var sent, throttled float64
	for start := time.Now(); time.Since(start) < while; time.Sleep(2 * time.Millisecond) {
		for due := time.Since(start).Seconds() * perSecond; sent < due; sent++ {
			if !bus.Spend(1) {
				throttled++
			}
		}
	}
	return throttled / sent
}

func oneTriggerAmongManyQueues(b *testing.B, results *table) {
	inTurn(b, func(b *testing.B, t *turn) {
		const work = "1 object, 5,000 queues, polled every 5 s"
		t.addQueues(5000)
		t.deploy(b, 1, 5, t.polling)
		results.record(work, "Service Bus calls in 15 s", t.side, t.watch(b, 15*time.Second).calls, atMostTimes(1))
		results.record(work, "list pages since the start", t.side, float64(t.Azure.Counts().Lists), atMost(0))
	})
}

// Each side reaches a workload's identity its own way: the built-in scaler by identityId, azscaler as the workload.
func ownIdentities(b *testing.B, results *table) {
	inTurn(b, func(b *testing.B, t *turn) {
		const work, count = "200 identities, polled every 30 s", 200
		t.addQueues(count)
		var workloads, objects []string
		for n := range count {
			identity := t.Federated(uuid.NewString(), namespace, name(n))
			t.bus.Grant(identity, azuresim.DataReceiver, name(n))
			podIdentity := "identityOwner: workload"
			if t.side == baseline {
				identity.Federate(cluster.Issuer, cluster.Subject(cluster.KEDANamespace, cluster.OperatorServiceAccount))
				podIdentity = fmt.Sprintf("identityId: %q", identity.ClientID)
			}
			workloads = append(workloads,
				cluster.ServiceAccount(name(n), identity.ClientID),
				cluster.Workload("apps/v1", "Deployment", name(n), cluster.Pod{ServiceAccount: name(n)}),
				cluster.Authentication(name(n), "{podIdentity: {provider: azure-workload, "+podIdentity+"}}"),
			)
			objects = append(objects, cluster.ScaledObject{Name: name(n), PollingInterval: 30, Triggers: []cluster.Trigger{t.polling(n, name(n))}}.YAML())
		}
		t.CreateAll(b, namespace, workloads)
		t.CreateAll(b, namespace, objects)
		t.waitPolled(b)

		used := t.watch(b, 30*time.Second)
		results.record(work, "Service Bus calls in 30 s", t.side, used.calls, atMostTimes(1))
		results.record(work, "token requests", t.side, float64(t.Azure.Counts().TokenRequests), none)
		if t.side == azscaler {
			results.record(work, "failed requests since the start", t.side, t.scaler.FailedRequests(b), atMost(0))
			results.record(work, "API server requests per poll", t.side, used.apiRequests/used.polls, none)
		}
	})
}
