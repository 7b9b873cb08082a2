package authproviders

import (
	"cmp"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/fault"
)

// managedIdentity resolves provider: azure. Without an ID that is the scaler's
// own identity, or the system-assigned one if its own is federated.
func (e Environment) managedIdentity(claim Claim, in cloud.Cloud) (identity, error) {
	if e.own.provider == ServicePrincipal && cmp.Or(claim.ID, e.own.id) == e.own.id {
		who := e.own
		who.tenant, who.cloud = cmp.Or(claim.Tenant, who.tenant), in
		return who, nil
	}
	who := identity{provider: Managed, id: cmp.Or(claim.ID, System), cloud: in}
	if claim.ID == "" && e.own.provider == Managed {
		who.id = e.own.id
	}
	switch {
	case e.own.cloud.Name == stackCloud:
		return identity{}, fault.Authentication.Errorf("Azure Stack has no managed identity; use provider: azure-workload or a connection string")
	case in != e.own.cloud:
		return identity{}, fault.Host.Errorf("a managed identity signs in to the node's cloud, %s, so it cannot open a host in %s; "+
			"use provider: azure-workload or a connection string", e.own.cloud.Name, in.Name)
	}
	return who, nil
}

func managedCredential(who identity, client azcore.ClientOptions) (azcore.TokenCredential, error) {
	options := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: client}
	switch {
	case isResourceID(who.id):
		options.ID = azidentity.ResourceID(who.id)
	case who.id != System:
		options.ID = azidentity.ClientID(who.id)
	}
	credential, err := azidentity.NewManagedIdentityCredential(options)
	if err != nil {
		return nil, fault.SignIn.Errorf("managed identity %s cannot be used on this machine: %s", who, fault.Detail(err.Error()))
	}
	return credential, nil
}

func explainManaged(who identity, status int) error {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.SignIn.Errorf("sign-in as managed identity %s failed: the request to the node's identity endpoint was refused with HTTP %d; "+
			"check that pods may reach it, and with HTTP_PROXY set, put 169.254.169.254 in NO_PROXY", who, status)
	case status != http.StatusBadRequest: // the metadata service answers 404 and 410 while it is being updated
		return fault.Unavailable.Errorf("sign-in as managed identity %s failed: the node's identity endpoint answered HTTP %d; azscaler keeps trying", who, status)
	case who.id == System:
		return LinkIdentity.broken(fault.SignIn.Errorf("sign-in failed: the node has no system-assigned managed identity (HTTP %d); "+
			"set podIdentity.identityId to a user-assigned one, or assign one: az vmss identity assign --resource-group NODE_GROUP --name SCALE_SET", status))
	default:
		return LinkIdentity.broken(fault.SignIn.Errorf("sign-in as %s failed: that managed identity is not assigned to the node (HTTP %d). "+
			"Assign it: az vmss identity assign --resource-group NODE_GROUP --name SCALE_SET --identities RESOURCE_ID", who, status))
	}
}
