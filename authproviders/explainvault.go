package authproviders

import (
	"net/http"
	"strings"

	"github.com/azscaler/azscaler/pkg/fault"
)

func notKeyVault(key vaultKey) error {
	return fault.Unavailable.Errorf("could not read %s: the answer was not Key Vault's; is a proxy or firewall answering instead?", key)
}

// explainVault names the cause and the fix. It takes nothing from a reply but its status and codes.
// Its commands need no shell quoting: every name in them has passed Azure's rules.
func explainVault(key vaultKey, sentToken bool, x *exchange) error {
	reply := lastReply[struct {
		Error struct {
			Code       string
			InnerError struct{ Code string }
		}
	}](x).Error
	vault, _, _ := strings.Cut(key.host, ".")

	switch status, inner := x.status, reply.InnerError.Code; {
	case x.err != nil:
		return fault.Unavailable.Errorf("could not read %s: %s", key, fault.Network(x.err))
	case status == http.StatusOK, status == http.StatusUnauthorized && !sentToken:
		return notKeyVault(key)
	case status == http.StatusTooManyRequests:
		return fault.Throttled.Errorf("could not read %s: the vault is throttling; azscaler backs off and keeps trying", key)
	case reply.Code == "SecretNotFound":
		return fault.Vault.Errorf("%s does not exist; create it, or correct the name or version", key)
	case inner == "SecretDisabled":
		target := key.name
		if key.version != "" {
			target += " --version " + key.version
		}
		return fault.Vault.Errorf("%s is disabled. Enable it: az keyvault secret set-attributes --vault-name %s --name %s --enabled true", key, vault, target)
	case inner == "ForbiddenByFirewall", inner == "ForbiddenByConnection":
		return fault.Vault.Errorf("could not read %s: the vault's firewall refuses azscaler's address; allow the cluster's outbound address, or use a private endpoint", key)
	case inner == "AccessDenied", inner == "ForbiddenByPolicy":
		return fault.Vault.Errorf("identity %s may not read %s: the vault's access policy lacks get. "+
			"Add it: az keyvault set-policy --name %s --spn %s --secret-permissions get", key.who, key, vault, key.who.assignee())
	case status == http.StatusForbidden && reply.Code != "":
		return fault.Vault.Errorf("identity %s may not read %s; it needs the role \"Key Vault Secrets User\". Add it: az role assignment create --assignee %s "+
			"--role 'Key Vault Secrets User' --scope /subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/Microsoft.KeyVault/vaults/%s/secrets/%s",
			key.who, key, key.who.assignee(), vault, key.name)
	case status == http.StatusUnauthorized:
		return fault.Vault.Errorf("could not read %s: the vault does not accept the token of identity %s, most likely because it is in another tenant; "+
			"set the vault's tenant as identityTenantId or credentials.tenantId", key, key.who)
	default:
		return fault.Unavailable.Errorf("could not read %s: the vault answered HTTP %d; azscaler keeps trying", key, status)
	}
}

// assignee is the identity as az takes it, or a word to fill in.
func (i identity) assignee() string {
	if isClientID(i.id) {
		return i.id
	}
	return "PRINCIPAL_ID"
}
