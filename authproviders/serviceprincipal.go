package authproviders

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/fault"
)

type certificateFile struct {
	path, password string
	sendChain      bool
}

func (f certificateFile) read() ([]*x509.Certificate, crypto.PrivateKey, error) {
	data, err := readFile(f.path)
	if err != nil {
		return nil, nil, fault.Token.Errorf("AZURE_CLIENT_CERTIFICATE_PATH cannot be read: %w", err)
	}
	chain, key, err := azidentity.ParseCertificates(data, []byte(f.password))
	if _, isRSA := key.(*rsa.PrivateKey); err == nil && !isRSA {
		err = errors.New("its key is of another kind")
	}
	if err != nil {
		return nil, nil, fault.Token.Errorf("%s (AZURE_CLIENT_CERTIFICATE_PATH) must hold a certificate and its RSA key, as unencrypted PEM or as PKCS#12: %w", f.path, err)
	}
	return chain, key, nil
}

// vaultPrincipal is the service principal in azureKeyVault.credentials.
func (s *Resolution) vaultPrincipal(ctx context.Context, claim Claim, in cloud.Cloud) (identity, error) {
	ref := s.auth.Spec.AzureKeyVault.Credentials.ClientSecret.ValueFrom.SecretKeyRef
	secret, err := s.value(ctx, objectKey{secretKind, s.sourceNamespace(), ref.Name}, ref.Key)
	return identity{provider: ServicePrincipal, id: claim.ID, tenant: claim.Tenant, cloud: in, secret: secret}, err
}

func principalCredential(who identity, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	if who.secret != "" {
		return azidentity.NewClientSecretCredential(who.tenant, who.id, who.secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	}
	chain, key, err := who.certificate.read()
	if err != nil {
		return nil, err
	}
	credential, err := azidentity.NewClientCertificateCredential(who.tenant, who.id, chain, key, &azidentity.ClientCertificateCredentialOptions{
		ClientOptions: options, DisableInstanceDiscovery: true, SendCertificateChain: who.certificate.sendChain,
	})
	if err != nil {
		return nil, fault.Token.Errorf("%s (AZURE_CLIENT_CERTIFICATE_PATH) cannot be signed in with: %w", who.certificate.path, err)
	}
	return credential, nil
}
