package authproviders

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
)

// Provider is a way to sign in.
type Provider string

// The providers.
const (
	Federated        Provider = "workload identity" // with the scaler's ServiceAccount token
	Workload         Provider = "the workload's own identity"
	Managed          Provider = "managed identity"
	ServicePrincipal Provider = "service principal"
)

// System is the ID of the system-assigned managed identity.
const System = "system"

// Claim is the identity that an authentication asks for. Its IDs are in lower
// case, and empty where the scaler's environment or the workload decides.
type Claim struct {
	Provider  Provider
	ID        string
	Tenant    string
	Authority string
}

// Plan is what an authentication asks for.
type Plan struct {
	Identity *Claim // for Service Bus; without one, a connection string is needed

	VaultHost     string
	VaultIdentity *Claim
}

// Check finds the faults of an authentication that show without a cluster or Azure.
func Check(auth *keda.Authentication) (Plan, error) {
	plan, err := check(auth)
	if err != nil {
		return Plan{}, fault.Authentication.Errorf("%s: %w", auth, err)
	}
	return plan, nil
}

func check(auth *keda.Authentication) (plan Plan, err error) {
	spec := auth.Spec
	if source := unsupportedSource(spec); source != "" {
		return Plan{}, errors.New(source + " is not supported; use podIdentity, secretTargetRef, configMapTargetRef, env or azureKeyVault")
	}
	if field := pastedValue(spec); field != "" {
		return Plan{}, errors.New(field + " holds a value where a name belongs; keep the value in a Secret, and give the Secret's name and key in secretTargetRef")
	}
	annotation, annotated := auth.Annotations[keda.ProviderAnnotation]
	if annotated && normalID(annotation) != "azure" {
		return Plan{}, errors.New("the annotation " + keda.ProviderAnnotation + " takes only the value azure")
	}
	if plan.Identity, err = claimOf("podIdentity", spec.PodIdentity, annotated); err != nil {
		return Plan{}, err
	}
	if spec.AzureKeyVault != nil {
		if plan.VaultHost, plan.VaultIdentity, err = checkVault(spec.AzureKeyVault, annotated); err != nil {
			return Plan{}, err
		}
	}
	if annotated && plan.Identity == nil && plan.VaultIdentity == nil {
		return Plan{}, errors.New("the annotation " + keda.ProviderAnnotation + " needs podIdentity: {provider: none} beside it")
	}
	return plan, nil
}

func unsupportedSource(spec keda.AuthenticationSpec) string {
	switch {
	case spec.HashiCorpVault != nil:
		return "hashiCorpVault"
	case spec.AWSSecretManager != nil:
		return "awsSecretManager"
	case spec.GCPSecretManager != nil:
		return "gcpSecretManager"
	case spec.FilePath != "":
		return "filePath"
	default:
		return ""
	}
}

// pastedValue finds a connection string that stands in place of a name, before a
// "does not exist" can repeat it. No name in Kubernetes holds an equals sign.
func pastedValue(spec keda.AuthenticationSpec) (field string) {
	inKeyRef := func(ref keda.KeyParameter) bool { return strings.Contains(ref.Name+ref.Key, "=") }
	switch {
	case slices.ContainsFunc(spec.SecretTargetRef, inKeyRef):
		return "secretTargetRef"
	case slices.ContainsFunc(spec.ConfigMapTargetRef, inKeyRef):
		return "configMapTargetRef"
	case slices.ContainsFunc(spec.Env, func(ref keda.EnvParameter) bool { return strings.Contains(ref.Name, "=") }):
		return "env"
	default:
		return ""
	}
}

func claimOf(field string, pod *keda.PodIdentity, annotated bool) (*Claim, error) {
	if pod == nil {
		return nil, nil
	}
	claim := &Claim{Tenant: normalID(pod.IdentityTenantID)}
	switch provider := cmp.Or(normalID(pod.Provider), "none"); {
	case provider == "azure-workload":
		claim.Provider = Federated
	case provider == "azure", provider == "none" && annotated:
		claim.Provider = Managed
	case provider == "none":
		return nil, nil
	default:
		return nil, errors.New(field + ".provider " + fault.Shorten(provider, 40) + " is not supported; use azure-workload")
	}
	if pod.IdentityID != nil {
		claim.ID = normalID(*pod.IdentityID)
	}
	var authorityOK bool
	claim.Authority, authorityOK = parseAuthority(pod.IdentityAuthorityHost)
	owner := cmp.Or(normalID(pod.IdentityOwner), "keda")

	var problem string
	switch {
	case pod.IdentityID != nil && claim.ID == "":
		problem = "identityId is empty; give a client ID, or remove the key to use azscaler's own identity"
	case claim.ID != "" && claim.Provider == Federated && !isClientID(claim.ID):
		problem = "identityId must be a client ID (a GUID); find it with: az identity show --query clientId"
	case claim.ID != "" && !isManagedID(claim.ID):
		problem = "identityId must be a client ID (a GUID) or the resource ID of a user-assigned identity"
	case claim.Tenant != "" && !isTenant(claim.Tenant):
		problem = "identityTenantId must be a tenant's ID or domain name"
	case !authorityOK && strings.TrimSpace(pod.IdentityAuthorityHost) != "":
		problem = "identityAuthorityHost must be a host, such as https://login.microsoftonline.com/"
	case owner != "keda" && owner != "workload":
		problem = "identityOwner must be keda or workload"
	case owner == "workload" && claim.Provider == Managed:
		problem = "identityOwner: workload needs provider: azure-workload, since a managed identity belongs to the node"
	case owner == "workload":
		claim.Provider = Workload
	}
	if problem != "" {
		return nil, errors.New(field + "." + problem)
	}
	return claim, nil
}

func checkVault(vault *keda.KeyVault, annotated bool) (host string, claim *Claim, err error) {
	host, ok := cloud.ParseHost(vault.VaultURI)
	if !ok {
		return "", nil, errors.New("azureKeyVault.vaultUri must be the vault's address alone, such as https://shop.vault.azure.net")
	}
	for _, secret := range vault.Secrets {
		if !isVaultName(normalID(secret.Name)) || !isVaultName(cmp.Or(normalID(secret.Version), "latest")) {
			return "", nil, errors.New("the name and version of each of azureKeyVault.secrets must be up to 127 letters, digits and dashes")
		}
	}
	if claim, err = claimOf("azureKeyVault.podIdentity", vault.PodIdentity, annotated); claim != nil || err != nil {
		return host, claim, err
	}
	given := vault.Credentials
	if given == nil {
		return "", nil, errors.New("azureKeyVault has no identity to open the vault with, and spec.podIdentity does not cover it; " +
			"add azureKeyVault.podIdentity: {provider: azure-workload}, or azureKeyVault.credentials")
	}
	claim = &Claim{Provider: ServicePrincipal, ID: normalID(given.ClientID), Tenant: normalID(given.TenantID)}
	if !isClientID(claim.ID) || !isTenant(claim.Tenant) || given.ClientSecret.ValueFrom.SecretKeyRef == nil {
		return "", nil, errors.New("azureKeyVault.credentials needs clientId (a GUID), tenantId and clientSecret.valueFrom.secretKeyRef")
	}
	return host, claim, nil
}
