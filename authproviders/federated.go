package authproviders

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/golang-jwt/jwt/v5"

	"github.com/azscaler/azscaler/pkg/fault"
)

// Assertion is what a ServiceAccount token says. A federated credential must match all three.
type Assertion struct {
	Subject  string `json:"subject"`
	Issuer   string `json:"issuer"`
	Audience string `json:"audience"`
}

func (r *Resolver) federatedCredential(ctx context.Context, who identity, options azcore.ClientOptions) (azcore.TokenCredential, Assertion, error) {
	token, presented, err := r.assertion(ctx, who)
	if err != nil {
		return nil, Assertion{}, err
	}
	credential, err := azidentity.NewClientAssertionCredential(who.tenant, who.id,
		func(context.Context) (string, error) { return token, nil },
		// The authority is one that we know. Discovery would ask the public cloud about it.
		&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	return credential, presented, err
}

// assertion returns the ServiceAccount token that proves the identity: the workload's, or the scaler's.
func (r *Resolver) assertion(ctx context.Context, who identity) (token string, says Assertion, err error) {
	source := "the API server's token"
	if who.provider == Workload {
		token, err = r.store.ServiceAccountToken(ctx, who.account.namespace, who.account.name, who.account.audience)
	} else {
		source = r.environment.tokenFile
		token, err = readTokenFile(source)
	}
	if err != nil {
		return "", Assertion{}, err
	}
	// Entra ID verifies the token. We only read it, to explain a refusal.
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil {
		return "", Assertion{}, fault.Token.Errorf("%s is not a JWT; AZURE_FEDERATED_TOKEN_FILE must name a projected ServiceAccount token", source)
	}
	return token, Assertion{claims.Subject, claims.Issuer, strings.Join(claims.Audience, ",")}, nil
}

func readTokenFile(path string) (string, error) {
	token, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", LinkPodLabel.broken(fault.Token.Errorf("the token file %s does not exist; "+
			`the pod needs the label azure.workload.identity/use: "true" when it is created: `+
			"set the chart value podIdentity.azureWorkload.enabled=true", path))
	}
	if err != nil {
		return "", fault.Token.Errorf("the token file cannot be read: %w", err)
	}
	return strings.TrimSpace(string(token)), nil
}
