package azuresim

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
)

// Transport reaches Azure in process. Like a real transport, it keeps a
// connection to each host until it is told to close it, which [Failover] and
// [Counts] observe.
type Transport struct {
	azure *Azure

	mu          sync.Mutex
	connections map[string]int
}

// Transport returns a new in-process http.RoundTripper.
func (a *Azure) Transport() *Transport {
	return &Transport{azure: a, connections: map[string]int{}}
}

// Client returns a client on a new in-process transport. It fits the Transport
// field of the SDKs' options.
func (a *Azure) Client() *http.Client {
	return &http.Client{Transport: a.Transport()}
}

// RoundTrip answers a request. An unknown host gives a *net.DNSError.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	host := hostKey(r.URL.Host)
	target := t.route(r)
	if target == nil {
		return nil, t.azure.turnAway(r, host)
	}

	received := r.WithContext(r.Context()) // a copy, since parsing the form changes it
	result, err := t.azure.answer(target, received, host, t.connectionTo(host))
	if err != nil || r.Close || result.upgrade != nil {
		t.disconnect(host)
	}
	switch {
	case err != nil:
		return nil, err
	case result.upgrade != nil:
		return upgradeInProcess(result.upgrade, r), nil
	}

	response := newResponse(r, result.status, result.header, io.NopCloser(bytes.NewReader(result.body)))
	if result.endless {
		response.Body = io.NopCloser(io.MultiReader(response.Body, filler{r.Context()}))
	} else {
		response.ContentLength = int64(len(result.body))
	}
	return response, nil
}

// CloseIdleConnections makes the next request to each host use a new connection.
func (t *Transport) CloseIdleConnections() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.connections)
}

func (t *Transport) route(r *http.Request) service {
	switch {
	case r.URL.Scheme == "https":
		return t.azure.lookUp(r.URL.Host)
	case r.URL.Host == imdsHost && r.URL.Path == imdsPath,
		r.URL.Hostname() == "127.0.0.1" && r.URL.Path == appServicePath:
		return t.azure.node
	default:
		return nil
	}
}

func (t *Transport) connectionTo(host string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.connections[host] == 0 {
		t.connections[host] = t.azure.connect()
	}
	return t.connections[host]
}

func (t *Transport) disconnect(host string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.connections, host)
}

func newResponse(r *http.Request, status int, header http.Header, body io.ReadCloser) *http.Response {
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", status, http.StatusText(status)),
		StatusCode:    status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        header,
		Body:          body,
		ContentLength: -1,
		Request:       r,
	}
}

// upgradeInProcess runs a WebSocket handler at the far end of a pipe. Its
// goroutine ends with the connection.
func upgradeInProcess(handler http.Handler, r *http.Request) *http.Response {
	near, far := net.Pipe()
	w := &pipeWriter{conn: far, header: http.Header{}, status: make(chan int, 1)}
	go func() {
		handler.ServeHTTP(w, r.Clone(context.WithoutCancel(r.Context())))
		w.WriteHeader(http.StatusOK)
		_ = far.Close()
	}()
	status := <-w.status
	return newResponse(r, status, w.header, near)
}

// pipeWriter is an http.ResponseWriter that can be hijacked.
type pipeWriter struct {
	conn   net.Conn
	header http.Header
	status chan int
	once   sync.Once
}

func (w *pipeWriter) Header() http.Header { return w.header }

func (w *pipeWriter) WriteHeader(status int) { w.once.Do(func() { w.status <- status }) }

func (w *pipeWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.conn.Write(p)
}

func (w *pipeWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return w.conn, bufio.NewReadWriter(bufio.NewReader(w.conn), bufio.NewWriter(w.conn)), nil
}
