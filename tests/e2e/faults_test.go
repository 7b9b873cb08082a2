//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

func TestNoScaleToZeroDuringAFault(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	scaler := tm.StartScaler(t, cluster.ScalerOptions{Args: []string{"--max-stale=3s"}})
	faults := map[string]azuresim.Effect{
		"throttled": azuresim.Throttle(),
		"failing":   azuresim.Status(http.StatusInternalServerError),
		"no-counts": azuresim.NoCounts(),
		"reset":     azuresim.Reset(),
		"web-page":  azuresim.HTMLPage(),
		"endless":   azuresim.EndlessBody(),
		"hanging":   azuresim.Hang(),
		"refused":   azuresim.Status(http.StatusUnauthorized),
	}
	buses := map[string]*azuresim.Namespace{}
	var manifests []string
	for name := range faults {
		buses[name] = tm.Bus(name + "-" + tm.namespace)
		buses[name].SetQueue("orders", azuresim.Entity{Active: 10})
		manifests = append(manifests, scaled(name, scaler.Push(ownIdentity, cluster.Metadata{"namespace": buses[name].Name, "queueName": "orders"})))
	}
	tm.Apply(t, tm.namespace, manifests...)

	var repairs []func()
	for name, fault := range faults {
		tm.WaitReplicas(t, tm.namespace, name, 2)
		repairs = append(repairs, tm.Azure.Inject(azuresim.Match{Host: buses[name].Host}, fault))
	}
	for name := range faults {
		tm.WaitCondition(t, tm.namespace, name, "Ready", "False")
		tm.WaitEvent(t, tm.namespace, name, buses[name].Host)
		if got := tm.Replicas(t, tm.namespace, name); got != 2 {
			t.Errorf("%s has %d replicas during the fault, want 2", name, got)
		}
	}
	checkScalerHealthy(t, scaler)

	for _, repair := range repairs {
		repair()
	}
	for _, bus := range buses {
		bus.SetQueue("orders", azuresim.Entity{Active: 20})
	}
	for name := range faults {
		tm.WaitReplicas(t, tm.namespace, name, 4)
	}
	tm.neverDeactivated(t)
}

// neverDeactivated also catches a scale to zero too short for a test to see.
func (tm team) neverDeactivated(t *testing.T) {
	t.Helper()
	if events := tm.Kubectl(t, "get", "events", "--namespace="+tm.namespace, "--field-selector=reason=KEDAScaleTargetDeactivated"); events != "" {
		t.Errorf("KEDA scaled to zero:\n%s", events)
	}
}

func TestFallbackStartsAfterMaxStale(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	scalers := map[string]*cluster.Scaler{
		"short": tm.StartScaler(t, cluster.ScalerOptions{Args: []string{"--max-stale=4s"}}),
		"long":  tm.StartScaler(t, cluster.ScalerOptions{Args: []string{"--max-stale=1h"}}),
	}
	for name, scaler := range scalers {
		tm.Apply(t, tm.namespace, withDeployment(cluster.ScaledObject{
			Name: name, Fallback: 5, Triggers: []cluster.Trigger{scaler.External(ownIdentity, tm.queue("orders"))},
		}))
	}
	for name := range scalers {
		tm.WaitReplicas(t, tm.namespace, name, 2)
	}

	repair := tm.Azure.Inject(azuresim.Match{Host: tm.bus.Host}, azuresim.Throttle())
	tm.WaitReplicas(t, tm.namespace, "short", 5)
	tm.WaitEvent(t, tm.namespace, "short", tm.bus.Host, "throttl")
	tm.HoldsReplicas(t, tm.namespace, "long", 2)
	if long := scalers["long"]; long.FailedRequests(t) > 0 || long.Metric(t, "azscaler_stale_readings_total") == 0 {
		t.Errorf("within --max-stale, want stale readings and no failed request:\n%s", long.Metrics(t))
	}

	tm.bus.SetQueue("orders", azuresim.Entity{Active: 15})
	repair()
	for name := range scalers {
		tm.WaitReplicas(t, tm.namespace, name, 3)
	}
	tm.neverDeactivated(t)
}

func TestScalingGoesOnWithoutTheAPIServer(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	relay := tm.StartRelay(t)
	scaler := tm.StartScaler(t, cluster.ScalerOptions{Env: []string{"KUBECONFIG=" + relay.Kubeconfig}})
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace,
		connectionAuth("key", tm.manageRule("manage").ConnectionString()),
		scaled("by-identity", scaler.External(ownIdentity, tm.queue("orders"))),
		scaled("by-key", scaler.External("key", tm.queue("orders"))),
	)
	tm.WaitReplicas(t, tm.namespace, "by-identity", 2)
	tm.WaitReplicas(t, tm.namespace, "by-key", 2)

	relay.Cut()
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 20})
	tm.WaitReplicas(t, tm.namespace, "by-identity", 4)
	tm.WaitReplicas(t, tm.namespace, "by-key", 4)
	checkScalerHealthy(t, scaler)

	// A trigger that the scaler cannot look up gets no number until it can.
	tm.Apply(t, tm.namespace, scaled("new", scaler.External(ownIdentity, tm.queue("orders"))))
	tm.failsWith(t, "new", "API server")
	relay.Restore(t)
	tm.WaitReplicas(t, tm.namespace, "new", 4)
	tm.neverDeactivated(t)
}

func TestRemovedRoleHoldsReplicasUntilItIsBack(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	identity := tm.reader(tm.scalerIdentity())
	scaler := tm.scalerWith(t, "grants:\n"+tm.grant(identity.ClientID, tm.bus.Host))
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace,
		cluster.Authentication("team", fmt.Sprintf(identitySpec, identity.ClientID)),
		scaled("worker", scaler.External("team", tm.queue("orders"))),
	)
	tm.WaitReplicas(t, tm.namespace, "worker", 2)

	tm.bus.Revoke(identity, azuresim.DataReceiver, azuresim.WholeNamespace)
	tm.failsWith(t, "worker", identity.ClientID, string(azuresim.DataReceiver))
	tm.HoldsReplicas(t, tm.namespace, "worker", 2)

	tm.bus.SetQueue("orders", azuresim.Entity{Active: 20})
	tm.reader(identity)
	tm.WaitReplicas(t, tm.namespace, "worker", 4)
}
