package azuresim_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
	"github.com/golang-jwt/jwt/v5"

	"github.com/azscaler/azscaler/internal/azuresim"
)

func (s *scene) byAssertion(tenant, clientID, assertion string) azcore.TokenCredential {
	return must(azidentity.NewClientAssertionCredential(tenant, clientID, func(context.Context) (string, error) { return assertion, nil },
		&azidentity.ClientAssertionCredentialOptions{ClientOptions: s.options()}))
}

func wantAADSTS(t *testing.T, credential azcore.TokenCredential, status, code int) {
	t.Helper()
	_, err := tokenFor(credential, busScope)
	check(t, err, fmt.Sprintf("AADSTS%d:", code))
	if failure, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && failure.RawResponse != nil && failure.RawResponse.StatusCode != status {
		t.Errorf("AADSTS%d came with status %d, want %d", code, failure.RawResponse.StatusCode, status)
	}
}

func TestFederatedSignIn(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		assertion := s.issuer.Token("shop", "worker", azuresim.Public.ExchangeAudience, time.Hour)
		client := s.adminAs(s.byAssertion(azuresim.HomeTenant, strings.ToUpper(workerID), assertion))
		check(t, readOrders(t.Context(), client))
		check(t, readOrders(t.Context(), client))

		if call := s.lastCall(azuresim.Token); call.Identity != workerID || call.Subject != "system:serviceaccount:shop:worker" || call.Status != 200 {
			t.Errorf("the sign-in was recorded as %+v", call)
		}
		if call := s.lastCall(azuresim.Get); call.Identity != workerID || call.Tenant != azuresim.HomeTenant {
			t.Errorf("the read was recorded as %+v", call)
		}
		if counts := s.az.Counts(); counts.TokenRequests != 1 || counts.Gets != 2 {
			t.Errorf("counts = %+v, want 1 token request and 2 gets", counts)
		}

		s.worker.Unfederate(s.issuer.URL, azuresim.Subject("shop", "worker"))
		check(t, readOrders(t.Context(), client)) // a token outlives its federation
		wantAADSTS(t, s.byAssertion(azuresim.HomeTenant, workerID, assertion), 401, 70025)
	})
}

func TestFederatedSignInRefused(t *testing.T) {
	strangersKey := must(rsa.GenerateKey(rand.Reader, 2048))
	bothWays(t, func(t *testing.T, s *scene) {
		audience, home := azuresim.Public.ExchangeAudience, azuresim.HomeTenant
		good := s.issuer.Token("shop", "worker", audience, time.Hour)
		claims := jwt.MapClaims{}
		_, _, err := jwt.NewParser().ParseUnverified(good, claims)
		check(t, err)
		forged := must(jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(strangersKey))
		unsigned := must(jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType))
		unpublished := &azuresim.Issuer{URL: "https://private.example/"}
		s.worker.Federate(unpublished.URL, azuresim.Subject("shop", "worker"))
		s.az.AddTenant(azuresim.Public, otherTenant)

		for _, row := range []struct {
			tenant, client, assertion string
			status, code              int
		}{
			{home, workerID, s.az.AddIssuer("https://issuer.example").Token("shop", "worker", audience, time.Hour), 401, 700211},
			{home, workerID, s.issuer.Token("shop", "worker", "api://AKSIdentityBinding", time.Hour), 401, 700212},
			{home, workerID, s.issuer.Token("shop", "other", audience, time.Hour), 401, 700213},
			{home, workerID, s.issuer.Token("Shop", "worker", audience, time.Hour), 401, 7002138},
			{home, workerID, s.issuer.Token("shop", "worker", audience, -time.Hour), 401, 700024},
			{home, workerID, unpublished.Token("shop", "worker", audience, time.Hour), 400, 50166},
			{home, workerID, forged, 401, 700027},
			{home, workerID, unsigned, 401, 700027},
			{home, workerID, "not a token", 400, 50027},
			{home, otherID, good, 400, 700016},
			{otherTenant, workerID, good, 400, 700016},
			{"44444444-0000-4000-8000-000000000000", workerID, good, 400, 90002},
			{"contoso", workerID, good, 400, 900023},
		} {
			wantAADSTS(t, s.byAssertion(row.tenant, row.client, row.assertion), row.status, row.code)
		}

		s.az.TrustIssuer(s.issuer.URL, &strangersKey.PublicKey)
		check(t, errorOf(tokenFor(s.byAssertion(home, workerID, forged), busScope)))
	})
}

func TestClientSecret(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		check(t, readOrders(t.Context(), s.adminAs(s.asWorker())))
		check(t, errorOf(tokenFor(s.asWorker(), "https://servicebus.azure.net/read")), "AADSTS1002012")
		wantAADSTS(t, s.bySecret(azuresim.HomeTenant, secret+"\n"), 401, 7000215)
		s.worker.ExpireSecret(secret)
		wantAADSTS(t, s.asWorker(), 401, 7000222)
		s.worker.RevokeSecret(secret)
		wantAADSTS(t, s.asWorker(), 401, 7000215)
	})
}

func TestClientCertificate(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		byCertificate := func(owner *azuresim.Identity) azcore.TokenCredential {
			certificates, key, err := azidentity.ParseCertificates(owner.NewCertificate(), nil)
			check(t, err)
			return must(azidentity.NewClientCertificateCredential(azuresim.HomeTenant, workerID, certificates, key,
				&azidentity.ClientCertificateCredentialOptions{ClientOptions: s.options()}))
		}
		check(t, readOrders(t.Context(), s.adminAs(byCertificate(s.worker))))
		wantAADSTS(t, byCertificate(s.az.AddIdentity(otherID)), 401, 700027)
	})
}

func TestMultiTenantApp(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		customer := s.az.AddTenant(azuresim.Public, otherTenant)
		customer.Admit(s.worker)
		s.bus = customer.AddNamespace("customer")
		s.bus.SetQueue("orders", azuresim.Entity{Active: 20})
		s.bus.Grant(s.worker, azuresim.Reader, azuresim.WholeNamespace)

		check(t, readOrders(t.Context(), s.adminAs(s.bySecret(otherTenant, secret))))
		check(t, readOrders(t.Context(), s.adminAs(s.asWorker())), "401", "InvalidIssuer")
	})
}

func TestClouds(t *testing.T) {
	private := azuresim.Cloud{Authority: "login.stack.example", ServiceBusSuffix: "bus.stack.example", KeyVaultSuffix: "vault.stack.example"}
	for name, row := range map[string]struct {
		cloud         azuresim.Cloud
		tenant        string
		skipDiscovery bool
		issuer        string
		refusal       []string
	}{
		"US Government":           {cloud: azuresim.USGovernment, tenant: otherTenant, issuer: "https://login.microsoftonline.us/" + otherTenant + "/v2.0"},
		"China":                   {cloud: azuresim.China, tenant: otherTenant, issuer: "https://login.partner.microsoftonline.cn/" + otherTenant + "/v2.0"},
		"AD FS":                   {cloud: private, tenant: "adfs", issuer: "https://login.stack.example/adfs"},
		"private":                 {cloud: private, tenant: otherTenant, skipDiscovery: true, issuer: "https://login.stack.example/" + otherTenant + "/v2.0"},
		"private, with discovery": {cloud: private, tenant: otherTenant, refusal: []string{"AADSTS50049"}},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, s *scene) {
				tenant := s.az.AddTenant(row.cloud, row.tenant)
				app, bus := tenant.AddIdentity(otherID), tenant.AddNamespace("abroad")
				app.Federate(s.issuer.URL, azuresim.Subject("shop", "worker"))
				bus.Grant(app, azuresim.DataReceiver, azuresim.WholeNamespace)
				bus.SetQueue("orders", azuresim.Entity{Active: 20})
				credential := must(azidentity.NewClientAssertionCredential(row.tenant, otherID,
					func(context.Context) (string, error) {
						return s.issuer.Token("shop", "worker", tenant.Cloud.ExchangeAudience, time.Hour), nil
					},
					&azidentity.ClientAssertionCredentialOptions{ClientOptions: s.optionsIn(row.cloud), DisableInstanceDiscovery: row.skipDiscovery}))

				client := must(admin.NewClient(bus.Host, credential, &admin.ClientOptions{ClientOptions: s.options()}))
				check(t, readOrders(t.Context(), client), row.refusal...)
				if row.refusal != nil {
					return
				}
				var claims jwt.RegisteredClaims
				if _, _, err := jwt.NewParser().ParseUnverified(must(tokenFor(credential, busScope)), &claims); err != nil || claims.Issuer != row.issuer {
					t.Errorf("the token's issuer is %q (%v), want %q", claims.Issuer, err, row.issuer)
				}
				if n := s.az.Counts().ByHost[azuresim.Public.Authority]; n != 0 {
					t.Errorf("the public cloud got %d requests", n)
				}
			})
		})
	}
}

func TestAtMostTwentyFederations(t *testing.T) {
	s := newScene(t)
	for i := range 19 {
		s.worker.Federate(s.issuer.URL, fmt.Sprint(i))
	}
	defer func() { check(t, fmt.Errorf("%v", recover()), "maximum of 20") }()
	s.worker.Federate(s.issuer.URL, "one too many")
}
