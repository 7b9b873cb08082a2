package authproviders

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/azscaler/azscaler/pkg/cloud"
)

const stackCloud = "AzureStackCloud"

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
	return cloud.ParseHost(strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(text), "/"), "/adfs"))
}

// ownCloud finds the scaler's cloud in its environment.
func ownCloud(getenv func(string) string, known cloud.Set) (cloud.Cloud, error) {
	name, authority := cmp.Or(getenv("AZURE_ENVIRONMENT"), getenv("AZURE_CLOUD_ENVIRONMENT")), getenv("AZURE_AUTHORITY_HOST")
	switch {
	case strings.EqualFold(name, stackCloud), strings.EqualFold(name, "AzureStack"):
		stack, err := readStack(getenv("AZURE_ENVIRONMENT_FILEPATH"))
		stack.Name, stack.ServiceBusAudience = stackCloud, getenv("AZURE_AD_RESOURCE")
		return stack, err
	case name != "":
		if found, ok := known.Named(name); ok {
			return found, nil
		}
		return cloud.Cloud{}, fmt.Errorf("AZURE_ENVIRONMENT is %q, but must be one of %s, %s", name, known.Names(), stackCloud)
	case authority != "":
		host, _ := parseAuthority(authority)
		if found, ok := known.WithAuthority(host); ok {
			return found, nil
		}
		return cloud.Cloud{}, fmt.Errorf("AZURE_AUTHORITY_HOST is %q, which is no known cloud's authority; add its cloud to the chart value clouds", authority)
	default:
		return known[0], nil
	}
}

// readStack reads the endpoints of an Azure Stack from the file that its operator hands out.
func readStack(path string) (cloud.Cloud, error) {
	if path == "" {
		return cloud.Cloud{}, errors.New("AZURE_ENVIRONMENT is Azure Stack, so AZURE_ENVIRONMENT_FILEPATH must name the JSON file with its endpoints")
	}
	var file struct {
		ActiveDirectoryEndpoint  string
		ServiceBusEndpointSuffix string
		KeyVaultDNSSuffix        string
		ServiceBusEndpoint       string
	}
	data, err := readText(path)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return cloud.Cloud{}, fmt.Errorf("AZURE_ENVIRONMENT_FILEPATH must name a JSON file of Azure Stack's endpoints: %w", err)
	}
	if endpoint, err := url.Parse(file.ServiceBusEndpoint); err == nil && file.ServiceBusEndpointSuffix == "" {
		file.ServiceBusEndpointSuffix = endpoint.Hostname()
	}
	authority, hasAuthority := parseAuthority(file.ActiveDirectoryEndpoint)
	serviceBus, hasServiceBus := cloud.ParseSuffix(file.ServiceBusEndpointSuffix)
	keyVault, _ := cloud.ParseSuffix(file.KeyVaultDNSSuffix)
	if !hasAuthority || !hasServiceBus {
		return cloud.Cloud{}, fmt.Errorf("%s (AZURE_ENVIRONMENT_FILEPATH) needs an https activeDirectoryEndpoint and a serviceBusEndpointSuffix", path)
	}
	return cloud.Cloud{Authority: authority, ServiceBusSuffix: serviceBus, KeyVaultSuffix: keyVault}, nil
}

// readText reads a file as editors and PowerShell save it: perhaps in UTF-16, or with a byte-order mark or a line end.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.TrimSpace(data), err
}
