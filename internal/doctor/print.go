package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/azscaler/azscaler/internal/doctor/lint"
)

// WriteJSON writes the report for programs.
func (r Report) WriteJSON(w io.Writer) error {
	// An empty list is [], not null, so that jq can loop over it.
	r.Triggers, r.Findings = append([]Walk{}, r.Triggers...), append(lint.Findings{}, r.Findings...)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the report for people.
func (r Report) WriteText(w io.Writer, colour bool) error {
	p := printer{colour: colour}
	if r.Identity != "" {
		p.line("azscaler's own identity: "+r.Identity, "")
		p.line("", "")
	}
	for _, walk := range r.Triggers {
		p.walk(walk)
	}
	for _, finding := range r.Findings {
		p.line(finding.String(), colours[finding.Severity])
	}
	p.line(fmt.Sprintf("Checked %s: %s, %s.", lint.Plural(r.Checked, "azscaler trigger"),
		lint.Plural(r.Count(lint.Error), "error"), lint.Plural(r.Count(lint.Warning), "warning")), "")
	_, err := io.WriteString(w, p.String())
	return err
}

// The terminal's codes.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
)

var colours = map[lint.Severity]string{lint.Error: red, lint.Warning: yellow}

type printer struct {
	strings.Builder
	colour bool
}

func (p *printer) paint(text, code string) string {
	if text = lint.Printable(text); !p.colour || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p *printer) line(text, code string) { fmt.Fprintln(p, p.paint(text, code)) }

// row is never wrapped, so a command in it can be copied whole.
func (p *printer) row(label, code, text string) {
	fmt.Fprintf(p, "  %s  %s\n", p.paint(fmt.Sprintf("%-16s", label), code), lint.Printable(text))
}

func (p *printer) walk(walk Walk) {
	p.line(fmt.Sprintf("%s %s/%s, trigger %d", walk.Kind, walk.Namespace, walk.Name, walk.Index), bold)
	for _, link := range walk.Links {
		p.row("✓ "+link.Name, green, link.Detail)
	}
	if broken := walk.Broken; broken != nil {
		if broken.Command == "" {
			p.row("✗ "+broken.Link, red, broken.Cause)
		} else {
			p.row("✗ "+broken.Link, red, broken.Cause+":")
			p.row("", "", broken.Command)
		}
	}
	for _, finding := range walk.Findings {
		p.row("! "+string(finding.Severity), colours[finding.Severity], finding.Message)
	}
	p.line("", "")
}
