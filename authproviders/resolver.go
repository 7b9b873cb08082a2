// Package authproviders turns a TriggerAuthentication into an Azure credential
// and parameters, and decides which namespace may use which identity.
package authproviders

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/keda"
)

// Options configures a [Resolver].
type Options struct {
	Store       *keda.Store
	Environment Environment
	Config      *Config
	// Transport reaches Entra ID, managed identity and Key Vault.
	Transport http.RoundTripper
	// ClusterObjectNamespace holds the Secrets and ConfigMaps of ClusterTriggerAuthentications.
	ClusterObjectNamespace string
	Metrics                prometheus.Registerer // may be nil
}

// Resolver resolves authentications. It caches tokens and secrets, but never a permission.
type Resolver struct {
	store            *keda.Store
	environment      Environment
	config           atomic.Pointer[Config]
	transport        http.RoundTripper
	clusterNamespace string
	tokenRequests    *prometheus.CounterVec

	tokens       *cache[tokenKey, azcore.AccessToken]
	vaultSecrets *cache[vaultKey, string]
	objects      *cache[objectKey, map[string]string]
	pods         *cache[keda.Target, keda.Pod]
}

// NewResolver returns a resolver that works until ctx ends.
func NewResolver(ctx context.Context, options Options) *Resolver {
	const (
		patience = 2 * time.Second
		// A vault read may wait for a sign-in, and that for the API server. The
		// innermost must give up first, so that the error names the one that hangs.
		signInTimeout = 15 * time.Second
		readTimeout   = 20 * time.Second
	)
	r := &Resolver{
		store:            options.Store,
		environment:      options.Environment,
		transport:        options.Transport,
		clusterNamespace: options.ClusterObjectNamespace,

		tokens:       newCache[tokenKey, azcore.AccessToken](ctx, 0, signInTimeout),
		vaultSecrets: newCache[vaultKey, string](ctx, patience, readTimeout),
		objects:      newCache[objectKey, map[string]string](ctx, patience, readTimeout),
		pods:         newCache[keda.Target, keda.Pod](ctx, patience, readTimeout),
	}
	r.SetConfig(options.Config)

	metrics := promauto.With(options.Metrics)
	r.tokenRequests = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "azscaler_token_requests_total", Help: "Sign-ins at Entra ID or a managed-identity endpoint, by result.",
	}, []string{"result"})
	for _, result := range []string{"ok", "refused", "failed"} {
		r.tokenRequests.WithLabelValues(result)
	}
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "azscaler_credentials", Help: "Identities in use, counted once for each audience.",
	}, func() float64 { return float64(r.tokens.size()) })
	return r
}

// SetConfig replaces the config. It holds from the next request on.
func (r *Resolver) SetConfig(config *Config) { r.config.Store(config) }

// Clouds returns the clouds that may be contacted, the scaler's own first.
func (r *Resolver) Clouds() cloud.Set {
	return append(cloud.Set{r.environment.Cloud()}, r.config.Load().KnownClouds()...)
}

// Request asks for the authentication of one stored trigger.
type Request struct {
	Match keda.Match
	// Rejected says that Azure refused what the last resolution gave, so its sources may have changed.
	Rejected bool
	// Trace, if set, is told of each link that holds.
	Trace func(Step)
}

// Resolution is one request's view of its authentication.
type Resolution struct {
	Request
	resolver *Resolver
	auth     *keda.Authentication // empty if the trigger names none
	plan     Plan
}

// Resolve finds and checks the trigger's authentication. The rest is read when it is asked for.
func (r *Resolver) Resolve(ctx context.Context, request Request) (*Resolution, error) {
	resolution := &Resolution{Request: request, resolver: r, auth: &keda.Authentication{}}
	ref := request.Match.Trigger.Authentication()
	if ref.Name == "" {
		return resolution, nil
	}
	var err error
	if resolution.auth, err = r.store.Authentication(ctx, resolution.namespace(), ref); err != nil {
		return nil, err
	}
	if resolution.plan, err = Check(resolution.auth); err != nil {
		return nil, err
	}
	if request.Trace != nil {
		request.Trace(Step{Link: LinkAuthentication, Detail: resolution.auth.String()})
	}
	return resolution, nil
}

func (s *Resolution) namespace() string { return s.Match.Object.Namespace }

// HasIdentity reports whether the authentication names an identity for Service Bus.
func (s *Resolution) HasIdentity() bool { return s.plan.Identity != nil }

// Credential returns the authentication's identity, if the namespace may send its tokens to the host.
func (s *Resolution) Credential(ctx context.Context, host string, in cloud.Cloud) (Credential, error) {
	if !s.HasIdentity() {
		return Credential{}, errors.New("the authentication names no identity")
	}
	who, err := s.identify(ctx, *s.plan.Identity, host, in)
	if err != nil {
		return Credential{}, err
	}
	credential := Credential{s.resolver, who, serviceBusScope(in)}
	return credential, s.traceSignIn(ctx, credential)
}
