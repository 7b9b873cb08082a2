package chain

import (
	"context"
	"slices"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

func (c *Chain) withIdentity(ctx context.Context, auth *authproviders.Resolution, answer *Answer) (none servicebus.Credential, err error) {
	parameters, err := auth.Parameters(ctx, answer.Trigger.Parameters()...)
	if err != nil {
		return none, err
	}
	if answer.Trigger, err = answer.Trigger.Complete(parameters); err != nil {
		return none, err
	}
	host, cloud, err := answer.Trigger.Host(c.Resolver.Clouds())
	if err != nil {
		return none, err
	}
	answer.Host = host
	identity, err := auth.Credential(ctx, host, cloud)
	answer.Identity = identity.String()
	return servicebus.Credential{Host: host, Identity: identity}, err
}

func (c *Chain) withConnection(ctx context.Context, auth *authproviders.Resolution, answer *Answer, fromKEDA string) (none servicebus.Credential, err error) {
	// The string names its own host, so the parameter namespace is not read.
	names := slices.DeleteFunc(answer.Trigger.Parameters(), func(name string) bool { return name == "namespace" })
	parameters, err := auth.Parameters(ctx, append(names, "connection")...)
	if err != nil {
		return none, err
	}
	if answer.Trigger, err = answer.Trigger.Complete(parameters); err != nil {
		return none, err
	}
	connection := parameters["connection"]
	if connection == "" {
		if connection, err = fromVariable(ctx, auth, answer.Trigger.ConnectionVariable, fromKEDA); err != nil {
			return none, err
		}
	}
	credential, err := answer.Trigger.Connect(connection, c.Resolver.Clouds())
	answer.Host = credential.Host
	return credential, err
}

// fromVariable takes KEDA's value for connectionFromEnv until Azure rejects it: a
// stream carries the value that it was opened with, however often the key rotates.
func fromVariable(ctx context.Context, auth *authproviders.Resolution, name, fromKEDA string) (string, error) {
	if fromKEDA != "" && !auth.Rejected {
		return fromKEDA, nil
	}
	if name == "" && fromKEDA == "" {
		return "", noCredential(auth)
	}
	current, err := auth.Variable(ctx, auth.Match.Object.EnvContainer(), name)
	if err != nil && fromKEDA != "" {
		return fromKEDA, nil // Azure's refusal says more than a read that was only a second try
	}
	return current, err
}

func noCredential(auth *authproviders.Resolution) error {
	ref := auth.Match.Trigger.Authentication()
	if ref.Name == "" {
		return fault.Authentication.Errorf("the trigger has no authentication, and no identity is used unasked; " +
			"add an authenticationRef to a TriggerAuthentication with podIdentity: {provider: azure-workload}, or set connectionFromEnv")
	}
	return fault.Authentication.Errorf("%s %s gives neither an identity nor the parameter connection, and no identity is used unasked; "+
		"add podIdentity: {provider: azure-workload}, or a source with parameter: connection. "+
		"For a managed identity, provider: none needs the annotation %s: azure", ref.Kind, ref.Name, keda.ProviderAnnotation)
}
