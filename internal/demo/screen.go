package demo

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/azscaler/azscaler/scalers/servicebus"
)

// style is the parameter of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

const barWidth = 10

// screen writes the demo's story. It keeps the first error from writing.
type screen struct {
	out        io.Writer
	colour     bool
	labelWidth int
	err        error
	broken     func() // called on that error
}

// span is some text in one style.
type span struct {
	style style
	text  string
}

// line is the only way out, so that no name from a manifest can steer the terminal.
func (s *screen) line(spans ...span) {
	var text strings.Builder
	for _, part := range spans {
		safe := strings.Map(func(r rune) rune {
			if unicode.IsGraphic(r) {
				return r
			}
			return unicode.ReplacementChar
		}, part.text)
		if s.colour && part.style != plain {
			safe = "\x1b[" + string(part.style) + "m" + safe + "\x1b[0m"
		}
		text.WriteString(safe)
	}
	if s.err != nil {
		return
	}
	if _, s.err = fmt.Fprintln(s.out, text.String()); s.err != nil {
		s.broken()
	}
}

func (s *screen) say(in style, format string, args ...any) {
	s.line(span{in, fmt.Sprintf(format, args...)})
}

func (s *screen) heading(title string) {
	s.line()
	s.say(bold, "%s", title)
}

func (s *screen) list(title string, in style, items []string) {
	if len(items) > 0 {
		s.heading(title)
	}
	for _, item := range items {
		s.say(in, "  %s", item)
	}
}

func (s *screen) workloads(workloads []*workload) {
	s.heading("Workloads")
	for _, w := range workloads {
		s.labelWidth = max(s.labelWidth, len(w.label()))
		s.say(plain, "  %s, %d to %s", w.Object, min(w.min, w.max), quantity(float64(w.max), w.unit()))
		for _, t := range w.triggers {
			if t.host != "" {
				s.say(dim, "    %s on %s, %s per %s", describe(t), t.host, quantity(t.parsed.Target, noun(t)), w.unit())
			}
		}
	}
}

func describe(t *trigger) string {
	text := t.parsed.Query.String()
	if t.parsed.Query.Regex {
		var names []string
		for _, e := range t.entities {
			names = append(names, e.name)
		}
		text += " (made up: " + strings.Join(names, ", ") + ")"
	}
	return text
}

func noun(t *trigger) string {
	switch t.parsed.Query.Measure {
	case servicebus.DeadLetter:
		return "dead letter"
	case servicebus.Scheduled:
		return "scheduled message"
	default:
		return "message"
	}
}

func (s *screen) signIns(callers []*caller) {
	if len(callers) > 0 {
		s.heading("Who the simulated Azure let in")
	}
	for _, c := range callers {
		s.say(plain, "  %s", c.who)
		for _, how := range c.how {
			s.say(dim, "    %s", how)
		}
		for _, what := range c.reads {
			s.say(dim, "    read %s", what)
		}
	}
}

func (s *screen) label(w *workload) span {
	return span{plain, fmt.Sprintf("  %-*s  ", s.labelWidth, w.label())}
}

func (s *screen) pushed(w *workload, after, refresh time.Duration) {
	s.line(s.label(w), span{yellow, fmt.Sprintf("pushed to KEDA after %.1f s", after.Seconds())},
		span{dim, fmt.Sprintf(" (azscaler looks every %g s, KEDA every %g s)", refresh.Seconds(), w.pollingInterval.Seconds())})
}

func (s *screen) rows(rows []row) {
	for _, r := range rows {
		if len(r.readings) == 0 {
			continue
		}
		var counts []string
		for _, got := range r.readings {
			counts = append(counts, number(got.count))
		}
		messages := strings.Join(counts, " and ") + " messages"
		if messages == "1 messages" {
			messages = "1 message "
		}
		size := r.workload.size(r.readings)
		filled := min(barWidth, roundUp(barWidth*float64(size)/float64(max(r.workload.max, 1))))
		s.line(s.label(r.workload), span{plain, fmt.Sprintf("%13s  ", messages)},
			span{green, strings.Repeat("█", filled)}, span{dim, strings.Repeat("░", barWidth-filled)},
			span{plain, "  " + quantity(float64(size), r.workload.unit())})
	}
}

func number(x float64) string { return strconv.FormatFloat(math.Round(x*1000)/1000, 'f', -1, 64) }

func quantity(n float64, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return number(n) + " " + unit
}
