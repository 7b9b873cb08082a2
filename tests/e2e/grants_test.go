//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

func TestWithdrawnGrantStopsMetricAndPush(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	identity := tm.reader(tm.scalerIdentity())
	granted := "grants:\n" + tm.grant(identity.ClientID, tm.bus.Host)
	scaler := tm.scalerWith(t, granted)
	tm.bus.SetQueue("busy", azuresim.Entity{Active: 10})
	tm.bus.SetQueue("idle", azuresim.Entity{})
	tm.Apply(t, tm.namespace,
		cluster.Authentication("team", fmt.Sprintf(identitySpec, identity.ClientID)),
		scaled("busy", scaler.External("team", tm.queue("busy"))),
		asleep("idle", scaler.Push("team", tm.queue("idle"))),
	)
	tm.WaitReplicas(t, tm.namespace, "busy", 2)
	scaler.WaitStreams(t, 1)

	scaler.SetConfig(t, "grants: []")
	tm.failsWith(t, "busy", identity.ClientID, "grant")
	tm.bus.SetQueue("idle", azuresim.Entity{Active: 1})
	tm.HoldsReplicas(t, tm.namespace, "idle", 0)

	scaler.SetConfig(t, granted)
	tm.WaitMetric(t, tm.namespace, "busy", 10)
	tm.WaitReplicas(t, tm.namespace, "idle", 1)
}

func TestBadConfigEditKeepsTheGrants(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	identity := tm.reader(tm.scalerIdentity())
	scaler := tm.scalerWith(t, "grants:\n"+tm.grant(identity.ClientID, tm.bus.Host))
	scaler.SetConfig(t, "grant: []")
	cluster.Eventually(t, func() error {
		if scaler.Metric(t, "azscaler_config_last_reload_successful") != 0 {
			return errors.New("the bad edit is not reported")
		}
		return nil
	})

	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace,
		cluster.Authentication("team", fmt.Sprintf(identitySpec, identity.ClientID)),
		scaled("worker", scaler.External("team", tm.queue("orders"))),
	)
	tm.WaitReplicas(t, tm.namespace, "worker", 2)
}

func TestGrantFollowsNamespaceLabels(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	identity := tm.reader(tm.scalerIdentity())
	scaler := tm.scalerWith(t, fmt.Sprintf(
		"grants: [{identity: %q, namespaceSelector: {matchLabels: {tier: prod}}, hosts: [%s]}]", identity.ClientID, tm.bus.Host))
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace,
		cluster.Authentication("team", fmt.Sprintf(identitySpec, identity.ClientID)),
		scaled("worker", scaler.External("team", tm.queue("orders"))),
	)
	tm.failsWith(t, "worker", identity.ClientID, "grant")

	tm.Kubectl(t, "label", "namespace", tm.namespace, "tier=prod")
	tm.WaitReplicas(t, tm.namespace, "worker", 2)

	tm.Kubectl(t, "label", "namespace", tm.namespace, "tier-")
	tm.WaitNoMetric(t, tm.namespace, "worker")
}
