//go:build e2e

package e2e

import (
	"testing"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

func TestMeasuresDriveReplicas(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	mixed := azuresim.Entity{Active: 5, DeadLetter: 10, Scheduled: 15}
	oneSession := azuresim.Entity{Active: 620, RequiresSession: true, Sessions: []string{"a"}}
	threeSessions := azuresim.Entity{Active: 1000, RequiresSession: true, Sessions: []string{"a", "b", "c"}}
	for name, state := range map[string]azuresim.Entity{
		"mixed":                  mixed,
		"state-disabled":         {Active: 10, Status: "Disabled"},
		"state-receive-disabled": {Active: 10, Status: "ReceiveDisabled"},
		"state-send-disabled":    {Active: 10, Status: "SendDisabled"},
		"chat-one":               oneSession,
		"chat-three":             threeSessions,
		"stored-state":           {Active: 2, RequiresSession: true, Sessions: []string{"a"}, StateOnlySessions: []string{"b", "c", "d"}},
	} {
		tm.bus.SetQueue(name, state)
		tm.bus.SetSubscription("events", name, state)
	}
	measure := func(what string) cluster.Metadata { return cluster.Metadata{"measure": what} }
	useRegex := cluster.Metadata{"useRegex": "true"}
	cases := map[string]struct {
		metadata cluster.Metadata
		value    float64
		replicas int
	}{
		"dead-letters":               {tm.queue("mixed").With(measure("deadLetter")), 10, 2},
		"dead-letters-by-path":       {tm.queue("mixed/$DeadLetterQueue"), 10, 2},
		"dead-letters-subscription":  {tm.subscription("events", "mixed/$DeadLetterQueue"), 10, 2},
		"scheduled":                  {tm.queue("mixed").With(measure("scheduled")), 15, 3},
		"disabled":                   {tm.queue("state-disabled"), 0, 0},
		"receive-disabled":           {tm.subscription("events", "state-receive-disabled"), 0, 0},
		"send-disabled":              {tm.queue("state-send-disabled"), 10, 2},
		"disabled-among-regex":       {tm.queue("state-.*").With(useRegex), 10, 2},
		"one-session":                {tm.queue("chat-one").With(measure("sessions")), 1, 1},
		"sessions-of-subscription":   {tm.subscription("events", "chat-three").With(measure("sessions")), 3, 3},
		"sessions-of-regex":          {tm.queue("chat-.*").With(useRegex).With(measure("sessions")), 4, 4},
		"sessions-capped-by-message": {tm.queue("stored-state").With(measure("sessions")), 2, 2},
	}
	var manifests []string
	for name, c := range cases {
		manifests = append(manifests, settled(name, sharedScaler().Push(ownIdentity, c.metadata)))
	}
	tm.Apply(t, tm.namespace, manifests...)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			tm.WaitMetric(t, tm.namespace, name, c.value)
			if c.replicas == 0 {
				tm.WaitCondition(t, tm.namespace, name, "Active", "False")
			}
			tm.WaitReplicas(t, tm.namespace, name, c.replicas)
		})
	}
}

func TestMeasuresThatAzureDoesNotKeep(t *testing.T) {
	t.Parallel()
	tm, scaler := newTeam(t), sharedScaler()
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	tm.bus.SetSubscription("news", "audit", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace,
		settled("sessions", scaler.External(ownIdentity, tm.queue("orders").With(cluster.Metadata{"measure": "sessions"}))),
		settled("scheduled", scaler.External(ownIdentity, tm.subscription("news", "audit").With(cluster.Metadata{"measure": "scheduled"}))),
	)
	tm.failsWith(t, "sessions", "orders", "does not use sessions")
	tm.failsWith(t, "scheduled", "no scheduled count for a subscription")
}

func TestDisablingAQueueScalesToZero(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace, scaled("worker", sharedScaler().Push(ownIdentity, tm.queue("orders"))))
	tm.WaitReplicas(t, tm.namespace, "worker", 2)

	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10, Status: "ReceiveDisabled"})
	tm.WaitReplicas(t, tm.namespace, "worker", 0)
}

func TestOnMissingZeroCoversOnlyAMissingQueue(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.Apply(t, tm.namespace, scaled("worker", sharedScaler().Push(ownIdentity, tm.queue("later").With(cluster.Metadata{"onMissing": "zero"}))))
	tm.WaitMetric(t, tm.namespace, "worker", 0)

	tm.bus.SetQueue("later", azuresim.Entity{Active: 10})
	tm.WaitReplicas(t, tm.namespace, "worker", 2)

	tm.bus.Delete("later")
	tm.WaitReplicas(t, tm.namespace, "worker", 0)

	tm.bus.SetFirewall(true)
	tm.failsWith(t, "worker", tm.bus.Host, "firewall")
}
