package cluster

import (
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/azscaler/azscaler/proto"
)

// Dial connects to the scaler as KEDA would, until t ends.
func (s *Scaler) Dial(t T) *grpc.ClientConn {
	t.Helper()
	conn, err := grpc.NewClient(s.Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Ref returns what KEDA sends for this trigger of an object.
func (trigger Trigger) Ref(namespace, name string) *pb.ScaledObjectRef {
	return &pb.ScaledObjectRef{Namespace: namespace, Name: name, ScalerMetadata: trigger.Metadata}
}

// WaitPolls waits until the scaler has answered this many of KEDA's polls.
func (s *Scaler) WaitPolls(t T, want int) {
	t.Helper()
	Eventually(t, func() error {
		if got := s.Metric(t, "azscaler_grpc_request_duration_seconds_count", `method="IsActive"`, `code="OK"`); int(got) < want {
			return fmt.Errorf("KEDA has polled %v times, want %d", got, want)
		}
		return nil
	})
}

// FailedRequests returns how many of KEDA's requests for a count the scaler has answered with an error.
func (s *Scaler) FailedRequests(t T) (failed float64) {
	t.Helper()
	for _, sample := range s.Samples(t, "azscaler_grpc_request_duration_seconds_count") {
		// KEDA itself cancels a request when it restarts an object's polling.
		if !sample.Has(`code="OK"`) && !sample.Has(`code="Canceled"`) {
			failed += sample.Value
		}
	}
	return failed
}
