package servicebus

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/azscaler/azscaler/pkg/fault"
)

// Problem is one thing wrong with a trigger.
type Problem struct {
	Key  string // the metadata key at fault; empty if it is the whole trigger
	Text string
}

// Problems is the error of [ParseTrigger] and [Trigger.Complete]; errors.As finds it.
type Problems []Problem

func (p Problems) Error() string {
	const shown = 3
	var texts []string
	for _, problem := range p[:min(len(p), shown)] {
		texts = append(texts, problem.Text)
	}
	if len(p) > shown {
		texts = append(texts, fmt.Sprintf("%d more (azscaler doctor lists them all)", len(p)-shown))
	}
	return strings.Join(texts, "; and ")
}

func (p *Problems) add(key, format string, args ...any) {
	*p = append(*p, Problem{key, fmt.Sprintf(format, args...)})
}

func (p Problems) err() error {
	if len(p) == 0 {
		return nil
	}
	return fault.Trigger.Errorf("%w", p)
}

// quote shows a user's text in a message, unless it could be a secret pasted in the wrong place.
func quote(text string) string {
	if looksSecret(text) {
		return "(a secret, not shown)"
	}
	return strconv.Quote(fault.Shorten(text, 80))
}

// secretShape matches a part of a connection string, or a key: 32 bytes in base64.
var secretShape = regexp.MustCompile(`(?i)sharedaccess\w*=|endpoint=|sig=|[a-z0-9+/]{43}=`)

func looksSecret(text string) bool {
	// Names are checked on every poll, and most can be cleared without the pattern.
	return strings.Contains(text, "=") && secretShape.MatchString(text)
}
