package fault

import (
	"context"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxBytes is the longest text that reaches an Event whole, beside the words that KEDA adds.
const MaxBytes = 840

// Network says why a request got no answer. It leaves out URLs and replies, which can
// hold secrets, and ports, which would make one fault read differently each time.
func Network(err error) string {
	if strings.Contains(err.Error(), "proxyconnect") {
		return "the proxy in HTTPS_PROXY failed: " + networkCause(err)
	}
	return networkCause(err)
}

func networkCause(err error) string {
	// Some SDKs flatten the errors they wrap, so the text is checked as well as the type.
	text := quoted.ReplaceAllString(err.Error(), "")
	timeout, isNet := errors.AsType[net.Error](err)
	switch {
	case isNet && timeout.Timeout(), strings.Contains(text, context.DeadlineExceeded.Error()):
		return "no answer in time"
	case strings.Contains(text, "x509:"):
		return "its TLS certificate is not trusted; behind a proxy, put the proxy's CA in SSL_CERT_FILE"
	case strings.Contains(text, "no such host"):
		return "the name does not resolve; check its spelling"
	case strings.HasSuffix(text, io.EOF.Error()), strings.Contains(text, "connection reset"), strings.Contains(text, "broken pipe"):
		return "the connection was dropped"
	case strings.Contains(text, "malformed"): // net/http goes on to repeat the line
		return "the answer was not valid HTTP"
	default:
		return Detail(text[strings.LastIndex(text, ": ")+1:])
	}
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// perCall matches the start of what Azure appends to tell one call from another.
var perCall = regexp.MustCompile(`(?is)\s*\b(tracking ?id|trace id|correlation id|timestamp|reference)\s*:.*`)

// Detail turns another system's message into one short line that is the same
// each time the fault repeats.
func Detail(message string) string {
	words := strings.FieldsFunc(perCall.ReplaceAllString(message, ""), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	return Shorten(strings.TrimRight(strings.Join(words, " "), ".,"), 200)
}

// Shorten cuts the middle out of a text longer than limit bytes. A message
// starts with its cause and ends with its fix, so both ends are kept.
func Shorten(text string, limit int) string {
	const gap = "…"
	text = strings.ToValidUTF8(text, "?")
	if len(text) <= limit {
		return text
	}
	if limit < len(gap) {
		return ""
	}
	keep := (limit - len(gap)) / 2
	head, tail := keep, len(text)-keep
	for !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + gap + text[tail:]
}
