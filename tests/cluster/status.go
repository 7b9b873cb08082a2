package cluster

import (
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// WaitCondition waits until KEDA gives a ScaledObject's condition, such as Ready, Active or
// Fallback, the status "True" or "False".
func (c *Cluster) WaitCondition(t T, namespace, scaledObject, condition, want string) {
	t.Helper()
	Eventually(t, func() error {
		var object struct {
			Status struct {
				Conditions []struct{ Type, Status, Message string }
			}
		}
		if err := c.Get("/apis/keda.sh/v1alpha1/namespaces/"+namespace+"/scaledobjects/"+scaledObject, &object); err != nil {
			return err
		}
		for _, got := range object.Status.Conditions {
			if got.Type == condition && got.Status == want {
				return nil
			}
		}
		return fmt.Errorf("%s/%s has the conditions %v, want %s=%s", namespace, scaledObject, object.Status.Conditions, condition, want)
	})
}

// HPAMetrics waits for a ScaledObject's HPA, and returns what it scales on.
func (c *Cluster) HPAMetrics(t T, namespace, scaledObject string) []autoscalingv2.MetricSpec {
	t.Helper()
	var hpa autoscalingv2.HorizontalPodAutoscaler
	Eventually(t, func() error {
		return c.Get("/apis/autoscaling/v2/namespaces/"+namespace+"/horizontalpodautoscalers/keda-hpa-"+scaledObject, &hpa)
	})
	return hpa.Spec.Metrics
}

// WaitNoMetric waits until the HPA gets an error in place of a number for a ScaledObject's first trigger.
func (c *Cluster) WaitNoMetric(t T, namespace, scaledObject string) {
	t.Helper()
	Eventually(t, func() error {
		if _, err := c.MetricNames(namespace, scaledObject); err != nil {
			return err
		}
		if got, err := c.Metric(namespace, scaledObject, 0); err == nil {
			return fmt.Errorf("the HPA of %s/%s is told %v, want an error", namespace, scaledObject, got)
		}
		return nil
	})
}

// HoldsReplicas fails the test unless a Deployment keeps its replicas through several polls and cool-downs.
func (c *Cluster) HoldsReplicas(t T, namespace, deployment string, want int) {
	t.Helper()
	Throughout(t, 6*time.Second, func() error {
		if got := c.Replicas(t, namespace, deployment); got != want {
			return fmt.Errorf("%s/%s went to %d replicas, want it to stay at %d", namespace, deployment, got, want)
		}
		return nil
	})
}
