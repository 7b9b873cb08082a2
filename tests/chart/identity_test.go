package chart_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

const (
	azwi      = "azure.workload.identity/"
	principal = "servicePrincipal: {clientId: " + clientID + ", tenantId: " + tenantID + ", existingSecret: entra}\n"
)

func workload(settings string) string {
	return fmt.Sprintf("podIdentity: {azureWorkload: {enabled: true, clientId: %s, %s}}\n", clientID, settings)
}

// forWebhook returns the entries that the workload identity webhook reads, without their prefix.
func forWebhook(entries map[string]string) map[string]string {
	found := map[string]string{}
	for key, value := range entries {
		if name, ok := strings.CutPrefix(key, azwi); ok {
			found[name] = value
		}
	}
	return found
}

func TestNoIdentityByDefault(t *testing.T) {
	t.Parallel()
	r := render(t, "")
	account := one[corev1.ServiceAccount](t, r, "ServiceAccount")
	equal(t, "the account's labels", forWebhook(account.Labels), nil)
	equal(t, "the account's annotations", account.Annotations, nil)
	equal(t, "the pod's labels", forWebhook(r.pod(t).Labels), nil)
	equal(t, "the variables", r.env(t, "AZURE_"), nil)
}

func TestWorkloadIdentityAnnotatesTheAccount(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		settings string
		want     map[string]string
	}{
		"no empty tenant hides the cluster's": {"", map[string]string{
			"client-id": clientID, "service-account-token-expiration": "3600",
		}},
		"every value": {"tenantId: " + tenantID + ", tokenExpiration: 86400", map[string]string{
			"client-id": clientID, "tenant-id": tenantID, "service-account-token-expiration": "86400",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := render(t, workload(test.settings))
			account := one[corev1.ServiceAccount](t, r, "ServiceAccount")
			equal(t, "the account's annotations", forWebhook(account.Annotations), test.want)
			equalYAML(t, "the account's labels", forWebhook(account.Labels), `use: "true"`)
			equalYAML(t, "the pod's labels", forWebhook(r.pod(t).Labels), `use: "true"`)
			equal(t, "the pod's account", r.pod(t).Spec.ServiceAccountName, account.Name)
			equal(t, "the variables, which are the webhook's to set", r.env(t, "AZURE_"), nil)
		})
	}
}

func TestOwnAccountIsLeftAlone(t *testing.T) {
	t.Parallel()
	const own = "serviceAccount: {create: false, name: mine}\n"

	r := render(t, own+"podIdentity: {azureWorkload: {enabled: true}}")
	equal(t, "the accounts", all[corev1.ServiceAccount](t, r, "ServiceAccount"), nil)
	equal(t, "the pod's account", r.pod(t).Spec.ServiceAccountName, "mine")
	equalYAML(t, "the pod's labels", forWebhook(r.pod(t).Labels), `use: "true"`)
	equal(t, "the pod's annotations", forWebhook(r.pod(t).Annotations), nil)
	equal(t, "the variables", r.env(t, "AZURE_"), nil)

	// Values that cannot go on the account go on the pod.
	r = render(t, own+workload("tokenExpiration: 7200"))
	equalYAML(t, "the pod's annotations", forWebhook(r.pod(t).Annotations), `service-account-token-expiration: "7200"`)
	equal(t, "the variables", r.env(t, "AZURE_"), map[string]string{"AZURE_CLIENT_ID": clientID})
}

func TestWithoutTheWebhookTheChartProjectsTheToken(t *testing.T) {
	t.Parallel()
	r := render(t, workload("webhook: false, tokenExpiration: 7200, tenantId: "+tenantID))
	const token = "/etc/azscaler/identity/token"
	equal(t, "the variables", r.env(t, "AZURE_"), map[string]string{
		"AZURE_CLIENT_ID": clientID, "AZURE_TENANT_ID": tenantID, "AZURE_FEDERATED_TOKEN_FILE": token,
	})
	equalYAML(t, "the volume", r.volumeOf(t, token), `
projected:
  sources:
  - serviceAccountToken: {path: token, audience: "api://AzureADTokenExchange", expirationSeconds: 7200}`)
}

func TestManagedIdentity(t *testing.T) {
	t.Parallel()
	r := render(t, "managedIdentity: {clientId: "+clientID+"}")
	equal(t, "the variables", r.env(t, "AZURE_"), map[string]string{"AZURE_CLIENT_ID": clientID})
}

func TestServicePrincipal(t *testing.T) {
	t.Parallel()
	equal(t, "the variables of a secret", render(t, principal).env(t, "AZURE_"), map[string]string{
		"AZURE_CLIENT_ID": clientID, "AZURE_TENANT_ID": tenantID, "AZURE_CLIENT_SECRET": "secret entra/clientSecret",
	})

	r := render(t, principal, "--set=servicePrincipal.kind=certificate,servicePrincipal.key=app.pem")
	const certificate = "/etc/azscaler/identity/certificate"
	equal(t, "the variables of a certificate", r.env(t, "AZURE_"), map[string]string{
		"AZURE_CLIENT_ID": clientID, "AZURE_TENANT_ID": tenantID, "AZURE_CLIENT_CERTIFICATE_PATH": certificate,
	})
	equalYAML(t, "the volume", r.volumeOf(t, certificate), "secret: {secretName: entra, items: [{key: app.pem, path: certificate}]}")
}

func TestCloud(t *testing.T) {
	t.Parallel()
	equalYAML(t, "the variables", render(t, "azure: {environment: azurechinacloud}").env(t, "AZURE_"), "AZURE_ENVIRONMENT: azurechinacloud")
}

func TestOnlyWhatIsReadAtStartReplacesThePods(t *testing.T) {
	t.Parallel()
	base := workload("") + `azure: {environment: AzureStackCloud, stack: {file: "{}"}}`
	before := render(t, base).pod(t)
	for change, wantRestart := range map[string]bool{
		"podIdentity.azureWorkload.clientId=00000002-0000-4000-8000-000000000000": true,
		"podIdentity.azureWorkload.tenantId=" + tenantID:                          true,
		"podIdentity.azureWorkload.tokenExpiration=7200":                          true,
		`azure.stack.file=\{ \}`:                                                  true,
		"ownIdentity.namespaces={shop}":                                           false,
		"replicaCount=3":                                                          false,
	} {
		if restart := !cmp.Equal(before, render(t, base, "--set="+change).pod(t)); restart != wantRestart {
			t.Errorf("%s replaces the pods: %v, want %v", change, restart, wantRestart)
		}
	}
}
