package authproviders

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/azscaler/azscaler/pkg/fault"
)

// explainSignIn turns the SDK's page of text into a cause and its fix. It takes
// nothing from a reply but its status and code, since a reply can echo a secret.
func explainSignIn(who identity, presented Assertion, err error) error {
	server := who.cloud.Authority
	if who.provider == Managed {
		server = "the node's identity endpoint"
	}
	failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if !ok || failed.RawResponse == nil {
		return fault.Unavailable.Errorf("sign-in as %s failed: no usable answer from %s: %s", who, server, networkCause(err))
	}
	status := failed.RawResponse.StatusCode
	if who.provider == Managed {
		return explainManaged(who, status)
	}
	var reply struct {
		Codes []int  `json:"error_codes"`
		Name  string `json:"error"`
	}
	body, _ := runtime.Payload(failed.RawResponse)
	_ = json.Unmarshal(body, &reply) // a reply that is not Entra ID's is told by its empty fields
	switch {
	case status == http.StatusTooManyRequests:
		return fault.Throttled.Errorf("sign-in as %s failed: %s is throttling; azscaler backs off and keeps trying", who, server)
	case status >= http.StatusInternalServerError || reply.Name == "":
		return fault.Unavailable.Errorf("sign-in as %s failed: %s answered HTTP %d; azscaler keeps trying", who, server, status)
	case len(reply.Codes) == 0: // AD FS has no codes
		return fault.SignIn.Errorf("sign-in as %s failed: %s refused it with HTTP %d; check the client ID and its secret or certificate", who, server, status)
	default:
		return explainCode(who, presented, reply.Codes[0])
	}
}

// networkCause is fault.Network, except for a reply that the SDK could not decode and so quotes whole.
func networkCause(err error) string {
	if text := err.Error(); strings.Contains(text, "json decode error") || strings.Contains(text, "unmarshal") {
		return "the reply was not JSON; is a proxy answering instead?"
	}
	return fault.Network(err)
}

func explainCode(who identity, presented Assertion, code int) error {
	refused := func(reason fault.Reason, cause, fix string) error {
		return reason.Errorf("sign-in as %s failed: %s (AADSTS%d). %s", who, cause, code, fix)
	}
	noMatch := fmt.Sprintf("no federated credential matches subject %q, issuer %q, audience %q", presented.Subject, presented.Issuer, presented.Audience)
	switch code {
	case 700211:
		return LinkIssuer.broken(refused(fault.SignIn, noMatch+": the issuer differs, and even a final slash counts", federate(who, presented)))
	case 700212:
		return LinkFederatedCredential.broken(refused(fault.SignIn, noMatch+": the audience differs", federate(who, presented)))
	case 7002138:
		return LinkFederatedCredential.broken(refused(fault.SignIn, noMatch+": the subject differs in letter case", federate(who, presented)))
	case 70021:
		return LinkFederatedCredential.broken(refused(fault.SignIn, noMatch+"; a new one can take minutes to apply", federate(who, presented)))
	case 700213, 70025:
		return LinkFederatedCredential.broken(refused(fault.SignIn, noMatch, federate(who, presented)))
	case 90061, 50166, 501661:
		return LinkIssuer.broken(refused(fault.Unavailable, fmt.Sprintf("Entra ID could not fetch the keys of issuer %q", presented.Issuer),
			"If this lasts, make its /.well-known/openid-configuration public; on AKS: az aks update --enable-oidc-issuer"))
	case 700027:
		if who.provider == ServicePrincipal {
			return refused(fault.SignIn, "the certificate is not registered, or has expired", "Upload it: az ad app credential reset --append --id "+shellescape.Quote(who.id)+" --cert @FILE")
		}
		return LinkIssuer.broken(refused(fault.SignIn, fmt.Sprintf("the token's signature matches no key that issuer %q publishes", presented.Issuer),
			"Publish the cluster's current keys: kubectl get --raw /openid/v1/jwks"))
	case 700024:
		return refused(fault.SignIn, "the token that was presented has expired",
			"Check the node's clock, and that the token file is a projected volume without subPath, so that it rotates")
	case 700016:
		return LinkIdentity.broken(refused(fault.SignIn, "tenant "+who.tenant+" has no such application",
			"Give the client ID, not the object or principal ID (az identity show --query clientId), and check the tenant"))
	case 90002, 900023:
		return LinkIdentity.broken(refused(fault.SignIn, "tenant "+who.tenant+" does not exist at "+who.cloud.Authority,
			"Check the tenant ID (az account show --query tenantId) and the cloud"))
	case 7000215:
		return refused(fault.SignIn, "the client secret is wrong", "Store the secret's value, not its ID")
	case 7000222:
		return refused(fault.SignIn, "the client secret has expired", "Make a new one and store it: az ad app credential reset --append --id "+shellescape.Quote(who.id))
	default:
		return refused(fault.SignIn, "Entra ID refused it", fmt.Sprintf("See https://login.microsoftonline.com/error?code=%d", code))
	}
}

func federate(who identity, presented Assertion) string {
	name := strings.NewReplacer(":", "-", ".", "-").Replace(strings.TrimPrefix(presented.Subject, "system:serviceaccount:"))
	command := shellescape.QuoteCommand([]string{
		"az", "identity", "federated-credential", "create", "--resource-group", "GROUP", "--identity-name", "IDENTITY", "--name", name[:min(len(name), 120)],
		"--issuer", presented.Issuer, "--subject", presented.Subject, "--audiences", presented.Audience,
	})
	if who.provider == Federated {
		return "If the identity trusts the workload's ServiceAccount instead, set identityOwner: workload. Else add one: " + command
	}
	return "Add one: " + command
}
