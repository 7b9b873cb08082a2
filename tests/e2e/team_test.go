//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

// scalerIdentity returns a new identity that azscaler's own token can sign in as.
func (tm team) scalerIdentity() *azuresim.Identity {
	return tm.Federated(uuid.NewString(), cluster.KEDANamespace, cluster.ScalerServiceAccount)
}

// nodeIdentity returns a new user-assigned managed identity of the node that azscaler runs on.
func (tm team) nodeIdentity() *azuresim.Identity {
	identity := tm.Azure.AddIdentity(uuid.NewString())
	tm.Azure.AssignIdentity(identity)
	return identity
}

// systemIdentity returns the node's system-assigned identity, which all tests share.
func (tm team) systemIdentity() *azuresim.Identity {
	identity := tm.Azure.AddIdentity("00000005-0000-4000-8000-000000000000")
	tm.Azure.SetSystemIdentity(identity)
	return identity
}

// reader lets an identity read the team's bus.
func (tm team) reader(identity *azuresim.Identity) *azuresim.Identity {
	tm.bus.Grant(identity, azuresim.DataReceiver, azuresim.WholeNamespace)
	return identity
}

// manageRule adds a key that can read counts.
func (tm team) manageRule(name string) azuresim.Rule {
	return tm.bus.AddRule(azuresim.Rule{Name: name, Rights: azuresim.Manage})
}

// vault returns the team's key vault, whose name must be shorter than a namespace's.
func (tm team) vault() *azuresim.Vault {
	number, _, _ := strings.Cut(tm.namespace, "-")
	return tm.Azure.AddVault("vault-" + number)
}

// grant returns one item of a config's grants, which lets the team send an identity's tokens to hosts.
func (tm team) grant(identity string, hosts ...string) string {
	return fmt.Sprintf("- {identity: %q, namespaces: [%s], hosts: [%s]}\n", identity, tm.namespace, strings.Join(hosts, ", "))
}

// scalerWith starts a scaler of the test's own with a config.
func (tm team) scalerWith(t *testing.T, config string) *cluster.Scaler {
	t.Helper()
	return tm.StartScaler(t, cluster.ScalerOptions{Config: config})
}

// failsWith waits for an Event that holds all the parts, and checks that no number reaches the HPA.
func (tm team) failsWith(t *testing.T, scaledObject string, parts ...string) {
	t.Helper()
	message := tm.WaitEvent(t, tm.namespace, scaledObject, parts...)
	t.Log(message)
	if strings.Contains(message, "\n") {
		t.Errorf("the Event has several lines: %q", message)
	}
	cluster.Eventually(t, func() error {
		_, err := tm.MetricNames(tm.namespace, scaledObject)
		return err
	})
	if got, err := tm.Metric(tm.namespace, scaledObject, 0); err == nil {
		t.Errorf("the HPA is told %v, want an error", got)
	}
}

// readBy checks that Azure answered calls that match, and that it took each for this client ID or SAS rule.
func (tm team) readBy(t *testing.T, match azuresim.Match, want string) {
	t.Helper()
	answered := false
	for _, call := range tm.Azure.Calls(match) {
		if call.Status != http.StatusOK {
			continue
		}
		answered = true
		if got := call.Identity + call.Rule; got != want {
			t.Fatalf("Azure saw %q read %s%s, want %q", got, call.Host, call.Path, want)
		}
	}
	if !answered {
		t.Fatalf("Azure answered no call that matches %+v", match)
	}
}

const enableWorkloadIdentities = "workloadIdentities: {enabled: true}\n"

// The specs of authentications.
const (
	workloadOwnerSpec = "{podIdentity: {provider: azure-workload, identityOwner: workload}}"
	secretSpec        = "{secretTargetRef: [{parameter: connection, name: %s, key: connection}]}"
	identitySpec      = "{podIdentity: {provider: azure-workload, identityId: %q}}"
	vaultSpec         = "{azureKeyVault: {vaultUri: %q, secrets: [{parameter: connection, name: %s}], %s}}"
)

// The ways to open a vault, for vaultSpec.
const (
	byOwnIdentity = "podIdentity: {provider: azure-workload}"
	byIdentity    = "podIdentity: {provider: azure-workload, identityId: %q}"
	byPrincipal   = "credentials: {clientId: %q, tenantId: " + azuresim.HomeTenant +
		", clientSecret: {valueFrom: {secretKeyRef: {name: %s, key: secret}}}}"
)

// connectionAuth returns a Secret with a connection string and an authentication for it, which share a name.
func connectionAuth(name, connection string) string {
	return cluster.Secret(name, cluster.Metadata{"connection": connection}) + "\n---\n" +
		cluster.Authentication(name, fmt.Sprintf(secretSpec, name))
}

// managedAuth returns an authentication for a managed identity. With no ID, it names none.
func managedAuth(name, id string) string {
	if id == "" {
		return annotatedAuth(name, "{podIdentity: {provider: none}}")
	}
	return annotatedAuth(name, fmt.Sprintf("{podIdentity: {provider: none, identityId: %q}}", id))
}

// annotatedAuth returns an authentication in which "provider: none" means managed identity.
func annotatedAuth(name, spec string) string {
	return fmt.Sprintf("{apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, "+
		"metadata: {name: %s, annotations: {azscaler/provider: azure}}, spec: %s}", name, spec)
}

// scaledWithPod is scaled for a Deployment with a ServiceAccount or an environment.
func scaledWithPod(name string, pod cluster.Pod, triggers ...cluster.Trigger) string {
	return cluster.Workload("apps/v1", "Deployment", name, pod) + "\n---\n" + cluster.ScaledObject{Name: name, Triggers: triggers}.YAML()
}

// settled is scaled for a queue that never changes. KEDA's first poll tells all, and rare ones
// after it spare the machine.
func settled(name string, triggers ...cluster.Trigger) string {
	return withDeployment(cluster.ScaledObject{Name: name, PollingInterval: 15, Triggers: triggers})
}

// throughFault is scaled for a running workload whose trigger is going to fail. It has KEDA's usual
// cool-down, because KEDA v2.20.2 takes a poll for idle if the HPA's request fails in the middle of it.
// A wrong count would still show, as the HPA would go down to one replica.
func throughFault(name string, fallback int, trigger cluster.Trigger) string {
	return withDeployment(cluster.ScaledObject{Name: name, CooldownPeriod: 300, Fallback: fallback, Triggers: []cluster.Trigger{trigger}})
}

// privately names an authentication so that KEDA does not resolve it, as a vault's needs.
func privately(auth, queue string) cluster.Metadata {
	return cluster.Metadata{"triggerAuthentication": auth, "queueName": queue}
}

// annotatedAccount returns a ServiceAccount that names a workload's identity.
var annotatedAccount = cluster.ServiceAccount
