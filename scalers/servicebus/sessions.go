package servicebus

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"
	"github.com/coder/websocket"

	"github.com/azscaler/azscaler/pkg/fault"
)

// sessionClient lists sessions over one AMQP connection. That runs inside a
// WebSocket, so port 443 and the proxy serve it like every other call.
type sessionClient struct {
	*client
	life context.Context

	mu      sync.Mutex
	current *amqpConnection
}

type amqpConnection struct {
	*azservicebus.Client
	opened time.Time
	drop   context.CancelFunc
}

// count lists sessions until there are enough. It locks and receives nothing.
// The first page has had its turn; each further one waits for nextTurn.
func (c *sessionClient) count(ctx context.Context, id entityID, enough int64, nextTurn func() error) (int64, error) {
	started := time.Now()
	for mayRetry := true; ; mayRetry = false {
		connection, err := c.connect()
		if err != nil {
			return 0, err
		}
		count, err := c.countOver(ctx, connection, id, enough, nextTurn)
		lost, broken := errors.AsType[connectionLost](err)
		if broken || fault.ReasonOf(err) == fault.Access {
			c.disconnect(connection)
		}
		if !broken {
			return count, err
		}
		// Azure closes an idle connection, and that shows only when it is next used.
		if !mayRetry || !connection.opened.Before(started) || nextTurn() != nil {
			return 0, lost.error
		}
	}
}

func (c *sessionClient) countOver(ctx context.Context, connection *amqpConnection, id entityID, enough int64, nextTurn func() error) (count int64, err error) {
	pager := connection.NewListSessionsForQueuePager(id.name, nil)
	if id.topic != "" {
		pager = connection.NewListSessionsForSubscriptionPager(id.topic, id.name, nil)
	}
	for {
		pageCtx, cancel := context.WithTimeout(ctx, callTimeout)
		page, err := pager.NextPage(pageCtx)
		cancel()
		err = explainAMQP(err)
		c.metrics.countCall(listSessions, err)
		if count += int64(len(page.Sessions)); err != nil || count >= enough || !pager.More() {
			return count, err
		}
		if err := nextTurn(); err != nil {
			return 0, err
		}
	}
}

// connect contacts nothing: the SDK dials when it first needs to.
func (c *sessionClient) connect() (*amqpConnection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		return c.current, nil
	}
	life, drop := context.WithCancel(c.life)
	options := &azservicebus.ClientOptions{
		RetryOptions: azservicebus.RetryOptions{MaxRetries: -1},
		NewWebSocketConn: func(ctx context.Context, args azservicebus.NewWebSocketConnArgs) (net.Conn, error) {
			return c.dial(ctx, life, args.Host)
		},
	}
	var (
		sdk *azservicebus.Client
		err error
	)
	if identity := c.credential.Identity; identity != nil {
		sdk, err = azservicebus.NewClient(c.credential.Host, markedIdentity{identity}, options)
	} else {
		sdk, err = azservicebus.NewClientFromConnectionString(c.credential.connection, options)
	}
	if err != nil {
		drop()
		return nil, errMalformedKey
	}
	context.AfterFunc(life, func() { _ = sdk.Close(life) }) // the socket is being closed under it anyway
	c.current = &amqpConnection{sdk, time.Now(), drop}
	return c.current, nil
}

func (c *sessionClient) dial(ctx, life context.Context, url string) (net.Conn, error) {
	//nolint:bodyclose // The socket owns the body.
	socket, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: c.http, Subprotocols: []string{"amqp"}})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(life, func() { _ = socket.CloseNow() })
	return websocket.NetConn(life, socket, websocket.MessageBinary), nil
}

func (c *sessionClient) disconnect(connection *amqpConnection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if connection.drop(); c.current == connection {
		c.current = nil
	}
}

// connectionLost is a failure after which the connection is of no more use.
type connectionLost struct{ error }

func (l connectionLost) Unwrap() error { return l.error }

// rpcError is the SDK's error for a reply with a failing status.
type rpcError interface {
	error
	RPCCode() int
}

func explainAMQP(err error) error {
	if _, signIn := errors.AsType[signInFailure](err); err == nil || signIn {
		return err
	}
	var (
		code   azservicebus.Code
		status int
	)
	if coded, ok := errors.AsType[*azservicebus.Error](err); ok {
		code = coded.Code
	}
	if reply, ok := errors.AsType[rpcError](err); ok {
		status = reply.RPCCode()
	}
	condition, hasCondition := errors.AsType[*amqp.Error](err)
	_, description, _ := strings.Cut(err.Error(), "description: ")

	switch {
	case code == azservicebus.CodeUnauthorizedAccess, status == http.StatusForbidden:
		return refused(listSessions, http.StatusUnauthorized, description)
	case status == http.StatusTooManyRequests, throttlingCode.MatchString(description), hasCondition && condition.Condition == "com.microsoft:server-busy":
		return throttling{retryAfter(nil)}
	case code == azservicebus.CodeNotFound:
		// The next get settles whether it is gone.
		return fault.Unavailable.Errorf("it was not found when its sessions were listed; azscaler keeps trying")
	case status != 0:
		return fault.Unavailable.Errorf("Azure answered the listing of its sessions with status %d; azscaler backs off and keeps trying", status)
	case errors.Is(err, context.DeadlineExceeded):
		return connectionLost{errTimeout}
	default:
		return connectionLost{fault.Unavailable.Errorf("the AMQP connection that lists sessions failed: %s", fault.Network(err))}
	}
}
