package servicebus

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/azscaler/azscaler/pkg/fault"
)

// maxReplyBytes is ample: a page of 100 queues is about 200 KiB.
const maxReplyBytes = 8 << 20

// pending travels in a request's context, from exchange to takeReply and back.
type pending struct {
	op    operation
	skip  int
	reply document
}

type pendingKey struct{}

// errTaken stops the SDK from decoding a reply that has been read.
var errTaken = errors.New("the reply was taken")

// exchange runs an SDK call, and returns the reply that takeReply read for it.
func exchange(ctx context.Context, op operation, skip int, sdkCall func(context.Context) error) (document, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	p := &pending{op: op, skip: skip}
	switch err := sdkCall(context.WithValue(ctx, pendingKey{}, p)); {
	case errors.Is(err, errTaken):
		return p.reply, nil
	case ctx.Err() != nil:
		return document{}, errTimeout
	default:
		return document{}, err
	}
}

type takeReply struct{}

func (takeReply) Do(request *policy.Request) (*http.Response, error) {
	p := request.Raw().Context().Value(pendingKey{}).(*pending)
	// The SDK's pager can only start at the first page.
	if p.op == listEntities {
		query := request.Raw().URL.Query()
		query.Del("?")
		query.Set("$skip", strconv.Itoa(p.skip))
		request.Raw().URL.RawQuery = query.Encode()
	}
	runtime.SkipBodyDownload(request)
	response, err := request.Next()
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if p.reply, err = readReply(p.op, response); err != nil {
		return nil, err
	}
	return nil, errTaken
}

// throttlingCode matches Azure's error code, but not those digits in a name or a tracking ID.
var throttlingCode = regexp.MustCompile(`(?i)code\W*50009\b`)

func readReply(op operation, response *http.Response) (document, error) {
	var reply document
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if err == nil {
		reply, err = decodeAtom(body)
	}
	_, tooLong := errors.AsType[*http.MaxBytesError](err)

	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests, status >= 500 && throttlingCode.MatchString(reply.detail):
		return document{}, throttling{retryAfter(response.Header)}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return document{}, refused(op, status, reply.detail)
	case status == http.StatusNotFound && reply.root == "Error":
		return document{}, errMissing
	case status >= 300 && status < 400:
		return document{}, fault.Unavailable.Errorf("the answer was a redirect (HTTP %d), which azscaler never follows; is a proxy answering instead?", status)
	case status >= 400 && status < 500 && reply.detail == "":
		return document{}, fault.Unavailable.Errorf("the answer was HTTP %d, but not in Service Bus's words; is a proxy or firewall answering instead?", status)
	case status >= 400 && status < 500:
		return document{}, fault.Unavailable.Errorf("Azure answered HTTP %d (%s); azscaler backs off and keeps trying", status, showable(reply.detail))
	case status != http.StatusOK:
		return document{}, fault.Unavailable.Errorf("Azure answered HTTP %d; azscaler backs off and keeps trying", status)
	case tooLong:
		return document{}, fault.Unavailable.Errorf("the answer is longer than the limit of 8 MiB; is a proxy answering instead?")
	case errors.Is(err, errNotAtom):
		return document{}, errNotAzure
	case err != nil:
		return document{}, fault.Unavailable.Errorf("%s", fault.Network(err))
	case reply.root == "feed" && reply.title == "Publicly Listed Services":
		return document{}, errMissing // this is Azure's way of saying so
	}
	return reply, nil
}

// retryAfter defaults to the 2 seconds that Azure's throttling message asks for.
func retryAfter(header http.Header) time.Duration {
	wait := 2 * time.Second
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = time.Until(date)
	}
	return min(wait, time.Minute)
}
