package server

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/azscaler/azscaler/pkg/keda"
	pb "github.com/azscaler/azscaler/proto"
)

// StreamIsActive pushes each change from idle to active, and nothing else: KEDA
// ignores a false, and writes the object's status for every true. A fault only
// silences the stream, since KEDA delays its next connection unless one ends with OK.
func (s *scaler) StreamIsActive(ref *pb.ScaledObjectRef, stream grpc.ServerStreamingServer[pb.IsActiveResponse]) error {
	s.metrics.streams.Inc()
	defer s.metrics.streams.Dec()
	ctx, end := context.WithCancel(stream.Context())
	defer end()
	defer context.AfterFunc(s.serving, end)()

	request := requestOf(ref)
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
