package azuresim

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const signaturePrefix = "SharedAccessSignature "

// Rights are what a SAS rule allows. Combine them with |.
type Rights int

// The rights. Manage includes the others, and reading counts needs it.
const (
	Listen Rights = 1 << iota
	Send
	Manage
)

// Rule is one key of a shared access rule. Two with the same name act as the
// rule's primary and secondary keys.
type Rule struct {
	Name   string
	Rights Rights
	Scope  string // WholeNamespace, or the name of a queue or topic
	Key    string // default random

	host string
}

// AddRule adds a rule and returns it complete.
func (n *Namespace) AddRule(rule Rule) Rule {
	if rule.Key == "" {
		key := sha256.Sum256([]byte(rand.Text()))
		rule.Key = base64.StdEncoding.EncodeToString(key[:])
	}
	rule.host, rule.Scope = n.Host, strings.ToLower(rule.Scope)
	n.tenant.azure.locked(func() { n.rules = append(n.rules, rule) })
	return rule
}

// RevokeRule makes the key of a rule that AddRule returned stop working.
func (n *Namespace) RevokeRule(rule Rule) {
	n.tenant.azure.locked(func() { n.rules = slices.DeleteFunc(n.rules, func(r Rule) bool { return r == rule }) })
}

// ConnectionString returns the rule's connection string as the portal shows it.
func (r Rule) ConnectionString() string {
	text := fmt.Sprintf("Endpoint=sb://%s/;SharedAccessKeyName=%s;SharedAccessKey=%s", r.host, r.Name, r.Key)
	if r.Scope != WholeNamespace {
		text += ";EntityPath=" + r.Scope
	}
	return text
}

// SignedConnectionString returns a connection string that holds a signature in place of the key.
func (r Rule) SignedConnectionString(expires time.Time) string {
	resource, expiry := url.QueryEscape("https://"+r.host+"/"+r.Scope), strconv.FormatInt(expires.Unix(), 10)
	return fmt.Sprintf("Endpoint=sb://%s/;SharedAccessSignature=%ssr=%s&sig=%s&se=%s&skn=%s",
		r.host, signaturePrefix, resource, url.QueryEscape(r.sign(resource, expiry)), expiry, r.Name)
}

func (r Rule) sign(escapedResource, expiry string) string {
	mac := hmac.New(sha256.New, []byte(r.Key))
	mac.Write([]byte(escapedResource + "\n" + expiry))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// verifySignature returns the rule that signed for a path, or the detail of a 401.
func (n *Namespace) verifySignature(signature, path string, call *Call) (rule *Rule, refusal string) {
	// The resource is signed as it was escaped, so the fields stay raw.
	fields := map[string]string{}
	for field := range strings.SplitSeq(signature, "&") {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	expiry, err := strconv.ParseInt(fields["se"], 10, 64)
	if err != nil {
		return nil, detailInvalidToken
	}
	name, sent, scopes := unescape(fields["skn"]), unescape(fields["sig"]), scopesOver(path)
	i := slices.IndexFunc(n.rules, func(r Rule) bool {
		return r.Name == name && slices.Contains(scopes, r.Scope) && r.sign(fields["sr"], fields["se"]) == sent
	})
	if i < 0 {
		return nil, detailBadSignature
	}
	call.Rule = name
	switch {
	case time.Now().Unix() >= expiry:
		return nil, detailExpiredToken
	case !covers(unescape(fields["sr"]), call):
		return nil, detailAudience
	default:
		return &n.rules[i], ""
	}
}

// covers reports whether a signed resource is the call's address or one above it.
func covers(resource string, call *Call) bool {
	resource, _, _ = strings.Cut(strings.ToLower(resource), "?")
	if _, rest, hasScheme := strings.Cut(resource, "://"); hasScheme {
		resource = rest
	}
	host, path, _ := strings.Cut(resource, "/")
	above := strings.TrimRight("/"+unescape(path), "/") + "/"
	return hostKey(host) == call.Host && strings.HasPrefix(strings.ToLower(call.Path)+"/", above)
}

// unescape returns "" for a bad escape, which then matches nothing.
func unescape(text string) string {
	plain, _ := url.PathUnescape(text)
	return plain
}
