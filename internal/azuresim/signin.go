package azuresim

import (
	"crypto/sha1" //nolint:gosec // AD FS names certificates by their SHA-1 thumbprint.
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// authenticate returns Entra ID's refusal of a token request's credential, or nil.
func (i *Identity) authenticate(form url.Values, call *Call) *reply {
	if secret := form.Get("client_secret"); secret != "" {
		return i.checkSecret(secret)
	}
	if form.Get("client_assertion_type") != "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" {
		return refuseSignIn(codeNoCredential, "")
	}
	var claims jwt.RegisteredClaims
	assertion, _, err := jwt.NewParser().ParseUnverified(form.Get("client_assertion"), &claims)
	if err != nil {
		return refuseSignIn(codeMalformedAssertion, "")
	}
	if strings.EqualFold(claims.Issuer, i.ClientID) {
		return i.checkCertificate(assertion, "https://"+call.Host+call.Path)
	}
	call.Subject = claims.Subject
	return i.checkFederation(assertion.Raw, claims)
}

func (i *Identity) checkSecret(secret string) *reply {
	switch current, known := i.secrets[secret]; {
	case !known:
		return refuseSignIn(codeWrongSecret, fmt.Sprintf("Application: '%s'.", i.ClientID))
	case !current:
		return refuseSignIn(codeExpiredSecret, fmt.Sprintf("Application: '%s'.", i.ClientID))
	default:
		return nil
	}
}

func (i *Identity) checkFederation(assertion string, claims jwt.RegisteredClaims) *reply {
	if code := i.mismatch(claims); code != 0 {
		return refuseSignIn(code, fmt.Sprintf("Assertion Issuer: '%s'. Assertion Subject: '%s'. Assertion Audience: '%s'.",
			claims.Issuer, claims.Subject, strings.Join(claims.Audience, ",")))
	}
	var keys jwt.VerificationKeySet
	for _, key := range i.home.azure.issuerKeys[claims.Issuer] {
		keys.Keys = append(keys.Keys, key)
	}
	if len(keys.Keys) == 0 {
		return refuseSignIn(codeIssuerUnreachable, "")
	}
	return verifyAssertion(assertion, keys, jwt.WithValidMethods([]string{"RS256"}))
}

// mismatch returns 0 if a federated credential matches, or else the code of the nearest miss.
func (i *Identity) mismatch(claims jwt.RegisteredClaims) int {
	some := func(matches func(Federation) bool) bool {
		return slices.ContainsFunc(i.federations, func(f Federation) bool { return f.Issuer == claims.Issuer && matches(f) })
	}
	switch {
	case len(i.federations) == 0:
		return codeNeverFederated
	case some(func(f Federation) bool {
		return f.Subject == claims.Subject && slices.Equal(claims.Audience, []string{f.Audience})
	}):
		return 0
	case some(func(f Federation) bool { return f.Subject == claims.Subject }):
		return codeWrongAudience
	case some(func(f Federation) bool { return strings.EqualFold(f.Subject, claims.Subject) }):
		return codeSubjectCase
	case some(func(Federation) bool { return true }):
		return codeWrongSubject
	default:
		return codeWrongIssuer
	}
}

func (i *Identity) checkCertificate(assertion *jwt.Token, tokenEndpoint string) *reply {
	var keys jwt.VerificationKeySet
	for _, certificate := range i.certificates {
		if namesCertificate(assertion, certificate) && time.Now().Before(certificate.NotAfter) {
			keys.Keys = append(keys.Keys, certificate.PublicKey)
		}
	}
	return verifyAssertion(assertion.Raw, keys, jwt.WithValidMethods([]string{"RS256", "PS256"}), jwt.WithAudience(tokenEndpoint))
}

func namesCertificate(assertion *jwt.Token, certificate *x509.Certificate) bool {
	long, short := sha256.Sum256(certificate.Raw), sha1.Sum(certificate.Raw) //nolint:gosec // A name, not a proof.
	// Clients write thumbprints in either base64 alphabet.
	toURLAlphabet := strings.NewReplacer("+", "-", "/", "_", "=", "")
	for header, thumbprint := range map[string][]byte{"x5t#S256": long[:], "x5t": short[:]} {
		if sent, _ := assertion.Header[header].(string); toURLAlphabet.Replace(sent) == base64.RawURLEncoding.EncodeToString(thumbprint) {
			return true
		}
	}
	return false
}

func verifyAssertion(assertion string, keys jwt.VerificationKeySet, checks ...jwt.ParserOption) *reply {
	_, err := jwt.Parse(assertion, func(*jwt.Token) (any, error) { return keys, nil }, append(checks, jwt.WithExpirationRequired())...)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jwt.ErrTokenExpired), errors.Is(err, jwt.ErrTokenNotValidYet):
		return refuseSignIn(codeExpiredAssertion, "")
	default:
		return refuseSignIn(codeBadSignature, "")
	}
}
