package azuresim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// WholeVault is the scope of a grant that covers every secret.
const WholeVault = ""

// Vault is a key vault. Secret names are case-insensitive.
type Vault struct {
	Host string
	URL  string

	tenant         *Tenant
	secrets        map[string][]*secretVersion // oldest first
	readers        map[vaultGrant]bool
	accessPolicies bool
	firewall       bool

	window      time.Time
	windowReads int
}

// Secret is one version of a secret. Key Vault returns it even outside its dates.
type Secret struct {
	Value     string
	Version   string // its ID; default random
	Disabled  bool
	NotBefore time.Time
	Expires   time.Time
}

type secretVersion struct {
	Secret
	created time.Time
}

type vaultGrant struct{ clientID, scope string }

// AddVault returns the vault with this name in the tenant's cloud, creating it if it is new.
func (t *Tenant) AddVault(name string) *Vault {
	t.azure.mu.Lock()
	defer t.azure.mu.Unlock()
	host := hostKey(name + "." + t.Cloud.KeyVaultSuffix)
	if known, ok := t.azure.hosts[host].(*Vault); ok {
		return known
	}
	v := &Vault{Host: host, URL: "https://" + host, tenant: t, secrets: map[string][]*secretVersion{}, readers: map[vaultGrant]bool{}}
	t.azure.hosts[host] = v
	return v
}

// SetSecret gives a secret a new latest version, and returns that version's ID.
func (v *Vault) SetSecret(name, value string) string {
	return v.AddVersion(name, Secret{Value: value})
}

// AddVersion is SetSecret for a version with attributes.
func (v *Vault) AddVersion(name string, secret Secret) string {
	name = strings.ToLower(name)
	secret.Version = strings.ToLower(cmp.Or(secret.Version, strings.ReplaceAll(uuid.NewString(), "-", "")))
	added := &secretVersion{secret, time.Now()}
	v.tenant.azure.locked(func() { v.secrets[name] = append(v.secrets[name], added) })
	return secret.Version
}

// UpdateSecret changes an existing version; "" means the latest. The function
// must not call the simulator.
func (v *Vault) UpdateSecret(name, version string, change func(*Secret)) {
	v.tenant.azure.locked(func() {
		found := v.find(strings.ToLower(name), version)
		if found == nil {
			panic("azuresim: " + v.Host + " has no secret " + name + "/" + version)
		}
		change(&found.Secret)
	})
}

// DeleteSecret removes a secret with all its versions.
func (v *Vault) DeleteSecret(name string) {
	v.tenant.azure.locked(func() { delete(v.secrets, strings.ToLower(name)) })
}

func (v *Vault) find(name, version string) *secretVersion {
	for _, candidate := range slices.Backward(v.secrets[name]) {
		if version == "" || version == candidate.Version {
			return candidate
		}
	}
	return nil
}

// Grant lets an identity read a scope: WholeVault, or a secret's name.
func (v *Vault) Grant(identity *Identity, scope string) {
	v.tenant.azure.locked(func() { v.readers[vaultGrant{identity.key(), strings.ToLower(scope)}] = true })
}

// Revoke undoes a Grant, at once.
func (v *Vault) Revoke(identity *Identity, scope string) {
	v.tenant.azure.locked(func() { delete(v.readers, vaultGrant{identity.key(), strings.ToLower(scope)}) })
}

// UseAccessPolicies switches from roles to access policies, under which only
// a grant on WholeVault counts.
func (v *Vault) UseAccessPolicies() {
	v.tenant.azure.locked(func() { v.accessPolicies = true })
}

// SetFirewall makes the vault refuse every caller's address, or stop doing so.
func (v *Vault) SetFirewall(blocked bool) {
	v.tenant.azure.locked(func() { v.firewall = blocked })
}
