package servicebus

import (
	"bytes"
	"errors"
	"html"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
)

const (
	noCount        = -1
	maxDetailBytes = 4096
)

// entityState is what a reply says about a queue or subscription.
type entityState struct {
	active, deadLetter, scheduled int64 // noCount where the reply has none
	unreadable                    bool  // no worker may receive from it
	requiresSession               bool
}

func (s entityState) counted() bool { return s.active != noCount && s.deadLetter != noCount }

type entry struct {
	name        string // in lower case
	description string // such as QueueDescription
	state       entityState
}

// document is a management reply: an entry, a feed of entries, or an error.
type document struct {
	root    string
	title   string // of a feed
	detail  string // of an error
	entries []entry
}

var errNotAtom = errors.New("not an Atom document")

// decodeAtom keeps only the fields above. The rest is most of a reply, and includes an
// entity's keys. A document cut short is an error.
//
// It uses a lexer that does not allocate, because at the full budget
// encoding/xml would spend over a tenth of a core on pages.
func decodeAtom(body []byte) (document, error) {
	const (
		maxDepth   = 32
		maxEntries = 10 * pageSize
	)
	var (
		lexer = xml.NewLexer(parse.NewInputBytes(body))
		doc   document
		open  path
		text  []byte
	)
	for {
		switch token, raw := lexer.Next(); token {
		case xml.ErrorToken:
			return document{}, errNotAtom
		case xml.StartTagToken:
			open, text = append(open, localName(lexer.Text())), text[:0]
			doc.start(open)
			if len(open) > maxDepth || len(doc.entries) > maxEntries || doc.root != "feed" && doc.root != "entry" && doc.root != "Error" {
				return document{}, errNotAtom
			}
		case xml.TextToken, xml.CDATAToken:
			text = append(text, lexer.Text()...)
		case xml.EndTagToken, xml.StartTagCloseVoidToken:
			if len(open) == 0 || !bytes.HasSuffix(raw, []byte(">")) || token == xml.EndTagToken && !bytes.Equal(open.last(), localName(lexer.Text())) {
				return document{}, errNotAtom
			}
			doc.end(open, bytes.TrimSpace(text))
			if open = open[:len(open)-1]; len(open) == 0 {
				return doc, nil
			}
		}
	}
}

// localName drops the prefix, which varies between replies.
func localName(tag []byte) []byte { return tag[bytes.IndexByte(tag, ':')+1:] }

// path names the elements that are open, outermost first.
type path [][]byte

func (p path) last() []byte { return p[len(p)-1] }

// withinEntry returns the part of the path from its entry on, or nil.
func (p path) withinEntry() path {
	if string(p[0]) == "feed" {
		p = p[1:]
	}
	if len(p) == 0 || string(p[0]) != "entry" {
		return nil
	}
	return p
}

func (d *document) start(p path) {
	if len(p) == 1 {
		d.root = string(p[0])
	}
	if len(p.withinEntry()) == 1 {
		d.entries = append(d.entries, entry{state: entityState{active: noCount, deadLetter: noCount, scheduled: noCount}})
	}
}

func (d *document) end(p path, text []byte) {
	switch inner := p.withinEntry(); {
	case inner != nil:
		d.entries[len(d.entries)-1].set(inner, text)
	case len(p) == 2 && string(p[1]) == "title":
		d.title = string(text)
	case len(p) == 2 && string(p[1]) == "Detail":
		d.detail = html.UnescapeString(string(text[:min(len(text), maxDetailBytes)]))
	}
}

// set takes one element of entry/content/…Description/CountDetails.
func (e *entry) set(p path, text []byte) {
	switch depth, name := len(p), p.last(); {
	case depth == 2 && string(name) == "title":
		e.name = strings.ToLower(html.UnescapeString(string(text)))
	case depth == 3 && string(p[1]) == "content":
		e.description = string(name)
	case depth == 4 && string(name) == "Status":
		e.state.unreadable = string(text) == "Disabled" || string(text) == "ReceiveDisabled"
	case depth == 4 && string(name) == "RequiresSession":
		e.state.requiresSession = string(text) == "true"
	case depth != 5 || string(p[3]) != "CountDetails":
	case string(name) == "ActiveMessageCount":
		e.state.active = parseCount(text)
	case string(name) == "DeadLetterMessageCount":
		e.state.deadLetter = parseCount(text)
	case string(name) == "ScheduledMessageCount":
		e.state.scheduled = parseCount(text)
	}
}

// parseCount takes 48 bits, far above any real queue, so that sums cannot overflow.
func parseCount(text []byte) int64 {
	count, err := strconv.ParseUint(string(text), 10, 48)
	if err != nil {
		return noCount
	}
	return int64(count)
}
