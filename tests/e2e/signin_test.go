//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

// signIn is one way to sign in, ready to be tried on a team's bus.
type signIn struct {
	scaler   cluster.ScalerOptions
	auth     string // The manifest of an authentication named "auth".
	metadata cluster.Metadata
	want     *azuresim.Identity
}

// granted is a sign-in that needs nothing but a grant of the identity, under the name id.
func (tm team) granted(id, auth string, want *azuresim.Identity) signIn {
	return signIn{scaler: cluster.ScalerOptions{Config: "grants:\n" + tm.grant(id, tm.bus.Host)}, auth: auth, want: want}
}

// moveTo puts the team's bus in a new tenant, and returns an identity there that trusts azscaler's token.
func (tm *team) moveTo(cloud azuresim.Cloud) (tenantID string, identity *azuresim.Identity) {
	tenant := tm.Azure.AddTenant(cloud, uuid.NewString())
	tm.bus = tenant.AddNamespace("far-" + tm.namespace)
	identity = tenant.AddIdentity(uuid.NewString())
	identity.AddFederation(clusterFederation(cluster.ScalerServiceAccount))
	return tenant.TenantID, identity
}

func azureWorkload(fields string, values ...any) string {
	return cluster.Authentication("auth", "{podIdentity: {provider: azure-workload, "+fmt.Sprintf(fields, values...)+"}}")
}

// asOwnFederated is a sign-in as the scaler's workload identity, with some of its variables changed.
func asOwnFederated(want *azuresim.Identity, env ...string) signIn {
	return signIn{scaler: cluster.ScalerOptions{Env: env}, auth: cluster.Authentication("auth", cluster.OwnIdentity), want: want}
}

// asOwn is a sign-in as the identity that an environment without a token file gives the scaler.
func asOwn(want *azuresim.Identity, env ...string) signIn {
	return signIn{scaler: cluster.ScalerOptions{Identity: append([]string{}, env...)}, auth: managedAuth("auth", ""), want: want}
}

var signIns = map[string]func(t *testing.T, tm *team) signIn{
	"own federated identity": func(_ *testing.T, tm *team) signIn {
		return asOwnFederated(tm.Azure.AddIdentity(cluster.ScalerClientID))
	},
	"identityId": func(_ *testing.T, tm *team) signIn {
		identity := tm.scalerIdentity()
		return tm.granted(identity.ClientID, azureWorkload("identityId: %q", identity.ClientID), identity)
	},
	"identityId with no default": func(_ *testing.T, tm *team) signIn {
		identity := tm.scalerIdentity()
		way := tm.granted(identity.ClientID, azureWorkload("identityId: %q", identity.ClientID), identity)
		way.scaler.Env = []string{"AZURE_CLIENT_ID="}
		return way
	},
	"other tenant": func(_ *testing.T, tm *team) signIn {
		tenantID, identity := tm.moveTo(azuresim.Public)
		return tm.granted(identity.ClientID, azureWorkload("identityId: %q, identityTenantId: %q", identity.ClientID, tenantID), identity)
	},
	"other authority": func(_ *testing.T, tm *team) signIn {
		tenantID, identity := tm.moveTo(azuresim.China)
		way := tm.granted(identity.ClientID, azureWorkload("identityId: %q, identityTenantId: %q, identityAuthorityHost: %q",
			identity.ClientID, tenantID, azuresim.China.AuthorityURL()), identity)
		way.metadata = cluster.Metadata{"cloud": "AzureChinaCloud"}
		return way
	},
	"scaler in China": func(_ *testing.T, tm *team) signIn {
		tenantID, identity := tm.moveTo(azuresim.China)
		return asOwnFederated(identity,
			"AZURE_CLIENT_ID="+identity.ClientID, "AZURE_TENANT_ID="+tenantID, "AZURE_AUTHORITY_HOST="+azuresim.China.AuthorityURL())
	},
	"system-assigned as own": func(_ *testing.T, tm *team) signIn {
		return asOwn(tm.systemIdentity())
	},
	"system-assigned by grant": func(_ *testing.T, tm *team) signIn {
		return tm.granted("system", managedAuth("auth", ""), tm.systemIdentity())
	},
	"user-assigned as own": func(_ *testing.T, tm *team) signIn {
		identity := tm.nodeIdentity()
		return asOwn(identity, "AZURE_CLIENT_ID="+identity.ClientID)
	},
	"user-assigned by client ID": func(_ *testing.T, tm *team) signIn {
		identity := tm.nodeIdentity()
		return tm.granted(identity.ClientID, managedAuth("auth", identity.ClientID), identity)
	},
	"user-assigned by resource ID": func(_ *testing.T, tm *team) signIn {
		identity := tm.nodeIdentity()
		return tm.granted(identity.ResourceID, managedAuth("auth", identity.ResourceID), identity)
	},
	"service principal by secret": func(_ *testing.T, tm *team) signIn {
		app := tm.Azure.AddIdentity(uuid.NewString())
		app.AddSecret("a~client.secret")
		return asOwn(app, "AZURE_CLIENT_ID="+app.ClientID, "AZURE_TENANT_ID="+azuresim.HomeTenant, "AZURE_CLIENT_SECRET=a~client.secret")
	},
	"service principal by certificate": func(t *testing.T, tm *team) signIn {
		app := tm.Azure.AddIdentity(uuid.NewString())
		return asOwn(app, "AZURE_CLIENT_ID="+app.ClientID, "AZURE_TENANT_ID="+azuresim.HomeTenant,
			"AZURE_CLIENT_CERTIFICATE_PATH="+tm.WriteFile(t, "client.pem", string(app.NewCertificate())))
	},
}

func TestSignIn(t *testing.T) {
	t.Parallel()
	for name, prepare := range signIns {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t)
			way := prepare(t, &tm)
			tm.reader(way.want)
			tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
			metadata := way.metadata.With(cluster.Metadata{"namespace": tm.bus.Name, "queueName": "orders"})
			tm.Apply(t, tm.namespace, way.auth, settled("worker", tm.StartScaler(t, way.scaler).External("auth", metadata)))
			tm.WaitReplicas(t, tm.namespace, "worker", 2)
			tm.readBy(t, azuresim.Match{Host: tm.bus.Host}, way.want.ClientID)
		})
	}
}

func TestNamespaceFromASecretBesideAPodIdentity(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace,
		cluster.Secret("bus", cluster.Metadata{"namespace": tm.namespace + "\n", "connection": tm.manageRule("unused").ConnectionString()}),
		cluster.Authentication("auth", `{podIdentity: {provider: azure-workload}, secretTargetRef: [
  {parameter: namespace, name: bus, key: namespace}, {parameter: connection, name: bus, key: connection}]}`),
		settled("worker", sharedScaler().External("auth", cluster.Metadata{"queueName": "orders"})),
	)
	tm.WaitReplicas(t, tm.namespace, "worker", 2)
	tm.readBy(t, azuresim.Match{Host: tm.bus.Host}, cluster.ScalerClientID)
}
