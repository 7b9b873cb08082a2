package amqppeer_test

import (
	"context"
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"go.uber.org/goleak"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/internal/azuresim/amqppeer"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line can still override it
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

var threeSessions = []string{"a", "b", "c"}

// scene has the queue "orders" with threeSessions, and a worker that may receive from any entity.
type scene struct {
	t      *testing.T
	az     *azuresim.Azure
	bus    *azuresim.Namespace
	worker *azuresim.Identity
	peer   *amqppeer.Peer
	http   *http.Client
}

func newScene(t *testing.T) *scene {
	az := azuresim.New()
	s := &scene{t, az, az.AddNamespace("shop-bus"), az.AddIdentity("00000001-0000-4000-8000-000000000000"), amqppeer.Attach(az), az.Client()}
	s.worker.AddSecret("secret")
	s.bus.Grant(s.worker, azuresim.DataReceiver, azuresim.WholeNamespace)
	s.bus.SetQueue("orders", azuresim.Entity{RequiresSession: true, Sessions: threeSessions})
	return s
}

func inBubble(t *testing.T, test func(*testing.T, *scene)) {
	synctest.Test(t, func(t *testing.T) { test(t, newScene(t)) })
}

func bothWays(t *testing.T, test func(*testing.T, *scene)) {
	t.Run("in process", func(t *testing.T) { inBubble(t, test) })
	t.Run("loopback", func(t *testing.T) {
		s := newScene(t)
		server, err := s.az.Start()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Close)
		s.http = &http.Client{Transport: server.Transport()}
		test(t, s)
	})
}

// client signs in as the worker, unless it is given a connection string.
func (s *scene) client(connection string) *azservicebus.Client {
	options := &azservicebus.ClientOptions{
		NewWebSocketConn: amqppeer.Dialer(s.http),
		RetryOptions:     azservicebus.RetryOptions{MaxRetries: 1, RetryDelay: time.Millisecond},
	}
	credential, err := azidentity.NewClientSecretCredential(azuresim.HomeTenant, s.worker.ClientID, "secret",
		&azidentity.ClientSecretCredentialOptions{ClientOptions: azcore.ClientOptions{Transport: s.http}})
	if err != nil {
		s.t.Fatal(err)
	}
	client, err := azservicebus.NewClient(s.bus.Host, credential, options)
	if connection != "" {
		client, err = azservicebus.NewClientFromConnectionString(connection, options)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = client.Close(context.Background()) })
	return client
}

func collect(ctx context.Context, pager *runtime.Pager[azservicebus.ListSessionsResponse]) ([]string, error) {
	var all []string
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Sessions...)
	}
	return all, nil
}

func wantSessions(t *testing.T, client *azservicebus.Client, queue string, want []string) {
	t.Helper()
	got, err := collect(t.Context(), client.NewListSessionsForQueuePager(queue, nil))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("sessions of %s = %q, %v; want %q", queue, got, err, want)
	}
}

func wantRefusal(t *testing.T, client *azservicebus.Client, queue, want string) {
	t.Helper()
	got, err := collect(t.Context(), client.NewListSessionsForQueuePager(queue, nil))
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("sessions of %s = %q, %v; want an error with %q", queue, got, err, want)
	}
}
