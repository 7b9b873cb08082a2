package server

import (
	"context"
	"math"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/azscaler/azscaler/internal/chain"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
	pb "github.com/azscaler/azscaler/proto"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

// maxMessageBytes leaves room for the words that KEDA adds before it copies an error into an Event.
const maxMessageBytes = 840

// scaler is KEDA's external scaler protocol on top of the chain.
type scaler struct {
	pb.UnimplementedExternalScalerServer
	chain    *chain.Chain
	metrics  metrics
	faults   *faultLog
	stopping <-chan struct{}
}

// GetMetricSpec never fails. KEDA would swallow the error, and fallback would never start.
func (*scaler) GetMetricSpec(_ context.Context, ref *pb.ScaledObjectRef) (*pb.GetMetricSpecResponse, error) {
	name, target := servicebus.Metric(ref.GetScalerMetadata())
	return &pb.GetMetricSpecResponse{MetricSpecs: []*pb.MetricSpec{
		{MetricName: name, TargetSize: int64(math.Ceil(target)), TargetSizeFloat: target},
	}}, nil
}

func (s *scaler) GetMetrics(ctx context.Context, request *pb.GetMetricsRequest) (*pb.GetMetricsResponse, error) {
	answer, err := s.poll(ctx, request.GetScaledObjectRef())
	if err != nil {
		return nil, err
	}
	return &pb.GetMetricsResponse{MetricValues: []*pb.MetricValue{
		{MetricName: request.GetMetricName(), MetricValue: int64(math.Ceil(answer.Count)), MetricValueFloat: answer.Count},
	}}, nil
}

func (s *scaler) IsActive(ctx context.Context, ref *pb.ScaledObjectRef) (*pb.IsActiveResponse, error) {
	answer, err := s.poll(ctx, ref)
	if err != nil {
		return nil, err
	}
	return &pb.IsActiveResponse{Result: answer.Active()}, nil
}

// poll is the edge: here a failure is logged, counted and given its status.
func (s *scaler) poll(ctx context.Context, ref *pb.ScaledObjectRef) (answer chain.Answer, err error) {
	request := requestOf(ref)
	question, err := s.chain.Find(ctx, request)
	if err == nil {
		answer, err = s.chain.Ask(ctx, question)
	}
	if ctx.Err() != nil {
		return answer, status.FromContextError(ctx.Err()).Err()
	}
	s.faults.note(request, answer, err)
	if err == nil {
		return answer, nil
	}
	reason := fault.ReasonOf(err)
	s.metrics.refusals.WithLabelValues(string(reason)).Inc()
	return answer, status.Error(codeOf[reason], messageOf(err))
}

func messageOf(err error) string { return fault.Shorten(err.Error(), maxMessageBytes) }

var codeOf = map[fault.Reason]codes.Code{
	fault.Trigger:        codes.InvalidArgument,
	fault.Limit:          codes.InvalidArgument,
	fault.NotStored:      codes.NotFound,
	fault.Missing:        codes.NotFound,
	fault.Authentication: codes.FailedPrecondition,
	fault.Permission:     codes.FailedPrecondition,
	fault.Vault:          codes.FailedPrecondition,
	fault.Token:          codes.Unauthenticated,
	fault.SignIn:         codes.Unauthenticated,
	fault.Grant:          codes.PermissionDenied,
	fault.Host:           codes.PermissionDenied,
	fault.Access:         codes.PermissionDenied,
	fault.Throttled:      codes.ResourceExhausted,
	fault.Budget:         codes.ResourceExhausted,
	fault.Unavailable:    codes.Unavailable,
}

func requestOf(ref *pb.ScaledObjectRef) keda.Request {
	return keda.Request{Namespace: ref.GetNamespace(), Name: ref.GetName(), Metadata: ref.GetScalerMetadata()}
}

// StreamIsActive pushes each change from idle to active, and nothing else: KEDA
// ignores a false, and writes the object's status for every true. A fault only
// silences the stream, since KEDA delays its next connection unless one ends with OK.
func (s *scaler) StreamIsActive(ref *pb.ScaledObjectRef, stream grpc.ServerStreamingServer[pb.IsActiveResponse]) error {
	s.metrics.streams.Inc()
	defer s.metrics.streams.Dec()
	ctx, request := stream.Context(), requestOf(ref)
	for wasActive := false; ; {
		active, wait := s.look(ctx, request, wasActive)
		if active && !wasActive {
			if err := stream.Send(&pb.IsActiveResponse{Result: true}); err != nil {
				return err
			}
		}
		wasActive = active
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		case <-s.stopping:
			return nil
		}
	}
}

// look goes through the whole chain each time, so a withdrawn grant stops an open stream too.
func (s *scaler) look(ctx context.Context, request keda.Request, wasActive bool) (active bool, wait time.Duration) {
	refresh := s.chain.Refresh
	question, err := s.chain.Find(ctx, request)
	if err != nil || !question.Match.Object.TakesPushes() {
		return wasActive, refresh
	}
	if wasActive {
		question.MaxAge = s.chain.MaxStale // KEDA's own polls will show when it is idle again
	}
	answer, err := s.chain.Ask(ctx, question)
	switch {
	case err != nil:
		return wasActive, refresh
	case answer.Active(), answer.Fault != nil:
		return answer.Active(), refresh
	default:
		// Streams that share a reading wake together when it is due, and share the next call.
		return false, max(time.Until(answer.At.Add(refresh)), refresh/10)
	}
}
