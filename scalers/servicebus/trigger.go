// Package servicebus reads a trigger's keys and counts the messages that it
// asks about. Readers of one Service Bus namespace share their calls to Azure.
package servicebus

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/fault"
)

const maxMetadataBytes = 32 << 10

// Trigger is a trigger's metadata, checked and in one spelling.
type Trigger struct {
	Query      Query
	Target     float64 // per replica
	Activation float64

	// ConnectionVariable is the workload's variable that holds a connection string.
	ConnectionVariable string

	namespace      string // a name or a host
	cloud          string
	endpointSuffix string
	names          entityNames
}

// Active reports whether a count should wake the workload.
func (t Trigger) Active(count float64) bool { return count > t.Activation }

// ParseTrigger checks the metadata of a stored trigger, and reports all its
// problems at once. [Trigger.Complete] adds what the authentication says.
func ParseTrigger(metadata map[string]string) (Trigger, error) {
	if size := sizeOf(metadata); size > maxMetadataBytes {
		return Trigger{}, fault.Limit.Errorf("%w", Problems{{Text: "the trigger's metadata is " + strconv.Itoa(size) +
			" bytes, and the limit is 32 KiB; remove what does not belong there"}})
	}
	p := parser{metadata: metadata}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if text := checkKey(key); text != "" {
			p.add(key, "%s", text)
		}
	}
	t := Trigger{
		ConnectionVariable: p.variable("connectionFromEnv"),
		Activation:         p.number("activationMessageCount", 0, 0),
		namespace:          p.namespace(),
		cloud:              p.text("cloud"),
		endpointSuffix:     p.endpointSuffix(),
	}
	t.Query, t.names = p.query()
	t.Target = p.target(t.Query.Measure)
	if p.text("triggerAuthentication") != "" && p.text("clusterTriggerAuthentication") != "" {
		p.add("clusterTriggerAuthentication", "triggerAuthentication and clusterTriggerAuthentication are both set; keep one")
	}
	return t, p.err()
}

func sizeOf(metadata map[string]string) (size int) {
	for key, value := range metadata {
		size += len(key) + len(value)
	}
	return size
}

// Parameters names what the trigger still takes from its authentication: the
// keys that its metadata leaves out.
func (t Trigger) Parameters() []string {
	var keys []string
	if t.namespace == "" {
		keys = append(keys, "namespace")
	}
	return append(keys, t.names.open()...)
}

// Complete fills in the authentication's parameters, and checks that the
// trigger then names one entity. Metadata wins over a parameter.
func (t Trigger) Complete(parameters map[string]string) (Trigger, error) {
	p := parser{metadata: parameters, secret: true}
	if t.namespace == "" {
		t.namespace = p.namespace()
	}
	t.Query, t.names = p.complete(t.Query, t.names)
	return t, p.err()
}

var notInMetricName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Metric returns the name and the target of a trigger's metric. It has an answer
// for any metadata, because KEDA starts no fallback for a metric it does not know.
func Metric(metadata map[string]string) (name string, target float64) {
	p := parser{metadata: metadata}
	entity, kind := p.text("queueName"), "queue"
	if entity == "" {
		entity, kind = p.text("topicName"), "topic"
	}
	if p.boolean("useRegex") {
		entity = kind + "-regex"
	}
	name = "azure-servicebus"
	if entity != "" && len(entity) <= maxQueueName && !looksSecret(entity) {
		name += "-" + notInMetricName.ReplaceAllString(entity, "-")
	}
	return name, p.target(p.measure())
}

// parser reads values as people paste them, and gathers what is wrong.
type parser struct {
	metadata map[string]string
	secret   bool // the values come from an authentication, and are never shown
	Problems
}

// text drops the spaces, line ends and byte-order mark that editors leave around a value.
func (p *parser) text(key string) string { return trim(p.metadata[key]) }

func trim(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "\uFEFF"))
}

func (p *parser) reject(key, want string) {
	switch value := p.text(key); {
	case p.secret:
		p.add("", "the authentication's parameter %s must be %s", key, want)
	case looksSecret(value):
		p.add(key, "%s holds what looks like a connection string or key, but must be %s; %s", key, want, whereConnectionsGo)
	default:
		p.add(key, "%s is %s, but must be %s", key, quote(value), want)
	}
}

// KEDA keeps thousandths in an int64, which bounds a number at both ends.
const (
	smallestTarget = 0.001
	largestNumber  = 1e15
)

func (p *parser) number(key string, fallback, least float64) float64 {
	text := p.text(key)
	if text == "" {
		return fallback
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= least && value <= largestNumber {
		return value
	}
	p.reject(key, "a number from "+strconv.FormatFloat(least, 'f', -1, 64)+" to 1e15")
	return fallback
}

func (p *parser) target(measure Measure) float64 {
	if measure == Sessions {
		return p.number("messageCount", 1, smallestTarget)
	}
	return p.number("messageCount", 5, smallestTarget)
}

func (p *parser) boolean(key string) bool {
	value, err := strconv.ParseBool(strings.ToLower(cmp.Or(p.text(key), "false")))
	if err != nil {
		p.reject(key, "true or false")
	}
	return value
}

// choice reads one of the options, in any letter case. The first is the default.
func (p *parser) choice(key string, options ...string) string {
	text := cmp.Or(p.text(key), options[0])
	if i := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, text) }); i >= 0 {
		return options[i]
	}
	p.reject(key, "one of "+strings.Join(options, ", "))
	return options[0]
}

func (p *parser) variable(key string) string {
	if strings.Contains(p.text(key), "=") {
		p.reject(key, "the name of a variable")
		return ""
	}
	return p.text(key)
}

func (p *parser) namespace() string {
	host, ok := cloud.ParseHost(p.text("namespace"))
	switch {
	case !ok && p.text("namespace") != "":
		p.reject("namespace", "a Service Bus namespace's name or host, such as shop or shop.servicebus.windows.net")
	case strings.Contains(host, ".privatelink.servicebus."):
		p.reject("namespace", "the host without privatelink, which DNS leads to the private endpoint")
	}
	return host
}

func (p *parser) endpointSuffix() string {
	suffix, ok := cloud.ParseSuffix(p.text("endpointSuffix"))
	switch given := p.text("endpointSuffix") != ""; {
	case given && !ok:
		p.reject("endpointSuffix", "a DNS suffix, such as servicebus.windows.net")
	case !given && isPrivate(p.text("cloud")):
		p.add("cloud", "cloud is Private, so endpointSuffix must be set")
	}
	return suffix
}
