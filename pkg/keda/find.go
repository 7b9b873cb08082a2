package keda

import (
	"context"
	"errors"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/azscaler/azscaler/pkg/fault"
)

// Request is all that KEDA says about a trigger. A *FromEnv key of its metadata
// holds the variable's value, so the metadata must never be logged.
type Request struct {
	Namespace string
	Name      string
	Metadata  map[string]string
}

// Match is a stored trigger and the object that holds it.
type Match struct {
	Object  *Object
	Trigger Trigger

	// Twin is a ScaledJob with the same name and trigger as the ScaledObject in
	// Object. Either may be the one that asks.
	Twin *Object
}

// ForJobs reports whether the answer may start Jobs.
func (m Match) ForJobs() bool { return m.Object.Kind == ScaledJob || m.Twin != nil }

// Find returns the stored trigger that a request stands for.
func (s *Store) Find(ctx context.Context, request Request) (Match, error) {
	if !isNamespaceName(request.Namespace) {
		return Match{}, fault.NotStored.Errorf("the request names no valid Kubernetes namespace")
	}
	if err := s.serves(request.Namespace); err != nil {
		return Match{}, err
	}
	fromAPI := func(k kind) (*Object, error) { return fetch[Object](ctx, s.client, k, request.Namespace, request.Name) }
	if s.mirrors == nil {
		return request.findWith(fromAPI)
	}
	match, err := request.findWith(func(k kind) (*Object, error) {
		return mirrored[Object](ctx, s.mirrorOf(k, request.Namespace, ""), request.Namespace, request.Name)
	})
	// KEDA can see a new or edited object before the mirror does.
	if fault.ReasonOf(err) == fault.NotStored {
		return recheck(s, scaledObjects, request.Namespace, request.Name, err, func() (Match, error) { return request.findWith(fromAPI) })
	}
	return match, err
}

// An empty namespace would mean all of them to the API server.
func isNamespaceName(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func (r Request) findWith(read func(kind) (*Object, error)) (Match, error) {
	var objects []*Object
	for _, k := range []kind{scaledObjects, scaledJobs} {
		object, err := read(k)
		if err == nil {
			objects = append(objects, object)
		} else if !errors.Is(err, ErrNotFound) {
			return Match{}, err
		}
	}
	return r.findIn(objects)
}

// findIn searches the objects that have the request's name. The request does
// not say their kind, so there may be two.
func (r Request) findIn(objects []*Object) (Match, error) {
	var found Match
	for _, object := range objects {
		for _, trigger := range object.Spec.Triggers {
			if !trigger.External() || !r.matches(trigger.Metadata) {
				continue
			}
			switch {
			case found.Object == nil:
				found = Match{Object: object, Trigger: trigger}
			case found.Trigger.Authentication() != trigger.Authentication():
				return Match{}, fault.Trigger.Errorf("two triggers of %s/%s have the same metadata but different authentications, and KEDA does not say which is asking; "+
					"name each one's in the metadata key triggerAuthentication", r.Namespace, r.Name)
			case !r.sameUnsent(found.Trigger.Metadata, trigger.Metadata):
				return Match{}, fault.Trigger.Errorf("two triggers of %s/%s differ only in a *FromEnv key for which KEDA sent no value, so either may be asking; "+
					"set that variable in the workload", r.Namespace, r.Name)
			case found.Object != object:
				found.Twin = object
			}
		}
	}
	if found.Object == nil {
		return Match{}, fault.NotStored.Errorf("no ScaledObject or ScaledJob %s/%s has an external trigger with this metadata; "+
			"azscaler answers only for stored triggers", r.Namespace, fault.Shorten(r.Name, 253))
	}
	return found, nil
}

// matches allows for what KEDA does to a *FromEnv key: it replaces the value, or drops the key.
func (r Request) matches(stored map[string]string) bool {
	shared := 0
	for key, want := range stored {
		got, sent := r.Metadata[key]
		if !strings.HasSuffix(key, "FromEnv") && (!sent || got != want) {
			return false
		}
		if sent {
			shared++
		}
	}
	return shared == len(r.Metadata)
}

// sameUnsent reports whether two matching triggers agree on the keys that KEDA
// dropped. If not, one could be answered from the other's variable.
func (r Request) sameUnsent(a, b map[string]string) bool {
	unsent := func(stored map[string]string) map[string]string {
		rest := maps.Clone(stored)
		for key := range r.Metadata {
			delete(rest, key)
		}
		return rest
	}
	return maps.Equal(unsent(a), unsent(b))
}
