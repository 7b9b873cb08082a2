package server

import (
	"context"
	"path"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
)

type metrics struct {
	refusals *prometheus.CounterVec
	duration *prometheus.HistogramVec
	streams  prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) metrics {
	with := promauto.With(registry)
	m := metrics{
		refusals: with.NewCounterVec(prometheus.CounterOpts{
			Name: "azscaler_refusals_total", Help: "Requests that were answered with an error, by reason.",
		}, []string{"reason"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "azscaler_grpc_request_duration_seconds", Help: "Time to answer a request, by method and status.",
			Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25},
		}, []string{"method", "code"}),
		streams: with.NewGauge(prometheus.GaugeOpts{Name: "azscaler_push_streams", Help: "Open streams of external-push triggers."}),
	}
	for reason := range codeOf {
		m.refusals.WithLabelValues(string(reason))
	}
	return m
}

func (m metrics) timeRequests(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	started := time.Now()
	reply, err := handle(ctx, request)
	m.duration.WithLabelValues(path.Base(info.FullMethod), status.Code(err).String()).Observe(time.Since(started).Seconds())
	return reply, err
}
