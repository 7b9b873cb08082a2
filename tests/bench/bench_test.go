//go:build e2e

// Package bench compares azscaler with KEDA's built-in scaler. Each takes its turn in a fresh
// cluster, under the same real KEDA and the same simulated Azure. It reads /proc, so it needs Linux.
package bench

import (
	"os"
	"testing"
)

// BenchmarkScalers needs -benchtime 1x: each row is one long experiment.
func BenchmarkScalers(b *testing.B) {
	var results table
	defer results.print(os.Stdout)
	for _, row := range []struct {
		name string
		run  func(*testing.B, *table)
	}{
		{"200-objects", twoHundredObjects},
		{"1000-objects", thousandObjects},
		{"wake-up", wakeUp},
		{"5000-queues", oneTriggerAmongManyQueues},
		{"200-identities", ownIdentities},
		{"10000-triggers", tenThousandTriggers},
		{"push", pushCost},
	} {
		b.Run(row.name, func(b *testing.B) { row.run(b, &results) })
	}
}
