package keda

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// mirror is an informer that holds decoded objects. It starts when it is first
// needed, so a kind that nobody uses needs no permission.
type mirror struct {
	kind     kind
	informer cache.SharedIndexInformer
	start    func()
	lastErr  atomic.Pointer[error]
}

// scope is the part of a kind that one mirror holds. Empty fields mean all.
type scope struct{ namespace, name string }

func newMirror[T any](ctx context.Context, client dynamic.Interface, log *slog.Logger, k kind, of scope) *mirror {
	resource := client.Resource(k.resource).Namespace(of.namespace)
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		if of.name != "" {
			options.FieldSelector = "metadata.name=" + of.name
		}
		return options
	}
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return resource.List(ctx, narrow(options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return resource.Watch(ctx, narrow(options))
		},
	}, client)

	m := &mirror{kind: k, informer: cache.NewSharedIndexInformer(source, &unstructured.Unstructured{}, 0, nil)}
	m.start = sync.OnceFunc(func() { go m.informer.RunWithContext(ctx) })
	// Both setters fail only on an informer that has started.
	_ = m.informer.SetTransform(func(object any) (any, error) {
		if raw, ok := object.(*unstructured.Unstructured); ok {
			// An error here would stop the whole list. One that stays raw is explained when it is asked for.
			if decoded, err := decode[T](raw); err == nil {
				return decoded, nil
			}
		}
		return object, nil
	})
	_ = m.informer.SetWatchErrorHandler(func(_ *cache.Reflector, cause error) {
		err := k.explainListing(cause)
		if last := m.lastErr.Swap(&err); ctx.Err() == nil && (last == nil || (*last).Error() != err.Error()) {
			log.Warn("watching failed; retrying", "error", err)
		}
	})
	return m
}

// fill starts the mirror and waits for its first list, or for the reason that there is none.
func (m *mirror) fill(ctx context.Context) error {
	if m.informer.HasSynced() {
		return nil
	}
	m.start()
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, apiTimeout, true, func(context.Context) (bool, error) {
		return m.informer.HasSynced() || m.lastErr.Load() != nil, nil
	})
	switch {
	case m.informer.HasSynced():
		return nil
	case err != nil:
		return m.kind.explainListing(err)
	default:
		return *m.lastErr.Load()
	}
}

// mirrored returns an object from a mirror's memory.
func mirrored[T any](ctx context.Context, m *mirror, namespace, name string) (*T, error) {
	if err := m.fill(ctx); err != nil {
		return nil, err
	}
	stored, _, _ := m.informer.GetStore().GetByKey(cache.NewObjectName(namespace, name).String())
	switch object := stored.(type) {
	case *T:
		return object, nil
	case *unstructured.Unstructured:
		return decode[T](object)
	default:
		return nil, m.kind.missing(namespace, name)
	}
}
