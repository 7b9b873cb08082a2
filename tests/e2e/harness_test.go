//go:build e2e

package e2e

import (
	"testing"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

// If this one fails, the fault is in the cluster or the simulator: azscaler takes no part.
func TestBuiltInScalerWorksHere(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 20})
	tm.Apply(t, tm.namespace, scaled("worker", cluster.BuiltIn(ownIdentity, tm.queue("orders"))))
	tm.WaitReplicas(t, tm.namespace, "worker", 4)

	tm.bus.SetQueue("orders", azuresim.Entity{})
	tm.WaitReplicas(t, tm.namespace, "worker", 0)
}
