// Package cloud knows Azure's clouds and which hosts belong to them.
package cloud

import (
	"slices"
	"strings"

	"github.com/azscaler/azscaler/pkg/fault"
)

// Cloud is a sign-in authority and the services that trust it. Hosts and
// suffixes are in lower case, without a scheme.
type Cloud struct {
	Name             string
	Authority        string
	ServiceBusSuffix string
	KeyVaultSuffix   string

	// ServiceBusAudience replaces the usual audience of Service Bus tokens.
	ServiceBusAudience string
}

// Set is the clouds that may be contacted. The first is the default.
type Set []Cloud

// BuiltIn returns Microsoft's clouds, the public one first.
func BuiltIn() Set {
	return Set{
		{Name: "AzurePublicCloud", Authority: "login.microsoftonline.com", ServiceBusSuffix: "servicebus.windows.net", KeyVaultSuffix: "vault.azure.net"},
		{Name: "AzureUSGovernmentCloud", Authority: "login.microsoftonline.us", ServiceBusSuffix: "servicebus.usgovcloudapi.net", KeyVaultSuffix: "vault.usgovcloudapi.net"},
		{Name: "AzureChinaCloud", Authority: "login.chinacloudapi.cn", ServiceBusSuffix: "servicebus.chinacloudapi.cn", KeyVaultSuffix: "vault.azure.cn"},
	}
}

// aliases are other spellings of a cloud's name or authority, such as the az CLI's.
var aliases = map[string]string{
	"azurecloud":                       "azurepubliccloud",
	"azureusgovernment":                "azureusgovernmentcloud",
	"login.windows.net":                "login.microsoftonline.com",
	"login.partner.microsoftonline.cn": "login.chinacloudapi.cn",
}

func sameName(canonical, given string) bool {
	given = strings.ToLower(strings.TrimSpace(given))
	return strings.EqualFold(canonical, given) || given != "" && strings.EqualFold(canonical, aliases[given])
}

// SignsInAt reports whether host is the cloud's authority.
func (c Cloud) SignsInAt(host string) bool { return sameName(c.Authority, host) }

// Named finds a cloud by its name, in any letter case.
func (s Set) Named(name string) (Cloud, bool) {
	return s.find(func(c Cloud) bool { return sameName(c.Name, name) })
}

// WithAuthority finds the cloud that signs in at host.
func (s Set) WithAuthority(host string) (Cloud, bool) {
	return s.find(func(c Cloud) bool { return c.SignsInAt(host) })
}

// OfServiceBus returns the cloud of a Service Bus namespace's host.
func (s Set) OfServiceBus(host string) (Cloud, error) {
	return s.of(host, "Service Bus", func(c Cloud) string { return c.ServiceBusSuffix })
}

// OfKeyVault returns the cloud of a vault's host.
func (s Set) OfKeyVault(host string) (Cloud, error) {
	return s.of(host, "Key Vault", func(c Cloud) string { return c.KeyVaultSuffix })
}

func (s Set) of(host, service string, suffixOf func(Cloud) string) (Cloud, error) {
	_, suffix, _ := strings.Cut(host, ".")
	if found, ok := s.find(func(c Cloud) bool { return suffix != "" && suffixOf(c) == suffix }); ok {
		return found, nil
	}
	return Cloud{}, fault.Host.Errorf("%s is not a %s host of a known cloud, so it is never contacted; "+
		"check the name, or add its cloud to the chart value clouds", host, service)
}

// Names lists the clouds for an error message.
func (s Set) Names() string {
	var names []string
	for _, c := range s {
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ", ")
}

func (s Set) find(match func(Cloud) bool) (Cloud, bool) {
	if i := slices.IndexFunc(s, match); i >= 0 {
		return s[i], true
	}
	return Cloud{}, false
}
