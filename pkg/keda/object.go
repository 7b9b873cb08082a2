// Package keda reads the few fields of KEDA's objects that azscaler needs, and
// finds the stored trigger behind a request.
package keda

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The kinds of KEDA's objects.
const (
	ScaledObject                 = "ScaledObject"
	ScaledJob                    = "ScaledJob"
	TriggerAuthentication        = "TriggerAuthentication"
	ClusterTriggerAuthentication = "ClusterTriggerAuthentication"
)

// Object is a ScaledObject or a ScaledJob.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ObjectSpec   `json:"spec"`
	Status            ObjectStatus `json:"status"`
}

// ObjectSpec joins the specs of both kinds.
type ObjectSpec struct {
	Triggers []Trigger `json:"triggers"`

	// A ScaledObject has these.
	ScaleTargetRef struct {
		APIVersion             string `json:"apiVersion"`
		Kind                   string `json:"kind"`
		Name                   string `json:"name"`
		EnvSourceContainerName string `json:"envSourceContainerName"`
	} `json:"scaleTargetRef"`
	Advanced struct {
		ScalingModifiers struct {
			Formula string `json:"formula"`
		} `json:"scalingModifiers"`
	} `json:"advanced"`

	// A ScaledJob has these.
	JobTargetRef           *Workload `json:"jobTargetRef"`
	EnvSourceContainerName string    `json:"envSourceContainerName"`
}

// ObjectStatus holds what KEDA found out about the scale target.
type ObjectStatus struct {
	ScaleTargetGVKR struct {
		Kind     string `json:"kind"`
		Resource string `json:"resource"`
	} `json:"scaleTargetGVKR"`
}

// Trigger is one trigger as it is stored: a *FromEnv key holds a variable's name.
type Trigger struct {
	Type              string            `json:"type"`
	Name              string            `json:"name"`
	Metadata          map[string]string `json:"metadata"`
	AuthenticationRef AuthenticationRef `json:"authenticationRef"`
}

// AuthenticationRef names an authentication. It is empty when there is none.
type AuthenticationRef struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// External reports whether KEDA hands the trigger to an external scaler.
func (t Trigger) External() bool { return t.Type == "external" || t.Type == "external-push" }

// Authentication returns the authentication that azscaler uses, with its kind
// filled in. One named in the metadata wins over authenticationRef.
func (t Trigger) Authentication() AuthenticationRef {
	if name := strings.TrimSpace(t.Metadata["triggerAuthentication"]); name != "" {
		return AuthenticationRef{Name: name, Kind: TriggerAuthentication}
	}
	if name := strings.TrimSpace(t.Metadata["clusterTriggerAuthentication"]); name != "" {
		return AuthenticationRef{Name: name, Kind: ClusterTriggerAuthentication}
	}
	ref := t.AuthenticationRef
	if ref.Name == "" {
		return AuthenticationRef{}
	}
	if ref.Kind == "" {
		ref.Kind = TriggerAuthentication
	}
	return ref
}

// TakesPushes reports whether a push would be right for the object. KEDA ignores
// one for a ScaledJob, and would let one bypass a scalingModifiers formula.
func (o *Object) TakesPushes() bool {
	return o.Kind == ScaledObject && o.Spec.Advanced.ScalingModifiers.Formula == ""
}

// String names the object for a message.
func (o *Object) String() string { return describe(o.Kind, o.Namespace, o.Name) }

func describe(kind, namespace, name string) string {
	if namespace == "" {
		return kind + " " + name
	}
	return kind + " " + namespace + "/" + name
}
