//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

// vaultAuth returns an authentication that reads a connection string from a vault's secret.
func vaultAuth(name string, vault *azuresim.Vault, secret, openedBy string) string {
	return cluster.Authentication(name, fmt.Sprintf(vaultSpec, vault.URL, secret, openedBy))
}

func TestKeyVault(t *testing.T) {
	t.Parallel()
	ways := map[string]func(tm team, vault *azuresim.Vault) signIn{
		"own identity": func(tm team, vault *azuresim.Vault) signIn {
			return signIn{auth: vaultAuth("auth", vault, "bus", byOwnIdentity), want: tm.Azure.AddIdentity(cluster.ScalerClientID)}
		},
		"identityId": func(tm team, vault *azuresim.Vault) signIn {
			identity := tm.scalerIdentity()
			return signIn{
				scaler: cluster.ScalerOptions{Config: "grants:\n" + tm.grant(identity.ClientID, vault.Host)},
				auth:   vaultAuth("auth", vault, "bus", fmt.Sprintf(byIdentity, identity.ClientID)),
				want:   identity,
			}
		},
		"managed identity": func(tm team, vault *azuresim.Vault) signIn {
			identity := tm.nodeIdentity()
			spec := fmt.Sprintf(vaultSpec, vault.URL, "bus", fmt.Sprintf("podIdentity: {provider: none, identityId: %q}", identity.ClientID))
			return signIn{
				scaler: cluster.ScalerOptions{Config: "grants:\n" + tm.grant(identity.ClientID, vault.Host)},
				auth:   annotatedAuth("auth", spec),
				want:   identity,
			}
		},
		"service principal": func(tm team, vault *azuresim.Vault) signIn {
			app := tm.Azure.AddIdentity(uuid.NewString())
			app.AddSecret("a~client.secret")
			return signIn{
				auth: cluster.Secret("app", cluster.Metadata{"secret": "a~client.secret"}) + "\n---\n" +
					vaultAuth("auth", vault, "bus", fmt.Sprintf(byPrincipal, app.ClientID, "app")),
				want: app,
			}
		},
	}
	for name, prepare := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t)
			vault, old := tm.vault(), tm.manageRule("old")
			way := prepare(tm, vault)
			vault.Grant(way.want, "bus")
			vault.SetSecret("bus", old.ConnectionString())
			tm.bus.SetQueue("orders", azuresim.Entity{Active: 10})
			scaler := tm.StartScaler(t, way.scaler)
			tm.Apply(t, tm.namespace, way.auth, scaled("worker", scaler.External("", privately("auth", "orders"))))

			tm.rotates(t, scaler, old, func(connection string) { vault.SetSecret("bus", connection) })
			tm.readBy(t, azuresim.Match{Host: vault.Host}, way.want.ClientID)
		})
	}
}

func TestKeyVaultVersionIsPinned(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	vault := tm.vault()
	vault.Grant(tm.Azure.AddIdentity(cluster.ScalerClientID), azuresim.WholeVault)
	version := vault.SetSecret("bus", tm.manageRule("pinned").ConnectionString())
	vault.SetSecret("bus", tm.manageRule("latest").ConnectionString())
	tm.bus.SetQueue("emails", azuresim.Entity{Active: 10})
	tm.Apply(t, tm.namespace,
		vaultAuth("auth", vault, fmt.Sprintf("bus, version: %q", version), byOwnIdentity),
		scaled("worker", sharedScaler().External("", privately("auth", "emails"))),
	)
	tm.WaitReplicas(t, tm.namespace, "worker", 2)
	tm.readBy(t, azuresim.Match{Host: tm.bus.Host}, "pinned")
}
