package authproviders

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

const maxReplyBytes = 1 << 20

// exchange carries the requests of one sign-in or one vault read, and remembers
// how the last one ended. Failures are explained from that, never from the SDK's
// error: it quotes the reply, and a reply can echo a secret.
type exchange struct {
	transport http.RoundTripper

	status int // 0 without a whole reply
	body   []byte
	err    error
}

func (x *exchange) clientOptions() azcore.ClientOptions {
	// The caches retry, with a backoff that all callers share.
	return azcore.ClientOptions{Transport: x, Retry: policy.RetryOptions{MaxRetries: -1}}
}

// Do follows no redirect, and reads no endless reply.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	// Without this header the transport unzips the reply, so the limit holds for its true size.
	request = request.Clone(request.Context())
	request.Header.Del("Accept-Encoding")

	x.status = 0
	var response *http.Response
	if response, x.err = x.transport.RoundTrip(request); x.err != nil {
		return nil, x.err
	}
	if x.body, x.err = readReply(response.Body); x.err != nil {
		return nil, x.err
	}
	x.status, response.Body = response.StatusCode, io.NopCloser(bytes.NewReader(x.body))
	return response, nil
}

func readReply(body io.ReadCloser) ([]byte, error) {
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes+1))
	if len(data) > maxReplyBytes {
		return nil, errors.New("the reply is larger than 1 MiB")
	}
	return data, err
}

// lastReply decodes what it can. A reply of another shape is told by its empty fields.
func lastReply[T any](x *exchange) (reply T) {
	_ = json.Unmarshal(x.body, &reply)
	return reply
}
