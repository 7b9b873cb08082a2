package amqppeer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/azscaler/azscaler/internal/azuresim"
)

func TestListsSessions(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		var many []string
		for i := range 250 {
			many = append(many, fmt.Sprintf("%0128d", i)) // the longest ID that Azure allows
		}
		s.bus.SetQueue("sales/eu", azuresim.Entity{RequiresSession: true, Sessions: many})
		s.bus.SetQueue("empty", azuresim.Entity{RequiresSession: true})
		s.bus.SetSubscription("events", "audit", azuresim.Entity{RequiresSession: true, Sessions: []string{"x"}, StateOnlySessions: []string{"y"}})
		client := s.client("")

		wantSessions(t, client, "Orders", threeSessions)
		wantSessions(t, client, "sales/eu", many)
		wantSessions(t, client, "empty", nil)
		got, err := collect(t.Context(), client.NewListSessionsForSubscriptionPager("events", "audit", nil))
		if err != nil || !slices.Equal(got, []string{"x", "y"}) {
			t.Errorf("the subscription's sessions = %q, %v; want x and the state-only y", got, err)
		}

		calls := s.az.Calls(azuresim.Match{Kind: azuresim.Sessions})
		if len(calls) != 6 || calls[0].Identity != s.worker.ClientID {
			t.Errorf("calls = %+v, want 6 pages asked for by the worker", calls)
		}
		if open, total := s.peer.OpenConnections(), s.peer.TotalConnections(); open != 1 || total != 1 {
			t.Errorf("%d open connections of %d, want 1 of 1", open, total)
		}
	})
}

func TestRefusals(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		s.bus.SetQueue("plain", azuresim.Entity{Active: 1})
		client := s.client("")
		wantRefusal(t, client, "plain", "does not require sessions")
		wantRefusal(t, client, "absent", "could not be found")

		s.bus.Revoke(s.worker, azuresim.DataReceiver, azuresim.WholeNamespace)
		s.bus.Grant(s.worker, azuresim.Reader, azuresim.WholeNamespace)
		wantRefusal(t, client, "orders", "'Listen' claim(s) are required")
	})
}

func TestKeys(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		s.bus.SetQueue("other", azuresim.Entity{RequiresSession: true})
		listen := s.bus.AddRule(azuresim.Rule{Name: "listen", Rights: azuresim.Listen, Scope: "orders"})
		send := s.bus.AddRule(azuresim.Rule{Name: "send", Rights: azuresim.Send})

		wantSessions(t, s.client(listen.ConnectionString()), "orders", threeSessions)
		wantRefusal(t, s.client(listen.ConnectionString()), "other", "InvalidSignature")
		wantRefusal(t, s.client(send.ConnectionString()), "orders", "'Listen' claim(s) are required")
	})
}

func TestExpiredTokenIsRefused(t *testing.T) {
	inBubble(t, func(t *testing.T, s *scene) {
		rule := s.bus.AddRule(azuresim.Rule{Name: "listen", Rights: azuresim.Listen})
		client := s.client(rule.SignedConnectionString(time.Now().Add(time.Minute)))
		wantSessions(t, client, "orders", threeSessions)

		s.az.SetLatency(2 * time.Minute) // the token is good when it is put, and has expired when it is used
		wantRefusal(t, client, "orders", "ExpiredToken")
		s.az.SetLatency(0)

		_, err := collect(t.Context(), client.NewListSessionsForQueuePager("orders", nil))
		if refusal, ok := errors.AsType[*azservicebus.Error](err); !ok || refusal.Code != azservicebus.CodeUnauthorizedAccess {
			t.Errorf("putting an expired token gave %v, want CodeUnauthorizedAccess", err)
		}
	})
}

func TestOneConnectionOutlivesItsTokens(t *testing.T) {
	inBubble(t, func(t *testing.T, s *scene) {
		client := s.client("")
		for range 45 {
			wantSessions(t, client, "orders", threeSessions)
			time.Sleep(4 * time.Minute)
		}
		if total, tokens := s.peer.TotalConnections(), s.az.Counts().TokenRequests; total != 1 || tokens < 3 {
			t.Errorf("3 hours took %d connections and %d tokens, want 1 and at least 3", total, tokens)
		}
	})
}

func TestRecoversFromALostConnection(t *testing.T) {
	for name, lose := range map[string]func(*scene){
		"dropped": func(s *scene) { s.peer.DropConnections() },
		"reset":   func(s *scene) { s.az.Inject(azuresim.Match{Kind: azuresim.Sessions}, azuresim.Reset().Times(1)) },
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, s *scene) {
				client := s.client("")
				wantSessions(t, client, "orders", threeSessions)
				lose(s)
				wantSessions(t, client, "orders", threeSessions)
				if total := s.peer.TotalConnections(); total != 2 {
					t.Errorf("%d connections, want 2", total)
				}
			})
		})
	}
}

func TestConnectionsEnd(t *testing.T) {
	for name, end := range map[string]func(*azservicebus.Client){
		"closed by the client": func(c *azservicebus.Client) { _ = c.Close(context.Background()) },
		"unused for 5 minutes": func(*azservicebus.Client) { time.Sleep(6 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *scene) {
				client := s.client("")
				wantSessions(t, client, "orders", threeSessions)
				end(client)
				synctest.Wait()
				if open := s.peer.OpenConnections(); open != 0 {
					t.Errorf("%d connections are still open", open)
				}
			})
		})
	}
}

func TestAHungListingHoldsUpNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T, s *scene) {
		s.bus.SetQueue("slow", azuresim.Entity{RequiresSession: true})
		s.az.Inject(azuresim.Match{Path: "/slow/$management"}, azuresim.Hang())
		client, start := s.client(""), time.Now()

		var slow sync.WaitGroup
		defer slow.Wait()
		slow.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if _, err := collect(ctx, client.NewListSessionsForQueuePager("slow", nil)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the hung listing gave %v, want its deadline", err)
			}
		})
		synctest.Wait()
		wantSessions(t, client, "orders", threeSessions)
		if waited := time.Since(start); waited != 0 {
			t.Errorf("the other listing waited %v", waited)
		}
	})
}

func TestThrottling(t *testing.T) {
	inBubble(t, func(t *testing.T, s *scene) {
		s.az.Inject(azuresim.Match{Kind: azuresim.Sessions}, azuresim.Busy())
		wantRefusal(t, s.client(""), "orders", "50009")
	})
}
