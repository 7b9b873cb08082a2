package fault_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/azscaler/azscaler/pkg/fault"
)

func TestNetwork(t *testing.T) {
	for _, row := range []struct {
		cause error
		want  string
	}{
		{context.DeadlineExceeded, "no answer in time"},
		{fmt.Errorf("flattened: %s", context.DeadlineExceeded.Error()), "no answer in time"},
		{&net.DNSError{Err: "i/o timeout", IsTimeout: true}, "no answer in time"},
		{&net.DNSError{Err: "no such host", Name: "a.example"}, "the name does not resolve; check its spelling"},
		{errors.New("tls: failed to verify certificate: x509: certificate signed by unknown authority"), "its TLS certificate is not trusted; behind a proxy, put the proxy's CA in SSL_CERT_FILE"},
		{errors.New("read tcp 10.0.0.1:51234->10.0.0.2:443: read: connection reset by peer"), "the connection was dropped"},
		{errors.New("unexpected EOF"), "the connection was dropped"},
		{errors.New("dial tcp 10.0.0.2:443: connect: connection refused"), "connection refused"},
		{errors.New("proxyconnect tcp: dial tcp 10.0.0.2:3128: connect: connection refused"), "the proxy in HTTPS_PROXY failed: connection refused"},
		{errors.New("proxyconnect tcp: dial tcp: lookup proxy: no such host"), "the proxy in HTTPS_PROXY failed: the name does not resolve; check its spelling"},
		{errors.New("malformed MIME header line: Bearer hush"), "the answer was not valid HTTP"},
		{errors.New(`bad Content-Length "a\": hush"`), "bad Content-Length"},
	} {
		if got := fault.Network(&url.Error{Op: "Get", URL: "https://a.example/malformed?sig=hush", Err: row.cause}); got != row.want {
			t.Errorf("%q gave %q, want %q", row.cause, got, row.want)
		}
	}
}

func TestDetail(t *testing.T) {
	for message, want := range map[string]string{
		"Not allowed. TrackingId:1f, SystemTracker:a, Timestamp:2000": "Not allowed",
		"Wrong secret.\r\nTrace ID: 1f\r\nCorrelation ID: 2e":         "Wrong secret",
		"Two\n\tlines\x1b here,":                                      "Two lines here",
		"Unknown preference: none":                                    "Unknown preference: none",
	} {
		if got := fault.Detail(message); got != want {
			t.Errorf("%q gave %q, want %q", message, got, want)
		}
	}
}

func TestShortenKeepsBothEndsWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "語", "🙂", "\xff"}), 0, 30).Draw(t, "text"), "")
		limit := rapid.IntRange(0, 60).Draw(t, "limit")
		got, valid := fault.Shorten(text, limit), strings.ToValidUTF8(text, "?")
		head, tail, _ := strings.Cut(got, "…")
		switch {
		case len(got) > limit, !utf8.ValidString(got):
			t.Fatalf("%q is too long, or not UTF-8", got)
		case len(valid) <= limit && got != valid:
			t.Fatalf("%q was changed although it fits", got)
		case !strings.HasPrefix(valid, head), !strings.HasSuffix(valid, tail):
			t.Fatalf("%q is not made of the two ends", got)
		case len(valid) > limit && len(got) < limit-2*utf8.UTFMax:
			t.Fatalf("%q drops more than it must", got)
		}
	})
}
