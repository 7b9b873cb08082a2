package servicebus

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"

	"github.com/azscaler/azscaler/pkg/fault"
)

// tokenScope is spelt as the SDK spells it, with two slashes.
const tokenScope = "https://servicebus.azure.net//.default"

// callTimeout bounds each request. The wait for a turn does not count.
const callTimeout = 10 * time.Second

var (
	errMissing  = fault.Missing.Errorf("it does not exist")
	errTopic    = fault.Trigger.Errorf("it is a topic; set topicName and subscriptionName instead of queueName")
	errTimeout  = fault.Unavailable.Errorf("no answer in time")
	errNoCounts = fault.Throttled.Errorf("Azure answered without message counts, as it does when it is throttling; azscaler backs off and keeps trying")
	errNotAzure = fault.Unavailable.Errorf("the answer was not Service Bus's; is a proxy or firewall answering instead?")

	// errMalformedKey replaces the SDK's message, which can quote the string.
	errMalformedKey = fault.Authentication.Errorf("the connection string's key or signature is malformed; copy it again")
)

// client makes single calls to one namespace. The SDK builds, signs and sends
// each request. The reply is read here, because the SDK would read any length,
// drop the entity's status, and fail a whole page for one entry.
type client struct {
	credential Credential
	http       *http.Client
	admin      *admin.Client
	sessions   *sessionClient
	metrics    metrics
}

func newClient(life context.Context, credential Credential, transport http.RoundTripper, m metrics) (c *client, err error) {
	c = &client{credential: credential, metrics: m, http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.sessions = &sessionClient{client: c, life: life}
	options := &admin.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport:       transportFunc(c.send),
		Retry:           policy.RetryOptions{MaxRetries: -1}, // a retry must wait for the budget
		PerCallPolicies: []policy.Policy{takeReply{}},
	}}
	if credential.Identity != nil {
		c.admin, err = admin.NewClient(credential.Host, markedIdentity{credential.Identity}, options)
	} else {
		c.admin, err = admin.NewClientFromConnectionString(credential.connection, options)
	}
	if err != nil {
		return nil, errMalformedKey
	}
	context.AfterFunc(life, c.http.CloseIdleConnections)
	return c, nil
}

// signInFailure marks an error that already names its identity and its fix.
type signInFailure struct{ error }

func (f signInFailure) Unwrap() error { return f.error }

// markedIdentity makes a failed sign-in read the same, whether it comes before a call or within one.
type markedIdentity struct{ Identity }

func (m markedIdentity) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := m.Identity.GetToken(ctx, options)
	if err != nil {
		return token, signInFailure{err}
	}
	return token, nil
}

func (c *client) signIn(ctx context.Context) error {
	if c.credential.Identity == nil {
		return nil
	}
	_, err := markedIdentity{c.credential.Identity}.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{tokenScope}})
	return err
}

func (c *client) get(ctx context.Context, id entityID) (_ entityState, err error) {
	defer func() { c.ended(getEntity, err) }()
	reply, err := exchange(ctx, getEntity, 0, func(ctx context.Context) (err error) {
		if id.topic == "" {
			_, err = c.admin.GetQueue(ctx, id.name, nil)
		} else {
			_, err = c.admin.GetSubscription(ctx, id.topic, id.name, nil)
		}
		return err
	})
	switch {
	case err != nil:
		return entityState{}, err
	case reply.root != "entry":
		return entityState{}, errNotAzure
	case reply.entries[0].description == "TopicDescription":
		return entityState{}, errTopic
	case !reply.entries[0].state.counted():
		return entityState{}, errNoCounts
	}
	return reply.entries[0].state, nil
}

func (c *client) list(ctx context.Context, topic string, skip int) (_ []entry, err error) {
	defer func() { c.ended(listEntities, err) }()
	reply, err := exchange(ctx, listEntities, skip, func(ctx context.Context) (err error) {
		if topic == "" {
			_, err = c.admin.NewListQueuesPager(&admin.ListQueuesOptions{MaxPageSize: pageSize}).NextPage(ctx)
		} else {
			_, err = c.admin.NewListSubscriptionsPager(topic, &admin.ListSubscriptionsOptions{MaxPageSize: pageSize}).NextPage(ctx)
		}
		return err
	})
	switch {
	case topic == "" && errors.Is(err, errMissing):
		return nil, errNotAzure // a namespace always has its list of queues
	case err != nil:
		return nil, err
	case reply.root != "feed", !strings.EqualFold(reply.title, "Queues") && !strings.EqualFold(reply.title, "Subscriptions"):
		return nil, errNotAzure
	case len(reply.entries) > 0 && !slices.ContainsFunc(reply.entries, func(e entry) bool { return e.state.counted() }):
		return nil, errNoCounts
	}
	return reply.entries, nil
}

func (c *client) ended(op operation, err error) {
	c.metrics.countCall(op, err)
	// After a failover, the old server goes on refusing over the connections that it has.
	if reason := fault.ReasonOf(err); reason == fault.Access || reason == fault.Unavailable {
		c.http.CloseIdleConnections()
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) Do(request *http.Request) (*http.Response, error) { return f(request) }

func (c *client) send(request *http.Request) (*http.Response, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fault.Unavailable.Errorf("%s", fault.Network(err))
	}
	return response, nil
}
