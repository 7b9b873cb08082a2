package authproviders

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/azscaler/azscaler/pkg/cloud"
)

// Environment is the scaler's own identity and cloud.
type Environment struct {
	own       identity
	tokenFile string
}

// ReadEnvironment works out who the scaler is, and reports all faults at once.
// It contacts nothing. A missing token file is no fault yet, because triggers
// with a connection string work without it.
func ReadEnvironment(lookUp func(string) string, config *Config) (Environment, error) {
	getenv := func(name string) string { return strings.TrimSpace(lookUp(name)) }
	home, err := ownCloud(getenv, config.KnownClouds())
	problems := []error{err}
	refuse := func(text string) { problems = append(problems, errors.New(text)) }

	e := Environment{tokenFile: getenv("AZURE_FEDERATED_TOKEN_FILE"), own: identity{
		id:     normalID(getenv("AZURE_CLIENT_ID")),
		tenant: normalID(getenv("AZURE_TENANT_ID")),
		cloud:  home,
		secret: getenv("AZURE_CLIENT_SECRET"),
	}}
	own := &e.own
	if path := getenv("AZURE_CLIENT_CERTIFICATE_PATH"); path != "" {
		chain := strings.ToLower(getenv("AZURE_CLIENT_SEND_CERTIFICATE_CHAIN"))
		password := strings.TrimRight(lookUp("AZURE_CLIENT_CERTIFICATE_PASSWORD"), "\r\n") // a space may belong to it
		own.certificate = certificateFile{path, password, chain == "true" || chain == "1"}
		_, _, err := own.certificate.read()
		problems = append(problems, err)
	}
	if given := countSet(e.tokenFile, own.secret, own.certificate.path); given > 1 {
		refuse("more than one of AZURE_FEDERATED_TOKEN_FILE, AZURE_CLIENT_SECRET and AZURE_CLIENT_CERTIFICATE_PATH is set; keep the one to sign in with")
	}
	// AD FS lets a client ID be any text. The value is not repeated, since it may have been swapped with the secret.
	if own.id != "" && own.tenant != "adfs" && !isManagedID(own.id) {
		refuse("AZURE_CLIENT_ID must be a client ID (a GUID); find it with: az identity show --query clientId")
	}
	if own.tenant != "" && !isTenant(own.tenant) {
		problems = append(problems, fmt.Errorf("AZURE_TENANT_ID is %q, but must be a tenant's ID or domain name", own.tenant))
	}

	switch {
	case own.secret != "" || own.certificate.path != "":
		own.provider = ServicePrincipal
		if own.id == "" {
			refuse("a client secret or certificate is set without AZURE_CLIENT_ID; set the service principal's client ID")
		}
		if own.tenant == "" {
			refuse("a client secret or certificate is set without AZURE_TENANT_ID; set the service principal's tenant")
		}
	case e.tokenFile != "":
		own.provider = Federated
		if own.id != "" && own.tenant == "" {
			refuse("AZURE_FEDERATED_TOKEN_FILE and AZURE_CLIENT_ID are set without AZURE_TENANT_ID; set the chart value podIdentity.azureWorkload.tenantId")
		}
	default:
		own.provider, own.id = Managed, cmp.Or(own.id, System)
		if home.Name == stackCloud {
			refuse("Azure Stack has no managed identity; set AZURE_CLIENT_ID, AZURE_TENANT_ID and a client secret, certificate or token file")
		}
	}
	return e, errors.Join(problems...)
}

func countSet(values ...string) (n int) {
	for _, value := range values {
		if value != "" {
			n++
		}
	}
	return n
}

// Cloud is the scaler's own cloud.
func (e Environment) Cloud() cloud.Cloud { return e.own.cloud }

// String says who the scaler is, without any secret.
func (e Environment) String() string {
	return fmt.Sprintf("%s %s in %s", e.own.provider, cmp.Or(e.own.id, "(chosen by each identityId)"), e.own.cloud.Name)
}

// owns reports whether who is the scaler's own identity. The same client ID in
// another tenant has other roles, so it is another identity.
func (e Environment) owns(who identity) bool {
	return who.provider == e.own.provider && who.id == e.own.id && (who.provider == Managed || who.tenant == e.own.tenant)
}
