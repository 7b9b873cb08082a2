package authproviders

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"

	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
)

const vaultSecretLife = 5 * time.Minute

type vaultKey struct {
	who                 identity
	host, name, version string
}

func (k vaultKey) String() string {
	return fmt.Sprintf("secret %q in %s", strings.TrimSuffix(k.name+"/"+k.version, "/"), k.host)
}

func (s *Resolution) vaultSecret(ctx context.Context, secret keda.VaultParameter) (string, error) {
	r, host := s.resolver, s.plan.VaultHost
	in, err := r.Clouds().OfKeyVault(host)
	if err != nil {
		return "", err
	}
	who, err := s.identify(ctx, *s.plan.VaultIdentity, host, in)
	if err != nil {
		return "", err
	}
	if err := s.traceSignIn(ctx, Credential{r, who, "https://" + in.KeyVaultSuffix + "/.default"}); err != nil {
		return "", err
	}
	key := vaultKey{who, host, normalID(secret.Name), normalID(secret.Version)}
	value, err := r.vaultSecrets.get(ctx, key, s.Rejected, keptFor(vaultSecretLife, func(ctx context.Context) (string, error) {
		return r.readVault(ctx, key)
	}))
	if err == nil && s.Trace != nil {
		s.Trace(Step{Link: LinkVault, Detail: "read " + key.String()})
	}
	return value, err
}

// vaultCredential takes its scope from the vault's challenge, which the SDK has
// checked against the host. The challenge never chooses the tenant.
type vaultCredential struct {
	resolver *Resolver
	who      identity
	failure  error // kept here, because the SDK would wrap it in advice of its own
}

func (c *vaultCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (token azcore.AccessToken, err error) {
	token, c.failure = Credential{c.resolver, c.who, options.Scopes[0]}.GetToken(ctx, options)
	return token, c.failure
}

func (r *Resolver) readVault(ctx context.Context, key vaultKey) (value string, err error) {
	defer func() {
		if recover() != nil { // the SDK panics on a challenge that names no tenant
			err = fault.Unavailable.Errorf("could not read %s: the answer was not Key Vault's", key)
		}
	}()
	credential := &vaultCredential{resolver: r, who: key.who}
	client, err := azsecrets.NewClient("https://"+key.host, credential, &azsecrets.ClientOptions{ClientOptions: r.sdk})
	if err != nil {
		return "", err
	}
	secret, err := client.GetSecret(ctx, key.name, key.version, nil)
	switch {
	case credential.failure != nil:
		return "", credential.failure
	case err != nil:
		return "", explainVault(key, err)
	case secret.Value == nil || strings.TrimSpace(*secret.Value) == "":
		return "", fault.Vault.Errorf("%s is empty; give it a value", key)
	}
	// Key Vault hands out a secret outside its dates.
	if dates := secret.Attributes; dates != nil {
		if dates.Expires != nil && time.Now().After(*dates.Expires) {
			return "", fault.Vault.Errorf("%s expired on %s; add a new version, or move its expiry", key, dates.Expires.UTC().Format(time.RFC3339))
		}
		if dates.NotBefore != nil && time.Now().Before(*dates.NotBefore) {
			return "", fault.Vault.Errorf("%s is not valid before %s; pin an earlier version until then", key, dates.NotBefore.UTC().Format(time.RFC3339))
		}
	}
	return *secret.Value, nil
}

func explainVault(key vaultKey, err error) error {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return fault.Unavailable.Errorf("could not read %s: %s", key, networkCause(err))
	}
	var reply struct {
		Error struct{ InnerError struct{ Code string } }
	}
	body, _ := runtime.Payload(refusal.RawResponse)
	_ = json.Unmarshal(body, &reply) // without an inner code, the status decides
	vault, _, _ := strings.Cut(key.host, ".")

	switch status, inner := refusal.StatusCode, reply.Error.InnerError.Code; {
	case status == http.StatusTooManyRequests:
		return fault.Throttled.Errorf("could not read %s: the vault is throttling; azscaler backs off and keeps trying", key)
	case refusal.ErrorCode == "SecretNotFound":
		return fault.Vault.Errorf("%s does not exist; create it, or correct the name or version", key)
	case inner == "SecretDisabled":
		return fault.Vault.Errorf("%s is disabled. Enable it: az keyvault secret set-attributes --vault-name %s --name %s --enabled true", key, vault, key.name)
	case inner == "ForbiddenByFirewall", inner == "ForbiddenByConnection":
		return fault.Vault.Errorf("could not read %s: the vault's firewall refuses azscaler's address; allow the cluster's outbound address, or use a private endpoint", key)
	case inner == "AccessDenied", inner == "ForbiddenByPolicy":
		return fault.Vault.Errorf("identity %s may not read %s: the vault's access policy lacks get. "+
			"Add it: az keyvault set-policy --name %s --spn %s --secret-permissions get", key.who, key, vault, key.who.assignee())
	case status == http.StatusForbidden && refusal.ErrorCode != "":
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
