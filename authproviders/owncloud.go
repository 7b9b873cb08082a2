package authproviders

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/azscaler/azscaler/pkg/cloud"
)

const stackCloud = "AzureStackCloud"

// ownCloud finds the scaler's cloud in its environment.
func ownCloud(getenv func(string) string, known cloud.Set) (cloud.Cloud, error) {
	name, authority := cmp.Or(getenv("AZURE_ENVIRONMENT"), getenv("AZURE_CLOUD_ENVIRONMENT")), getenv("AZURE_AUTHORITY_HOST")
	switch {
	case strings.EqualFold(name, stackCloud), strings.EqualFold(name, "AzureStack"):
		stack, err := readStack(getenv("AZURE_ENVIRONMENT_FILEPATH"), normalID(getenv("AZURE_TENANT_ID")))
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
func readStack(path, tenant string) (cloud.Cloud, error) {
	if path == "" {
		return cloud.Cloud{}, errors.New("AZURE_ENVIRONMENT is Azure Stack, so AZURE_ENVIRONMENT_FILEPATH must name the JSON file with its endpoints")
	}
	var file struct {
		ActiveDirectoryEndpoint  string
		ServiceBusEndpointSuffix string
		KeyVaultDNSSuffix        string
		ServiceBusEndpoint       string
	}
	data, err := readFile(path)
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
	if strings.HasSuffix(strings.TrimRight(file.ActiveDirectoryEndpoint, "/"), "/adfs") && tenant != "" && tenant != "adfs" {
		return cloud.Cloud{}, fmt.Errorf("AZURE_TENANT_ID is %q, but this Azure Stack signs in at AD FS, which has no tenants; set it to adfs", tenant)
	}
	return cloud.Cloud{Authority: authority, ServiceBusSuffix: serviceBus, KeyVaultSuffix: keyVault}, nil
}
