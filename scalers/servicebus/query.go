package servicebus

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Measure is what to count.
type Measure string

// The measures.
const (
	Active     Measure = "active"
	DeadLetter Measure = "deadLetter"
	Scheduled  Measure = "scheduled"
	Sessions   Measure = "sessions"
)

// Query says which entities to count, and how.
type Query struct {
	Topic   string // in lower case; empty for queues
	Name    string // of the queue or subscription, in lower case; or the pattern
	Regex   bool
	Measure Measure

	operation     string // sum, max or avg
	zeroIfMissing bool
}

// String names the entities for a message.
func (q Query) String() string {
	kind, within := "queue", ""
	if q.Topic != "" {
		kind, within = "subscription", fmt.Sprintf(" of topic %q", q.Topic)
	}
	if q.Regex {
		return kind + "s matching " + quote(q.Name) + within
	}
	return fmt.Sprintf("%s %q%s", kind, q.Name, within)
}

// pattern compiles a regex query. It matches whole names in any letter case, since Azure lower-cases them.
func (q Query) pattern() (*regexp.Regexp, error) {
	// The pattern is parsed alone first, so that a stray ")" cannot escape the anchors.
	tree, err := syntax.Parse(q.Name, syntax.Perl|syntax.FoldCase)
	if err != nil {
		return nil, err
	}
	return regexp.Compile(`^(?:` + tree.String() + `)$`)
}

// Azure's rules for names. The SDK puts them into URLs unescaped.
const (
	maxQueueName        = 260
	maxSubscriptionName = 50
)

var (
	queueName        = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._/-]*[A-Za-z0-9])?$`)
	subscriptionName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`)
	// otherPath matches a name that a server would read as the path of something else.
	otherPath = regexp.MustCompile(`(?i)//|/\.\.?/|/subscriptions(/|$)`)
)

const (
	maxPatternBytes = 4096
	maxPatternSteps = 10_000
)

const deadLetterSuffix = "/$deadletterqueue"

// entityNames are the three keys that name an entity, each checked.
type entityNames struct{ queue, topic, subscription string }

// open returns the keys that may still come from an authentication.
func (n entityNames) open() []string {
	switch {
	case n.queue != "", n.topic != "" && n.subscription != "":
		return nil
	case n.topic != "":
		return []string{"subscriptionName"}
	case n.subscription != "":
		return []string{"topicName"}
	default:
		return []string{"queueName", "topicName", "subscriptionName"}
	}
}

func (p *parser) measure() Measure {
	return Measure(p.choice("measure", string(Active), string(DeadLetter), string(Scheduled), string(Sessions)))
}

func (p *parser) query() (Query, entityNames) {
	q := Query{
		Regex:         p.boolean("useRegex"),
		operation:     p.choice("operation", "sum", "max", "avg"),
		zeroIfMissing: p.choice("onMissing", "error", "zero") == "zero",
	}
	// Complete sets the default, once it knows that no name asks for dead letters.
	if p.text("measure") != "" {
		q.Measure = p.measure()
	}
	var names entityNames
	p.readNames(&q, &names, names.open())
	return q, names
}

func (p *parser) complete(q Query, names entityNames) (Query, entityNames) {
	p.readNames(&q, &names, names.open())
	q.Topic, q.Name, q.Measure = names.topic, cmp.Or(names.queue, names.subscription), cmp.Or(q.Measure, Active)
	switch missing := names.open(); {
	case len(p.Problems) > 0, len(missing) == 0:
	case len(missing) == 1:
		p.add("", "%s is missing; a subscription needs both topicName and subscriptionName", missing[0])
	default:
		p.add("", "the trigger names no entity; set queueName, or topicName and subscriptionName")
	}
	return q, names
}

func (p *parser) readNames(q *Query, names *entityNames, keys []string) {
	for _, key := range keys {
		switch {
		case p.text(key) == "":
		case key == "queueName":
			names.queue = p.entity(q, key, queueName, maxQueueName)
		case key == "topicName":
			names.topic = p.name(key, p.text(key), queueName, maxQueueName)
		default:
			names.subscription = p.entity(q, key, subscriptionName, maxSubscriptionName)
		}
	}
	if names.queue != "" && names.topic+names.subscription != "" {
		p.add("queueName", "queueName is set beside topicName or subscriptionName; keep one of the two forms")
	}
	if q.Measure == Scheduled && names.topic+names.subscription != "" {
		p.add("measure", "Azure keeps no scheduled count for a subscription, since scheduled messages wait in the topic; use another measure")
	}
}

// entity reads the name or pattern of a queue or subscription, which may end in /$DeadLetterQueue.
func (p *parser) entity(q *Query, key string, rule *regexp.Regexp, longest int) string {
	text := p.text(key)
	if name, ok := cutDeadLetters(text, q.Regex); ok {
		if q.Measure != "" && q.Measure != DeadLetter {
			p.add("measure", "%s names the dead-letter queue, but measure is %s; remove one of the two", key, q.Measure)
		}
		text, q.Measure = name, DeadLetter
	}
	if !q.Regex {
		return p.name(key, text, rule, longest)
	}
	if err := checkPattern(text); err != nil {
		want := "a regular expression (" + err.Error() + ")"
		if strings.HasPrefix(text, "*") {
			want += "; any run of characters is written .*"
		}
		p.reject(key, want)
	}
	return text
}

// cutDeadLetters also takes the suffix as a pattern's author would escape it. Left on, it could match no name.
func cutDeadLetters(text string, isPattern bool) (name string, found bool) {
	suffixes := []string{deadLetterSuffix}
	if isPattern {
		suffixes = []string{`\/\$deadletterqueue`, `/\$deadletterqueue`, deadLetterSuffix}
	}
	for _, suffix := range suffixes {
		if cut := len(text) - len(suffix); cut > 0 && strings.EqualFold(text[cut:], suffix) {
			return text[:cut], true
		}
	}
	return text, false
}

func (p *parser) name(key, text string, rule *regexp.Regexp, longest int) string {
	switch {
	case len(text) > longest || !rule.MatchString(text):
		want := fmt.Sprintf("up to %d letters, digits and . - _", longest)
		if rule == queueName {
			want += " /"
		}
		want += ", starting and ending with a letter or digit"
		if key != "topicName" && strings.ContainsAny(text, `*+[(|^\`) {
			want += ` (for a pattern, set useRegex: "true")`
		}
		p.reject(key, want)
	case otherPath.MatchString(text):
		p.reject(key, "a name, not a path (for a subscription, set topicName and subscriptionName)")
	}
	return strings.ToLower(text)
}

// checkPattern's errors never quote the pattern, which may come from a Secret.
func checkPattern(pattern string) error {
	if len(pattern) > maxPatternBytes {
		return fmt.Errorf("at most %d bytes", maxPatternBytes)
	}
	if looksSecret(pattern) {
		return errors.New("not a secret")
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return errors.New(invalid.Code.String())
	}
	if err != nil || steps(tree) > maxPatternSteps {
		return fmt.Errorf("at most %d steps once its repeats are written out", maxPatternSteps)
	}
	return nil
}

// steps estimates the size of a compiled pattern without paying for compiling it.
func steps(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		size += steps(part)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size
}
