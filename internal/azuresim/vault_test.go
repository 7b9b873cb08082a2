package azuresim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"

	"github.com/azscaler/azscaler/internal/azuresim"
)

// addVault adds a vault that the worker may read, whose secret "connection" is "first".
func (s *scene) addVault() *azuresim.Vault {
	vault := s.az.AddVault("shop")
	vault.SetSecret("connection", "first")
	vault.Grant(s.worker, azuresim.WholeVault)
	return vault
}

func (s *scene) secrets(vault *azuresim.Vault, credential azcore.TokenCredential) *azsecrets.Client {
	return must(azsecrets.NewClient(vault.URL, credential, &azsecrets.ClientOptions{ClientOptions: s.options()}))
}

func TestSecretVersions(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		vault, past := s.addVault(), time.Now().Add(-time.Hour).Truncate(time.Second)
		second := vault.SetSecret("Connection", "second")
		third := vault.AddVersion("connection", azuresim.Secret{Value: "third", Expires: past})
		client := s.secrets(vault, s.asWorker())

		if got := must(client.GetSecret(t.Context(), "CONNECTION", second, nil)); *got.Value != "second" || got.Attributes.Expires != nil {
			t.Errorf("the pinned version is %q, expiring %v", *got.Value, got.Attributes.Expires)
		}
		if got := must(client.GetSecret(t.Context(), "connection", "", nil)); *got.Value != "third" || got.ID.Version() != third || !got.Attributes.Expires.Equal(past) {
			t.Errorf("the latest version is %s, want the expired %s", *got.ID, third)
		}
		if challenges, reads := s.az.Calls(azuresim.Match{Kind: azuresim.Challenge}), s.az.Counts().VaultReads; len(challenges) != 1 || challenges[0].Status != 401 || reads != 2 {
			t.Errorf("Azure saw the challenges %+v and %d reads, want one 401 and 2", challenges, reads)
		}
		check(t, errorOf(client.GetSecret(t.Context(), "connection", "0123", nil)), "404", "SecretNotFound")
	})
}

func TestVaultRefusals(t *testing.T) {
	narrowGrant := func(s *scene, v *azuresim.Vault, scope string) {
		v.Revoke(s.worker, azuresim.WholeVault)
		v.Grant(s.worker, scope)
	}
	for name, row := range map[string]struct {
		change func(*scene, *azuresim.Vault)
		want   []string
	}{
		"role on the secret":  {func(s *scene, v *azuresim.Vault) { narrowGrant(s, v, "Connection") }, nil},
		"role on another":     {func(s *scene, v *azuresim.Vault) { narrowGrant(s, v, "other") }, []string{"403", "ForbiddenByRbac"}},
		"no role, no secret":  {func(s *scene, v *azuresim.Vault) { narrowGrant(s, v, "other"); v.DeleteSecret("connection") }, []string{"403", "ForbiddenByRbac"}},
		"no secret":           {func(_ *scene, v *azuresim.Vault) { v.DeleteSecret("connection") }, []string{"404", "SecretNotFound"}},
		"access policy":       {func(_ *scene, v *azuresim.Vault) { v.UseAccessPolicies() }, nil},
		"role under policies": {func(s *scene, v *azuresim.Vault) { narrowGrant(s, v, "connection"); v.UseAccessPolicies() }, []string{"403", "AccessDenied"}},
		"firewall":            {func(_ *scene, v *azuresim.Vault) { v.SetFirewall(true) }, []string{"403", "ForbiddenByFirewall"}},
		"disabled": {func(_ *scene, v *azuresim.Vault) {
			v.UpdateSecret("connection", "", func(s *azuresim.Secret) { s.Disabled = true })
		}, []string{"403", "SecretDisabled"}},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, s *scene) {
				vault := s.addVault()
				row.change(s, vault)
				check(t, errorOf(s.secrets(vault, s.asWorker()).GetSecret(t.Context(), "connection", "", nil)), row.want...)
			})
		})
	}
}

func TestVaultChecksTokens(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		vault := s.addVault()
		s.az.AddTenant(azuresim.Public, otherTenant).Admit(s.worker)
		abroad := s.bySecret(otherTenant, secret)
		read := func(credential azcore.TokenCredential) error {
			return errorOf(s.secrets(vault, credential).GetSecret(t.Context(), "connection", "", nil))
		}
		check(t, read(fixedToken(must(tokenFor(s.asWorker(), busScope)))), "401", "AKV10022")
		check(t, read(fixedToken(must(tokenFor(abroad, "https://vault.azure.net/.default")))), "401", "AKV10032")
		check(t, read(abroad), "AdditionallyAllowedTenants") // the challenge names the vault's tenant
	})
}

func TestVaultLimit(t *testing.T) {
	inBubble(t, func(t *testing.T, s *scene) {
		url, token := s.addVault().URL+"/secrets/connection?api-version=7.4", "Bearer "+must(tokenFor(s.asWorker(), "https://vault.azure.net/.default"))
		statuses := map[int]int{}
		for i := range 4002 {
			if i == 4001 {
				time.Sleep(10 * time.Second)
			}
			status, _ := s.get(url, token)
			statuses[status]++
		}
		if got, want := fmt.Sprint(statuses), "map[200:4001 429:1]"; got != want {
			t.Errorf("statuses = %s, want %s", got, want)
		}
	})
}
