//go:build e2e

package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/azscaler/azscaler/internal/azuresim"
	pb "github.com/azscaler/azscaler/proto"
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

// The benchmark opens the streams itself, because KEDA takes minutes to set up 1,000 objects and
// a stream costs Azure the same either way. The baseline is one call a poll, as the polling rows show.
func pushCost(b *testing.B, results *table) {
	for _, count := range []int{1, 100, 1000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			t := newTurnWithoutKEDA(b)
			client := pb.NewExternalScalerClient(t.scaler.Dial(b))
			for _, ref := range t.store(b, count, notPolled, t.pushing) {
				if _, err := client.StreamIsActive(b.Context(), ref); err != nil {
					b.Fatal(err)
				}
			}
			t.scaler.WaitStreams(b, count)
			time.Sleep(4 * time.Second) // The first readings are no part of the steady cost.
			used := t.watch(b, 10*time.Second)

			work := fmt.Sprintf("idle streams: %d; baseline computed, 30 s", count)
			results.record(work, callsPerSecond, baseline, float64(count)/30, none)
			results.record(work, callsPerSecond, azscaler, used.calls/used.seconds, none)
			results.record(work, "cores", azscaler, used.cpuSeconds/used.seconds, none)
		})
	}
}
