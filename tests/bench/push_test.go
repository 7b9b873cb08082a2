//go:build e2e

package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/azscaler/azscaler/internal/azuresim"
)

func wakeUp(b *testing.B, results *table) {
	inTurn(b, func(b *testing.B, t *turn) {
		const work, count, interval = "20 objects, pushed or polled every 30 s", 20, 30
		t.deploy(b, count, interval, t.pushing)
		if t.side == azscaler {
			t.scaler.WaitStreams(b, count)
		}
		delays := t.wakeEach(b, count, interval*time.Second)
		results.record(work, "message to replica, median s", t.side, percentile(delays, 50).Seconds(), atMost(1.5))
		results.record(work, "message to replica, longest s", t.side, percentile(delays, 100).Seconds(), none)
	})
}

// wakeEach sends each queue a message and returns how long its Deployment took to get a replica.
// The messages are spread over a polling interval, each at a random moment of its share.
func (t *turn) wakeEach(b *testing.B, count int, interval time.Duration) (delays []time.Duration) {
	b.Helper()
	random, start := rand.New(rand.NewPCG(1, 2)), time.Now()
	sent := map[string]time.Time{}
	for n := range count {
		after := time.Duration((float64(n) + random.Float64()) / float64(count) * float64(interval))
		sent[name(n)] = start.Add(after)
		time.AfterFunc(after, func() { t.bus.SetQueue(name(n), azuresim.Entity{Active: 1}) })
	}
	for ; len(sent) > 0; time.Sleep(40 * time.Millisecond) {
		var list struct {
			Items []struct {
				Metadata struct{ Name string }
				Spec     struct{ Replicas int }
			}
		}
		if err := t.Get("/apis/apps/v1/namespaces/"+namespace+"/deployments", &list); err != nil {
			b.Fatal(err)
		}
		for _, deployment := range list.Items {
			if at, asleep := sent[deployment.Metadata.Name]; asleep && deployment.Spec.Replicas > 0 {
				delays = append(delays, time.Since(at))
				delete(sent, deployment.Metadata.Name)
			}
		}
		if time.Since(start) > 4*interval {
			b.Fatalf("%d Deployments never woke", len(sent))
		}
	}
	return delays
}

func pushCost(b *testing.B, results *table) {
	for _, count := range []int{1, 100, 1000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			inTurn(b, func(b *testing.B, t *turn) {
				t.deploy(b, count, 30, t.pushing)
				while := 30 * time.Second
				if t.side == azscaler {
					t.scaler.WaitStreams(b, count)
					while = 10 * time.Second // Its calls follow --refresh, not the polls.
				}
				used := t.watch(b, while)
				results.record(fmt.Sprintf("%d idle, pushed or polled every 30 s", count), callsPerSecond, t.side, used.calls/used.seconds, none)
			})
		})
	}
}
