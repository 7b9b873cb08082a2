//go:build e2e

package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

// pair gives one trigger to the built-in scaler and to azscaler, in two ScaledObjects.
type pair struct {
	name     string
	auth     string
	metadata cluster.Metadata
}

func (p pair) builtIn() string  { return p.name + "-builtin" }
func (p pair) azscaler() string { return p.name + "-azscaler" }

func (p pair) manifests(scaler *cluster.Scaler) []string {
	return []string{
		settled(p.builtIn(), cluster.BuiltIn(p.auth, p.metadata)),
		settled(p.azscaler(), scaler.External(p.auth, p.metadata)),
	}
}

// agrees checks that both HPAs have the same metric and target, are told the same and do the same.
func (tm team) agrees(t *testing.T, p pair, value float64, replicas int) {
	t.Helper()
	type told struct {
		Metric      string
		MilliTarget int64
	}
	var both []told
	for _, name := range []string{p.builtIn(), p.azscaler()} {
		tm.WaitMetric(t, tm.namespace, name, value)
		tm.WaitCondition(t, tm.namespace, name, "Active", map[bool]string{true: "True", false: "False"}[replicas > 0])
		tm.WaitReplicas(t, tm.namespace, name, replicas)
		for _, metric := range tm.HPAMetrics(t, tm.namespace, name) {
			both = append(both, told{metric.External.Metric.Name, metric.External.Target.AverageValue.MilliValue()})
		}
	}
	if diff := cmp.Diff(both[:1], both[1:]); diff != "" {
		t.Errorf("the HPAs differ (-built-in +azscaler):\n%s", diff)
	}
}

func regex(operation string, target int) cluster.Metadata {
	return cluster.Metadata{"useRegex": "true", "operation": operation, "messageCount": strconv.Itoa(target)}
}

type agreement struct {
	pair
	value    float64
	replicas int
}

func (tm team) allAgree(t *testing.T, scaler *cluster.Scaler, cases []agreement) {
	t.Helper()
	var manifests []string
	for _, c := range cases {
		manifests = append(manifests, c.manifests(scaler)...)
	}
	tm.Apply(t, tm.namespace, manifests...)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { tm.agrees(t, c.pair, c.value, c.replicas) })
	}
}

func TestSameAsBuiltIn(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 12, DeadLetter: 40, Scheduled: 70})
	tm.bus.SetQueue("eu/orders.v2", azuresim.Entity{Active: 9})
	tm.bus.SetQueue("later", azuresim.Entity{Scheduled: 500, DeadLetter: 3})
	tm.bus.SetSubscription("events", "audit", azuresim.Entity{Active: 7, DeadLetter: 40})
	tm.Apply(t, tm.namespace, connectionAuth("key", tm.manageRule("manage").ConnectionString()))

	orders := tm.queue("orders")
	tm.allAgree(t, sharedScaler(), []agreement{
		{pair{"queue", ownIdentity, orders}, 12, 3},
		{pair{"queue-with-path", ownIdentity, tm.queue("eu/orders.v2")}, 9, 2},
		{pair{"mixed-case", ownIdentity, tm.queue("Orders")}, 12, 3},
		{pair{"subscription", ownIdentity, tm.subscription("events", "audit")}, 7, 2},
		{pair{"nothing-active", ownIdentity, tm.queue("later")}, 0, 0},
		{pair{"target", ownIdentity, orders.With(cluster.Metadata{"messageCount": "3"})}, 12, 4},
		{pair{"above-activation", ownIdentity, orders.With(cluster.Metadata{"activationMessageCount": "11"})}, 12, 3},
		{pair{"at-activation", ownIdentity, orders.With(cluster.Metadata{"activationMessageCount": "12"})}, 12, 0},
		{pair{"public-cloud", ownIdentity, orders.With(cluster.Metadata{"cloud": "AzurePublicCloud"})}, 12, 3},
		{pair{"connection", "key", cluster.Metadata{"queueName": "orders"}}, 12, 3},
		{pair{"namespace-beside-connection", "key", orders.With(cluster.Metadata{"namespace": "elsewhere"})}, 12, 3},
	})
}

func TestSameAsBuiltInOverSeveralPages(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	// Every tenth of 210 entities matches, so each of three pages has some. They hold 0, 10 ... 200.
	for i := range 210 {
		tm.bus.SetQueue(fmt.Sprintf("q%03d", i), azuresim.Entity{Active: int64(i)})
		tm.bus.SetSubscription("events", fmt.Sprintf("s%03d", i), azuresim.Entity{Active: int64(i)})
	}
	queues, subscriptions := tm.queue(`q\d\d0`), tm.subscription("events", `s\d\d0`)
	tm.allAgree(t, sharedScaler(), []agreement{
		{pair{"sum", ownIdentity, queues.With(regex("sum", 700))}, 2100, 3},
		{pair{"max", ownIdentity, queues.With(regex("max", 100))}, 200, 2},
		{pair{"avg", ownIdentity, queues.With(regex("avg", 50))}, 100, 2},
		{pair{"subscriptions", ownIdentity, subscriptions.With(regex("sum", 700))}, 2100, 3},
		{pair{"part-of-a-name", ownIdentity, tm.queue("q20").With(regex("sum", 5))}, 0, 0},
	})
}

func TestSameAsBuiltInInPrivateCloud(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	private := azuresim.Cloud{Authority: azuresim.Public.Authority, ServiceBusSuffix: "servicebus.private.example"}
	tenant := tm.Azure.AddTenant(private, uuid.NewString())
	identity := tenant.AddIdentity(uuid.NewString())
	for _, account := range []string{cluster.ScalerServiceAccount, cluster.OperatorServiceAccount} {
		identity.Federate(cluster.Issuer, cluster.Subject(cluster.KEDANamespace, account))
	}
	tm.bus = tenant.AddNamespace(tm.namespace)
	tm.reader(identity)
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 12})
	tm.Apply(t, tm.namespace, cluster.Authentication("private", fmt.Sprintf(
		"{podIdentity: {provider: azure-workload, identityId: %q, identityTenantId: %q}}", identity.ClientID, tenant.TenantID)))

	scaler := tm.scalerWith(t, "grants:\n"+tm.grant(identity.ClientID, tm.bus.Host)+fmt.Sprintf(
		"clouds: [{name: corp, authority: %q, suffixes: {serviceBus: %s}}]", private.AuthorityURL(), private.ServiceBusSuffix))
	metadata := tm.queue("orders").With(cluster.Metadata{"cloud": "Private", "endpointSuffix": private.ServiceBusSuffix})
	tm.allAgree(t, scaler, []agreement{{pair{"private", "private", metadata}, 12, 3}})
}

// The built-in scaler signs in only where its operator's environment says, so this takes a cluster of its own.
func TestSameAsBuiltInInUSGovernment(t *testing.T) {
	t.Parallel()
	tenantID := uuid.NewString()
	env := []string{"AZURE_AUTHORITY_HOST=" + azuresim.USGovernment.AuthorityURL(), "AZURE_TENANT_ID=" + tenantID}
	c := cluster.Start(t, cluster.Options{OperatorEnv: env})
	tenant, namespace := c.Azure.AddTenant(azuresim.USGovernment, tenantID), c.Namespace(t)
	tm := team{Cluster: c, namespace: namespace, bus: tenant.AddNamespace(namespace)}
	for clientID, account := range map[string]string{
		cluster.ScalerClientID:   cluster.ScalerServiceAccount,
		cluster.OperatorClientID: cluster.OperatorServiceAccount,
	} {
		tm.reader(tenant.AddIdentity(clientID)).AddFederation(clusterFederation(account))
	}
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 12})
	tm.Apply(t, namespace, cluster.Authentication(ownIdentity, cluster.OwnIdentity))

	scaler := c.StartScaler(t, cluster.ScalerOptions{Env: env})
	metadata := tm.queue("orders").With(cluster.Metadata{"cloud": "AzureUSGovernmentCloud"})
	tm.allAgree(t, scaler, []agreement{{pair{"government", ownIdentity, metadata}, 12, 3}})
}

// clusterFederation trusts the token that a ServiceAccount beside KEDA has, whatever the cloud's usual audience.
func clusterFederation(account string) azuresim.Federation {
	return azuresim.Federation{
		Issuer: cluster.Issuer, Subject: cluster.Subject(cluster.KEDANamespace, account), Audience: cluster.ExchangeAudience,
	}
}
