package azuresim_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
	"go.uber.org/goleak"

	"github.com/azscaler/azscaler/internal/azuresim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	workerID    = "0000000a-0000-4000-8000-000000000000"
	otherID     = "0000000b-0000-4000-8000-000000000000"
	otherTenant = "33333333-0000-4000-8000-000000000000"
	busScope    = "https://servicebus.azure.net//.default"
	secret      = "s3cret+&=~"
)

// scene has a worker that signs in by federation or by secret, and may read a
// namespace whose queue "orders" holds 20 messages.
type scene struct {
	t      testing.TB
	az     *azuresim.Azure
	issuer *azuresim.Issuer
	worker *azuresim.Identity
	bus    *azuresim.Namespace
	http   *http.Client
}

func newScene(t testing.TB) *scene {
	az := azuresim.New()
	s := &scene{t, az, az.AddIssuer("https://issuer.example/"), az.AddIdentity(workerID), az.AddNamespace("shop-bus"), az.Client()}
	s.worker.Federate(s.issuer.URL, azuresim.Subject("shop", "worker"))
	s.worker.AddSecret(secret)
	s.bus.Grant(s.worker, azuresim.DataReceiver, azuresim.WholeNamespace)
	s.bus.SetQueue("orders", azuresim.Entity{Active: 20})
	return s
}

// listen starts the loopback server and sends the scene's clients through it.
func (s *scene) listen() *azuresim.Server {
	server := must(s.az.Start())
	s.t.Cleanup(server.Close)
	s.http = &http.Client{Transport: server.Transport()}
	return server
}

func inBubble(t *testing.T, test func(*testing.T, *scene)) {
	synctest.Test(t, func(t *testing.T) { test(t, newScene(t)) })
}

func bothWays(t *testing.T, test func(*testing.T, *scene)) {
	t.Run("in process", func(t *testing.T) { inBubble(t, test) })
	t.Run("loopback", func(t *testing.T) {
		s := newScene(t)
		s.listen()
		test(t, s)
	})
}

func (s *scene) options() azcore.ClientOptions { return s.optionsIn(azuresim.Public) }

func (s *scene) optionsIn(c azuresim.Cloud) azcore.ClientOptions {
	return azcore.ClientOptions{
		Transport: s.http,
		Retry:     policy.RetryOptions{MaxRetries: -1},
		Cloud:     cloud.Configuration{ActiveDirectoryAuthorityHost: c.AuthorityURL()},
	}
}

func (s *scene) bySecret(tenant, secret string) azcore.TokenCredential {
	return must(azidentity.NewClientSecretCredential(tenant, workerID, secret, &azidentity.ClientSecretCredentialOptions{ClientOptions: s.options()}))
}

func (s *scene) asWorker() azcore.TokenCredential {
	return s.bySecret(azuresim.HomeTenant, secret)
}

func (s *scene) adminAs(credential azcore.TokenCredential) *admin.Client {
	return must(admin.NewClient(s.bus.Host, credential, &admin.ClientOptions{ClientOptions: s.options()}))
}

func (s *scene) adminWith(connection string) *admin.Client {
	return must(admin.NewClientFromConnectionString(connection, &admin.ClientOptions{ClientOptions: s.options()}))
}

// get makes a request that no SDK would, or whose reply the SDK would hide.
func (s *scene) get(url, authorization string) (status int, body string) {
	request := must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, url, nil))
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := s.http.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s *scene) lastCall(kind azuresim.Kind) azuresim.Call {
	calls := s.az.Calls(azuresim.Match{Kind: kind})
	if len(calls) == 0 {
		s.t.Fatalf("Azure saw no call of kind %s", kind)
	}
	return calls[len(calls)-1]
}

func tokenFor(credential azcore.TokenCredential, scope string) (string, error) {
	token, err := credential.GetToken(context.Background(), policy.TokenRequestOptions{Scopes: []string{scope}})
	return token.Token, err
}

// fixedToken is a credential that never renews its token.
type fixedToken string

func (f fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(f), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// readOrders fails unless the queue's true count comes back.
func readOrders(ctx context.Context, client *admin.Client) error {
	queue, err := client.GetQueueRuntimeProperties(ctx, "orders", nil)
	if err == nil && (queue == nil || queue.ActiveMessageCount != 20) {
		return fmt.Errorf("got the queue %+v, want 20 messages", queue)
	}
	return err
}

// check wants an error with every one of the texts, or no error if there are none.
func check(t *testing.T, err error, texts ...string) {
	t.Helper()
	if len(texts) == 0 && err != nil {
		t.Errorf("unexpected error: %v", err)
	}
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want one with %q", err, text)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
