package manifest

import (
	"regexp"
	"slices"
	"strings"
)

// set replaces the value at path, or adds it.
func (f *File) set(mapping *Node, path []string, value string) splice {
	current := mapping.field(path[0]).Value
	switch {
	case current == nil:
		return f.insert(mapping.original(), path, value)
	case current.Kind != Scalar && len(path) > 1:
		return f.set(current, path[1:], value)
	}
	place := span{f.start(current), f.end(current)}
	old := f.text[place.start:place.end]
	switch {
	case old == "":
		return splice{place, " " + flowValue(path[1:], value, Quote)}
	case old[0] == '\'' && len(path) == 1 && Quote(value) == value:
		return splice{place, "'" + value + "'"}
	case old[0] == '"':
		return splice{place, flowValue(path[1:], value, doubleQuote)}
	default:
		return splice{place, flowValue(path[1:], value, f.quoting(mapping.original()))}
	}
}

// original is the node where an alias's text stands.
func (n *Node) original() *Node {
	if n.anchor != nil {
		return n.anchor
	}
	return n
}

// quoting keeps JSON as JSON, and is otherwise as light as it can be.
func (f *File) quoting(mapping *Node) func(string) string {
	if mapping.flow && (len(mapping.written) == 0 || f.text[f.start(mapping.written[0].Key)] == '"') {
		return doubleQuote
	}
	return Quote
}

func flowValue(path []string, value string, quote func(string) string) string {
	if len(path) == 0 {
		return quote(value)
	}
	return "{" + quote(path[0]) + ": " + flowValue(path[1:], value, quote) + "}"
}

// insert adds a field at the top of a mapping.
func (f *File) insert(mapping *Node, path []string, value string) splice {
	quote := f.quoting(mapping)
	entry := quote(path[0]) + ": " + flowValue(path[1:], value, quote)
	if len(mapping.written) == 0 {
		inside := f.start(mapping) + 1
		return splice{span{inside, inside}, entry}
	}
	first := mapping.written[0].Key.offset
	if mapping.flow && !f.startsLine(first) {
		return splice{span{first, first}, entry + ", "}
	}
	lineStart := f.lineStart(first)
	indent, newline := f.text[lineStart:first], f.newline(first)
	if mapping.flow {
		return splice{span{first, first}, entry + "," + newline + indent}
	}
	margin := strings.Repeat(" ", len(indent))
	entry = quote(path[0]) + ":"
	for depth, key := range path[1:] {
		entry += newline + margin + strings.Repeat("  ", depth+1) + quote(key) + ":"
	}
	entry += " " + quote(value)
	if !f.startsLine(first) {
		return splice{span{first, first}, entry + newline + margin}
	}
	top := f.aboveComments(lineStart)
	return splice{span{top, top}, indent + entry + newline}
}

// remove takes out the field at path, wherever it is written. Comments stay.
func (f *File) remove(mapping *Node, path []string) []splice {
	last := len(path) - 1
	field := mapping.Get(path[:last]...).field(path[last])
	if field.Key == nil {
		return nil
	}
	siblings := field.in.written
	i := slices.Index(siblings, field)
	start, end := field.Key.offset, f.end(field.Value)
	if field.in.flow {
		comma := flowComma.FindString(f.text[end:])
		end += len(comma)
		if comma == "" && i > 0 {
			return f.removeLast(siblings[i-1], span{start, end})
		}
	} else if !f.startsLine(start) && i+1 < len(siblings) {
		// The field shares its line with a dash, which the next field takes over.
		gone := span{start, siblings[i+1].Key.offset}
		margin := strings.Repeat(" ", start-f.lineStart(start))
		return []splice{{gone, strings.TrimLeft(f.comments(gone, margin)+margin, " ")}}
	}
	return []splice{f.cut(span{start, end})}
}

// removeLast takes out the last field in braces, and the comma before it.
func (f *File) removeLast(previous Field, field span) []splice {
	end := f.end(previous.Value)
	return []splice{{span: span{end, end + len(flowComma.FindString(f.text[end:]))}}, f.cut(field)}
}

// cut takes out a stretch, and its lines too if nothing else is on them.
func (f *File) cut(s span) splice {
	if !f.startsLine(s.start) {
		return splice{span: s}
	}
	lineStart, lineEnd := f.lineStart(s.start), lineEnd(f.text, s.end)
	if after := strings.TrimSpace(f.text[s.end:lineEnd]); after != "" && after[0] != '#' {
		return splice{span: s}
	}
	return splice{span{lineStart, nextLine(f.text, s.end)}, f.comments(span{s.start, lineEnd}, f.text[lineStart:s.start])}
}

// commentOrQuoted matches quoted text too, so that a # in it is passed over.
var commentOrQuoted = regexp.MustCompile(`\s(#[^\r\n]*)|\s"(?:\\.|[^"\\])*"|\s'[^']*'`)

// comments gives the comments within a stretch, each on a line of its own.
func (f *File) comments(s span, indent string) string {
	var lines string
	for _, match := range commentOrQuoted.FindAllStringSubmatch(f.text[s.start:s.end], -1) {
		if match[1] != "" {
			lines += indent + match[1] + f.newline(s.start)
		}
	}
	return lines
}
