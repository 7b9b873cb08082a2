package azuresim

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
)

const maxFederations = 20

// Identity is an app registration or a managed identity. It starts with no
// way to sign in and no role.
type Identity struct {
	ClientID   string
	ResourceID string // names it as a user-assigned managed identity

	home         *Tenant
	federations  []Federation
	secrets      map[string]bool // false once expired
	certificates []*x509.Certificate
}

// Federation is a federated credential. Every field must match exactly.
type Federation struct {
	Issuer   string
	Subject  string
	Audience string
}

// AddIdentity returns the tenant's identity with this client ID, creating it if it is new.
func (t *Tenant) AddIdentity(clientID string) *Identity {
	t.azure.mu.Lock()
	defer t.azure.mu.Unlock()
	key := strings.ToLower(clientID)
	if t.identities[key] == nil {
		t.identities[key] = &Identity{
			ClientID: clientID,
			ResourceID: "/subscriptions/22222222-0000-4000-8000-000000000000/resourceGroups/identities" +
				"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/id-" + key,
			home:    t,
			secrets: map[string]bool{},
		}
	}
	return t.identities[key]
}

// Admit lets another tenant's multi-tenant app sign in to this tenant too.
func (t *Tenant) Admit(app *Identity) {
	t.azure.locked(func() { t.identities[app.key()] = app })
}

func (i *Identity) key() string { return strings.ToLower(i.ClientID) }

// Federate adds a federated credential with the cloud's usual audience.
func (i *Identity) Federate(issuer, subject string) {
	i.AddFederation(Federation{Issuer: issuer, Subject: subject, Audience: i.home.Cloud.ExchangeAudience})
}

// AddFederation adds a federated credential. Azure allows an identity 20.
func (i *Identity) AddFederation(f Federation) {
	i.home.azure.locked(func() {
		if slices.Contains(i.federations, f) {
			return
		}
		if len(i.federations) == maxFederations {
			panic("azuresim: identity " + i.ClientID + " already has Azure's maximum of 20 federated credentials")
		}
		i.federations = append(i.federations, f)
	})
}

// Unfederate removes the federated credentials of a subject. Tokens already issued stay valid.
func (i *Identity) Unfederate(issuer, subject string) {
	i.home.azure.locked(func() {
		i.federations = slices.DeleteFunc(i.federations, func(f Federation) bool {
			return f.Issuer == issuer && f.Subject == subject
		})
	})
}

// AddSecret adds a client secret.
func (i *Identity) AddSecret(secret string) {
	i.home.azure.locked(func() { i.secrets[secret] = true })
}

// ExpireSecret makes a client secret one that has expired.
func (i *Identity) ExpireSecret(secret string) {
	i.home.azure.locked(func() { i.secrets[secret] = false })
}

// RevokeSecret deletes a client secret.
func (i *Identity) RevokeSecret(secret string) {
	i.home.azure.locked(func() { delete(i.secrets, secret) })
}

// AddCertificate registers a client certificate.
func (i *Identity) AddCertificate(certificate *x509.Certificate) {
	i.home.azure.locked(func() { i.certificates = append(i.certificates, certificate) })
}

// NewCertificate registers a new client certificate, valid for a year, and
// returns it with its private key as the contents of a PEM file.
func (i *Identity) NewCertificate() []byte {
	key, template := certificateKey(), certificateTemplate(i.ClientID)
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	i.AddCertificate(must(x509.ParseCertificate(der)))
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}),
	)
}
