package authproviders

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
)

// Variable returns a variable of one of the workload's containers, as the kubelet
// would set it. An empty container name means the first.
func (s *Resolution) Variable(ctx context.Context, container, name string) (string, error) {
	pod, err := s.pod(ctx)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(pod.Containers, func(c keda.Container) bool { return container == "" || c.Name == container })
	if i < 0 {
		return "", fault.Authentication.Errorf("the workload of %s has no container %q; correct the name", s.Match.Object, container)
	}
	env := &containerEnv{resolution: s, Container: pod.Containers[i]}
	value, _, err := env.lookUp(ctx, name, len(env.Env))
	if err == nil && strings.TrimSpace(value) == "" {
		err = fault.Authentication.Errorf("variable %q is empty or not set in container %q of the workload of %s; set it, or correct the name",
			name, env.Name, s.Match.Object)
	}
	return value, err
}

// containerEnv reads only the Secrets and ConfigMaps that one variable depends on.
type containerEnv struct {
	keda.Container
	resolution *Resolution
	references int
}

// lookUp sees the first n entries of env, which win over envFrom. The last definition counts.
func (e *containerEnv) lookUp(ctx context.Context, name string, n int) (value string, found bool, err error) {
	for i, variable := range slices.Backward(e.Env[:n]) {
		if variable.Name != name {
			continue
		}
		if variable.ValueFrom == nil {
			value, err = e.expand(ctx, variable.Value, i)
			return value, true, err
		}
		source, ref := e.sourceOf(variable.ValueFrom.SecretKeyRef, variable.ValueFrom.ConfigMapKeyRef)
		if ref == nil {
			return "", false, fault.Authentication.Errorf("variable %q gets its value only in a running pod; give it a value, a secretKeyRef or a configMapKeyRef", name)
		}
		if value, found, err = e.read(ctx, source, ref.Key, ref.Optional); found || err != nil {
			return value, found, err
		}
		if !ref.Optional {
			return "", false, missingKey(source, ref.Key)
		}
	}
	for _, from := range slices.Backward(e.EnvFrom) {
		source, ref := e.sourceOf(from.SecretRef, from.ConfigMapRef)
		if key, ok := strings.CutPrefix(name, from.Prefix); ok && ref != nil {
			if value, found, err = e.read(ctx, source, key, ref.Optional); found || err != nil {
				return value, found, err
			}
		}
	}
	return "", false, nil
}

func (e *containerEnv) sourceOf(secret, configMap *keda.KeyRef) (objectKey, *keda.KeyRef) {
	switch namespace := e.resolution.namespace(); {
	case secret != nil:
		return objectKey{secretKind, namespace, secret.Name}, secret
	case configMap != nil:
		return objectKey{configMapKind, namespace, configMap.Name}, configMap
	default:
		return objectKey{}, nil
	}
}

func (e *containerEnv) read(ctx context.Context, source objectKey, key string, optional bool) (value string, found bool, err error) {
	values, err := e.resolution.object(ctx, source)
	if optional && errors.Is(err, keda.ErrNotFound) {
		err = nil
	}
	value, found = values[key]
	return value, found, err
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) by an earlier variable, and $$ by $. An unknown name stays as it is.
func (e *containerEnv) expand(ctx context.Context, text string, before int) (string, error) {
	// References can nest, so without a bound a few lines could expand to gigabytes.
	const maxReferences = 32
	var failure error
	expanded := reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if e.references++; e.references > maxReferences {
			failure = fault.Limit.Errorf("a variable of container %q needs more than %d $(…) references; store its value in a Secret", e.Name, maxReferences)
		}
		if failure != nil {
			return ""
		}
		value, found, err := e.lookUp(ctx, match[2:len(match)-1], before)
		if failure = err; !found {
			return match
		}
		return value
	})
	return expanded, failure
}
