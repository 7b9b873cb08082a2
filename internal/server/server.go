// Package server serves KEDA's external scaler protocol, and the health and metrics endpoints beside it.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	"github.com/azscaler/azscaler/internal/chain"
	pb "github.com/azscaler/azscaler/proto"
)

const stopTimeout = 8 * time.Second

// Server serves one chain. The chain must outlive Run, so that requests under way can finish.
type Server struct {
	Chain    *chain.Chain
	Log      *slog.Logger
	Registry *prometheus.Registry

	GRPC net.Listener
	HTTP net.Listener                     // may be nil
	TLS  credentials.TransportCredentials // nil for plain text

	unready atomic.Pointer[error] // why /readyz fails
}

// Run serves until ctx ends, then stops gracefully.
func (s *Server) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	metrics, grpcHealth := newMetrics(s.Registry), health.NewServer()
	rpc := grpc.NewServer(
		grpc.Creds(explainHandshakes(s.TLS, s.Log)),
		grpc.UnaryInterceptor(metrics.timeRequests),
		// A stream whose KEDA has vanished would go on reading from Azure.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute}),
	)
	pb.RegisterExternalScalerServer(rpc, &scaler{chain: s.Chain, metrics: metrics, faults: newFaultLog(s.Log), serving: ctx})
	grpc_health_v1.RegisterHealthServer(rpc, grpcHealth)
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug)}
	s.setReadiness(grpcHealth, errors.New("starting"))

	var running sync.WaitGroup
	running.Go(func() { stop(listenerFailure{rpc.Serve(s.GRPC)}) })
	if s.HTTP != nil {
		running.Go(func() { stop(listenerFailure{web.Serve(s.HTTP)}) })
	}
	s.becomeReady(ctx, grpcHealth)
	<-ctx.Done()

	s.setReadiness(grpcHealth, errors.New("stopping"))
	s.Log.Info("stopping")
	force := time.AfterFunc(stopTimeout, rpc.Stop)
	defer force.Stop()
	rpc.GracefulStop()
	_ = web.Close() // nothing there is worth waiting for
	running.Wait()
	if failure, ok := errors.AsType[listenerFailure](context.Cause(ctx)); ok {
		return fmt.Errorf("serving failed: %w", failure.error)
	}
	return nil
}

type listenerFailure struct{ error }

// becomeReady waits for the first list of KEDA's objects. Azure's health never
// counts: taking every replica away would also take away KEDA's fallback.
func (s *Server) becomeReady(ctx context.Context, grpcHealth *health.Server) {
	for ctx.Err() == nil {
		err := s.Chain.Store.Ready(ctx)
		if s.setReadiness(grpcHealth, err); err == nil {
			s.Log.Info("ready")
			return
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

func (s *Server) setReadiness(grpcHealth *health.Server, unready error) {
	s.unready.Store(&unready)
	state := grpc_health_v1.HealthCheckResponse_SERVING
	if unready != nil {
		state = grpc_health_v1.HealthCheckResponse_NOT_SERVING
	}
	grpcHealth.SetServingStatus("", state)
	grpcHealth.SetServingStatus(pb.ExternalScaler_ServiceDesc.ServiceName, state)
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := *s.unready.Load(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
