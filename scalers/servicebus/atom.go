package servicebus

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"
)

const noCount = -1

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

// decodeAtom reads a reply as it streams in, and keeps only the fields above. The
// rest is most of it, and includes an entity's keys. A document cut short is an error.
func decodeAtom(body io.Reader) (document, error) {
	const (
		maxDepth   = 32
		maxEntries = 10 * pageSize
	)
	var (
		decoder = xml.NewDecoder(body)
		doc     document
		path    []string
		text    []byte
	)
	// Service Bus writes UTF-8.
	decoder.CharsetReader = func(string, io.Reader) (io.Reader, error) { return nil, errNotAtom }
	for {
		token, err := decoder.RawToken()
		if _, malformed := errors.AsType[*xml.SyntaxError](err); malformed || errors.Is(err, io.EOF) {
			err = errNotAtom
		}
		if err != nil {
			return document{}, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			path, text = append(path, token.Name.Local), text[:0]
			doc.open(path)
			if len(path) > maxDepth || len(doc.entries) > maxEntries || doc.root != "feed" && doc.root != "entry" && doc.root != "Error" {
				return document{}, errNotAtom
			}
		case xml.CharData:
			if len(text) < 4096 {
				text = append(text, token...)
			}
		case xml.EndElement:
			if len(path) == 0 || path[len(path)-1] != token.Name.Local {
				return document{}, errNotAtom
			}
			doc.close(path, bytes.TrimSpace(text))
			if path = path[:len(path)-1]; len(path) == 0 {
				return doc, nil
			}
		}
	}
}

// withinEntry returns the part of a path from its entry on, or nil.
func withinEntry(path []string) []string {
	if path[0] == "feed" {
		path = path[1:]
	}
	if len(path) == 0 || path[0] != "entry" {
		return nil
	}
	return path
}

func (d *document) open(path []string) {
	d.root = path[0]
	if len(withinEntry(path)) == 1 {
		d.entries = append(d.entries, entry{state: entityState{active: noCount, deadLetter: noCount, scheduled: noCount}})
	}
}

func (d *document) close(path []string, text []byte) {
	name := path[len(path)-1]
	switch inner := withinEntry(path); {
	case inner != nil:
		d.entries[len(d.entries)-1].set(inner, text)
	case len(path) == 2 && name == "title":
		d.title = string(text)
	case len(path) == 2 && name == "Detail":
		d.detail = string(text)
	}
}

// set takes one element of entry/content/…Description/CountDetails.
func (e *entry) set(path []string, text []byte) {
	switch depth, name := len(path), path[len(path)-1]; {
	case depth == 2 && name == "title":
		e.name = strings.ToLower(string(text))
	case depth == 3 && path[1] == "content":
		e.description = name
	case depth == 4 && name == "Status":
		e.state.unreadable = string(text) == "Disabled" || string(text) == "ReceiveDisabled"
	case depth == 4 && name == "RequiresSession":
		e.state.requiresSession = string(text) == "true"
	case depth != 5 || path[3] != "CountDetails":
	case name == "ActiveMessageCount":
		e.state.active = parseCount(text)
	case name == "DeadLetterMessageCount":
		e.state.deadLetter = parseCount(text)
	case name == "ScheduledMessageCount":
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
