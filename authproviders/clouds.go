package authproviders

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/pkg/cloud"
)

// KnownClouds returns Microsoft's clouds, then the configured ones.
func (c *Config) KnownClouds() cloud.Set {
	clouds := cloud.BuiltIn()
	for _, private := range c.Clouds {
		clouds = append(clouds, cloud.Cloud{
			Name: private.Name, Authority: private.Authority,
			ServiceBusSuffix: private.Suffixes.ServiceBus, KeyVaultSuffix: private.Suffixes.KeyVault,
		})
	}
	return clouds
}

func (p *PrivateCloud) normalise(at string, earlier cloud.Set) error {
	var problems []error
	p.Name = strings.TrimSpace(p.Name)
	if _, taken := earlier.Named(p.Name); taken || p.Name == "" || strings.EqualFold(p.Name, "Private") || strings.EqualFold(p.Name, stackCloud) {
		problems = append(problems, fmt.Errorf("%s.name is %q; give the cloud a name of its own", at, p.Name))
	}
	authority, ok := parseAuthority(p.Authority)
	if !ok {
		problems = append(problems, fmt.Errorf("%s.authority is %q, but must be a host such as https://login.example.com/", at, p.Authority))
	}
	p.Authority = authority

	suffix := func(key string, value *string) {
		parsed, ok := cloud.ParseSuffix(*value)
		switch {
		case *value == "":
		case !ok:
			problems = append(problems, fmt.Errorf("%s.suffixes.%s is %q, but must be a DNS suffix such as servicebus.example.com", at, key, *value))
		case slices.ContainsFunc(earlier, func(c cloud.Cloud) bool { return c.ServiceBusSuffix == parsed || c.KeyVaultSuffix == parsed }):
			problems = append(problems, fmt.Errorf("%s.suffixes.%s is %s, which belongs to another cloud; a host signs in at one authority", at, key, parsed))
		}
		*value = parsed
	}
	if p.Suffixes.ServiceBus+p.Suffixes.KeyVault == "" {
		problems = append(problems, fmt.Errorf("%s.suffixes is missing; set serviceBus, keyVault or both", at))
	}
	suffix("serviceBus", &p.Suffixes.ServiceBus)
	suffix("keyVault", &p.Suffixes.KeyVault)
	return errors.Join(problems...)
}

// parseAuthority takes a sign-in host. AD FS is published with /adfs, which the SDK adds as the tenant.
func parseAuthority(text string) (string, bool) {
	return cloud.ParseHost(strings.TrimSuffix(strings.TrimRight(text, "/ \t\r\n"), "/adfs"))
}
