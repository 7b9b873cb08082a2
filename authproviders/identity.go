package authproviders

import (
	"cmp"
	"context"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
)

// identity is everything that shapes a sign-in. It is the key of cached tokens,
// secrets and readings, so two teams share those only when they share all of it.
type identity struct {
	provider Provider
	id       string
	tenant   string
	cloud    cloud.Cloud

	account     serviceAccount  // of Workload
	secret      string          // of ServicePrincipal
	certificate certificateFile // of ServicePrincipal
}

// String keeps the secret out of anything that prints an identity.
func (i identity) String() string { return i.id }

// identify settles who a claim means, and whether the namespace may be that identity towards the host.
func (s *Resolution) identify(ctx context.Context, claim Claim, host string, in cloud.Cloud) (identity, error) {
	if claim.Authority != "" && !in.SignsInAt(claim.Authority) {
		return identity{}, fault.Host.Errorf("identityAuthorityHost is %s, but %s is in %s, which signs in at %s; "+
			"remove identityAuthorityHost, or set the trigger's cloud to match", claim.Authority, host, in.Name, in.Authority)
	}
	var (
		who identity
		err error
	)
	switch claim.Provider {
	case Workload: // Azure checks the subject, so no grant is needed
		return s.workloadIdentity(ctx, claim, in)
	case ServicePrincipal: // the team brings the secret, so no grant is needed
		return s.vaultPrincipal(ctx, claim, in)
	case Managed:
		who, err = s.resolver.environment.managedIdentity(claim, in)
	default:
		who, err = s.resolver.environment.federatedIdentity(claim, in)
	}
	if err != nil {
		return identity{}, err
	}
	return who, s.admit(ctx, who, host)
}

func (s *Resolution) admit(ctx context.Context, who identity, host string) error {
	r := s.resolver
	use := Use{
		Identity: who.id, Own: r.environment.owns(who), Namespace: s.namespace(), Host: host,
		OtherCloud: who.cloud != r.environment.Cloud(),
		Labels:     func() (map[string]string, error) { return r.store.NamespaceLabels(ctx, s.namespace()) },
	}
	if err := r.config.Load().Admit(use); err != nil {
		return err
	}
	if s.Trace != nil {
		s.Trace(Step{Link: LinkGrant, Detail: "namespace " + use.Namespace + " may use " + who.id + " for " + host})
	}
	return nil
}

func (e Environment) federatedIdentity(claim Claim, in cloud.Cloud) (identity, error) {
	if e.own.provider == ServicePrincipal {
		return identity{}, fault.Token.Errorf("provider azure-workload needs a token file, but azscaler signs in as a service principal; "+
			"to use that, set podIdentity.provider: none and give the authentication the annotation %s: azure", keda.ProviderAnnotation)
	}
	if e.own.provider != Federated {
		return identity{}, LinkPodLabel.broken(fault.Token.Errorf("provider azure-workload needs a token file, and azscaler's pod has none " +
			`(AZURE_FEDERATED_TOKEN_FILE is not set); the pod needs the label azure.workload.identity/use: "true" when it is created: ` +
			"set the chart value podIdentity.azureWorkload.enabled=true. " +
			"To use a managed identity instead, set podIdentity.provider: none and give the authentication the annotation " + keda.ProviderAnnotation + ": azure"))
	}
	who := identity{provider: Federated, id: cmp.Or(claim.ID, e.own.id), tenant: cmp.Or(claim.Tenant, e.own.tenant), cloud: in}
	switch {
	case who.id == "":
		return identity{}, LinkAnnotation.broken(fault.Authentication.Errorf("azscaler has no identity of its own, because its ServiceAccount lacks the annotation %s; "+
			"set podIdentity.identityId in the authentication, or the chart value podIdentity.azureWorkload.clientId", clientIDAnnotation))
	case who.tenant == "":
		return identity{}, fault.Authentication.Errorf("the tenant of identity %s is not known; "+
			"set podIdentity.identityTenantId in the authentication, or the chart value podIdentity.azureWorkload.tenantId", who.id)
	}
	return who, nil
}
