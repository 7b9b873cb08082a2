package keda

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/azscaler/azscaler/pkg/fault"
)

// Store reads a cluster. What it returns is shared, and must not be changed.
type Store struct {
	client dynamic.Interface
	served []string // empty means every namespace

	mirrors map[mirrorKey]*mirror // nil until Watch
	// rechecks bounds the API requests that a miss in a mirror can cause.
	rechecks *rate.Limiter
	outage   atomic.Pointer[outage] // what the last recheck met, if anything
}

type mirrorKey struct {
	kind string
	scope
}

// NewStore returns a store for the given namespaces, or for all if there are
// none. Until Watch is called, each read is a request to the API server.
func NewStore(client dynamic.Interface, namespaces []string) *Store {
	return &Store{client: client, served: namespaces, rechecks: rate.NewLimiter(5, 20)}
}

// Watch makes the store answer for KEDA's objects and for namespaces from
// memory, which it keeps current until ctx ends. Call it before any read.
func (s *Store) Watch(ctx context.Context, log *slog.Logger) {
	s.mirrors = map[mirrorKey]*mirror{}
	addMirror[Authentication](ctx, s, log, clusterAuthentications, scope{})
	for _, namespace := range s.scopes() {
		addMirror[metav1.PartialObjectMetadata](ctx, s, log, namespaces, scope{name: namespace})
		addMirror[Object](ctx, s, log, scaledObjects, scope{namespace: namespace}).start()
		addMirror[Object](ctx, s, log, scaledJobs, scope{namespace: namespace}).start()
		addMirror[Authentication](ctx, s, log, authentications, scope{namespace: namespace}).start()
	}
}

func addMirror[T any](ctx context.Context, s *Store, log *slog.Logger, k kind, of scope) *mirror {
	m := newMirror[T](ctx, s.client, log, k, of)
	s.mirrors[mirrorKey{k.name, of}] = m
	return m
}

func (s *Store) scopes() []string {
	if len(s.served) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return s.served
}

// Ready returns nil once Watch has loaded the objects that every request needs.
// It waits a few seconds for that.
func (s *Store) Ready(ctx context.Context) error {
	for _, namespace := range s.scopes() {
		for _, k := range []kind{scaledObjects, scaledJobs, authentications} {
			if m := s.mirrorOf(k, namespace, ""); m != nil {
				if err := m.fill(ctx); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Store) mirrorOf(k kind, namespace, name string) *mirror {
	for _, of := range []scope{{}, {namespace: namespace}, {name: name}} {
		if m := s.mirrors[mirrorKey{k.name, of}]; m != nil {
			return m
		}
	}
	return nil
}

func (s *Store) serves(namespace string) error {
	if len(s.served) == 0 || slices.Contains(s.served, namespace) {
		return nil
	}
	return fault.Permission.Errorf("azscaler does not serve namespace %q, only %s; add it to the chart value watchNamespaces",
		namespace, fault.Shorten(strings.Join(s.served, ", "), 200))
}

// lookUp reads from memory if it can.
func lookUp[T any](ctx context.Context, s *Store, k kind, namespace, name string) (*T, error) {
	m := s.mirrorOf(k, namespace, name)
	if m == nil {
		return fetch[T](ctx, s.client, k, namespace, name)
	}
	object, err := mirrored[T](ctx, m, namespace, name)
	if errors.Is(err, ErrNotFound) {
		return recheck(s, k, namespace, name, err, func() (*T, error) { return fetch[T](ctx, s.client, k, namespace, name) })
	}
	return object, err
}

// recheck asks the API server about a miss, since a mirror lags behind it. Past the
// limit the miss stands, unless the server is down: then a mirror proves no absence.
func recheck[T any](s *Store, k kind, namespace, name string, miss error, ask func() (T, error)) (none T, err error) {
	if !isName(name) {
		return none, miss
	}
	if s.rechecks.Allow() {
		found, err := ask()
		met, _ := errors.AsType[*outage](err)
		s.outage.Store(met)
		return found, err
	}
	if last := s.outage.Load(); last != nil {
		return none, k.explain("read", namespace, name, last.cause)
	}
	return none, miss
}

// Authentication returns the authentication that a trigger in the namespace names.
func (s *Store) Authentication(ctx context.Context, namespace string, ref AuthenticationRef) (*Authentication, error) {
	switch ref.Kind {
	case TriggerAuthentication:
		return lookUp[Authentication](ctx, s, authentications, namespace, ref.Name)
	case ClusterTriggerAuthentication:
		return lookUp[Authentication](ctx, s, clusterAuthentications, "", ref.Name)
	default:
		return nil, fault.Authentication.Errorf("authenticationRef has kind %q; use %s or %s", ref.Kind, TriggerAuthentication, ClusterTriggerAuthentication)
	}
}

// NamespaceLabels returns a namespace's labels.
func (s *Store) NamespaceLabels(ctx context.Context, namespace string) (map[string]string, error) {
	object, err := lookUp[metav1.PartialObjectMetadata](ctx, s, namespaces, "", namespace)
	if err != nil {
		return nil, err
	}
	return object.Labels, nil
}

// Objects lists the ScaledObjects and ScaledJobs of a namespace, or of all that
// are served if it is empty. It always asks the API server.
func (s *Store) Objects(ctx context.Context, namespace string) ([]*Object, error) {
	scopes := s.scopes()
	if namespace != "" {
		if err := s.serves(namespace); err != nil {
			return nil, err
		}
		scopes = []string{namespace}
	}
	var objects []*Object
	for _, namespace := range scopes {
		for _, k := range []kind{scaledObjects, scaledJobs} {
			list, err := s.client.Resource(k.resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
			if err != nil {
				return nil, k.explainListing(err)
			}
			for i := range list.Items {
				object, err := decode[Object](&list.Items[i])
				if err != nil {
					return nil, err
				}
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}
