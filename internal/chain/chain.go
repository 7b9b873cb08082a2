// Package chain takes a request through every step between KEDA and Azure: find
// the trigger, check who may use what, get a credential, read. Serving, doctor
// and the demo all use it, so they cannot disagree.
package chain

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

// Options configures a [Chain]. Only Store and Getenv are required.
type Options struct {
	Store *keda.Store
	// Getenv gives the scaler's own identity and KEDA_CLUSTER_OBJECT_NAMESPACE.
	Getenv func(string) string
	Config *authproviders.Config

	Refresh           time.Duration
	MaxStale          time.Duration
	MaxCallsPerSecond float64

	// NewTransport is the way to all of Azure. The default is the network.
	NewTransport func() http.RoundTripper
	Metrics      prometheus.Registerer
}

// Chain answers requests. It is safe for concurrent use.
type Chain struct {
	Store       *keda.Store
	Resolver    *authproviders.Resolver
	Environment authproviders.Environment
	Refresh     time.Duration
	MaxStale    time.Duration

	reader *servicebus.Reader
}

// New returns a chain that works until ctx ends, or all that is wrong with the environment.
func New(ctx context.Context, options Options) (*Chain, error) {
	config := cmp.Or(options.Config, authproviders.DefaultConfig())
	environment, err := authproviders.ReadEnvironment(options.Getenv, config)
	if err != nil {
		return nil, err
	}
	if options.NewTransport == nil {
		options.NewTransport = networkTransport
	}
	c := &Chain{
		Store:       options.Store,
		Environment: environment,
		Refresh:     cmp.Or(options.Refresh, servicebus.DefaultRefresh),
		MaxStale:    cmp.Or(options.MaxStale, servicebus.DefaultMaxStale),
	}
	c.Resolver = authproviders.NewResolver(ctx, authproviders.Options{
		Store: options.Store, Environment: environment, Config: config, Transport: options.NewTransport(), Metrics: options.Metrics,
		ClusterObjectNamespace: cmp.Or(options.Getenv("KEDA_CLUSTER_OBJECT_NAMESPACE"), "keda"),
	})
	c.reader = servicebus.NewReader(ctx, servicebus.Options{
		Refresh: c.Refresh, MaxStale: c.MaxStale, MaxCallsPerSecond: options.MaxCallsPerSecond,
		NewTransport: options.NewTransport, Metrics: options.Metrics,
	})
	return c, nil
}

// Question asks for the count of one stored trigger.
type Question struct {
	Match keda.Match
	// Connection is what KEDA found for connectionFromEnv. Without it, the workload's variable is read.
	Connection string
	// MaxAge lets a reading older than --refresh do.
	MaxAge time.Duration
	// Trace, if set, is told of each link that holds, up to the read.
	Trace func(authproviders.Step)
}

// Answer is a count, and what it is a count of. After an error, it holds what was found before.
type Answer struct {
	servicebus.Reading
	Trigger  servicebus.Trigger
	Host     string
	Identity string // empty for a connection string
}

// Active reports whether the workload should run.
func (a Answer) Active() bool { return a.Trigger.Active(a.Count) }

// Find returns the question that a request from KEDA stands for.
func (c *Chain) Find(ctx context.Context, request keda.Request) (Question, error) {
	match, err := c.Store.Find(ctx, request)
	return Question{Match: match, Connection: request.Metadata["connectionFromEnv"]}, err
}

// Ask takes a question through every step. No step is ever skipped for a cached reading.
func (c *Chain) Ask(ctx context.Context, question Question) (Answer, error) {
	answer, err := c.walk(ctx, question, false)
	// A rotated secret shows as a refusal. Reading it again here leaves no gap in the metric.
	if reason := fault.ReasonOf(err); question.Trace == nil && (reason == fault.Access || reason == fault.SignIn) {
		return c.walk(ctx, question, true)
	}
	return answer, err
}

func (c *Chain) walk(ctx context.Context, question Question, rejected bool) (answer Answer, err error) {
	match := question.Match
	if answer.Trigger, err = servicebus.ParseTrigger(match.Trigger.Metadata); err != nil {
		return answer, err
	}
	auth, err := c.Resolver.Resolve(ctx, authproviders.Request{Match: match, Rejected: rejected, Trace: question.Trace})
	if err != nil {
		return answer, err
	}
	var credential servicebus.Credential
	if auth.HasIdentity() { // it wins over a connection string, as in KEDA
		credential, err = c.withIdentity(ctx, auth, &answer)
	} else {
		credential, err = c.withConnection(ctx, auth, &answer, question.Connection)
	}
	if err != nil {
		return answer, err
	}
	answer.Reading, err = c.reader.Read(ctx, servicebus.Request{
		Team: match.Object.Namespace, Credential: credential, Query: answer.Trigger.Query,
		NoStale: match.ForJobs(), MaxAge: question.MaxAge,
	})
	return answer, err
}
