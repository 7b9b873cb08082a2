package manifest

import (
	"regexp"
	"strings"
)

// The parser reports only where a value starts. These find where it ends. They
// may be wrong about exotic YAML, which Edit notices when it reads the result back.
var (
	properties   = regexp.MustCompile(`^([&!][^\s,\[\]{}]*\s+)*`)
	quotedScalar = regexp.MustCompile(`^(?s:"(\\.|[^"\\])*"|'(''|[^'])*')`)
	aliasName    = regexp.MustCompile(`^\*[\w-]+`)
	blockScalar  = regexp.MustCompile(`^[|>].*\s+[^\r\n]*`)
	flowCloser   = regexp.MustCompile(`^(\s|,|:|#[^\r\n]*)*[\]}]`)
	flowComma    = regexp.MustCompile(`^\s*,[ \t]*`)
)

// start is the offset of a value itself, past any anchor or tag.
func (f *File) start(n *Node) int {
	return n.offset + len(properties.FindString(f.text[n.offset:]))
}

// end is the offset just past a value.
func (f *File) end(n *Node) int {
	start := f.start(n)
	rest := f.text[start:]
	switch {
	case n.anchor != nil:
		return start + len(aliasName.FindString(rest))
	case n.Kind == Scalar:
		if text := quotedScalar.FindString(rest) + blockScalar.FindString(rest); text != "" {
			return start + len(text)
		}
		return min(start+len(n.text), len(f.text))
	}
	end := start + 1
	if len(n.written) > 0 {
		end = f.end(n.written[len(n.written)-1].Value)
	} else if len(n.items) > 0 {
		end = f.end(n.items[len(n.items)-1])
	}
	if n.flow {
		end += len(flowCloser.FindString(f.text[end:]))
	}
	return end
}

func (f *File) lineStart(offset int) int {
	return max(strings.LastIndexAny(f.text[:offset], "\r\n")+1, markLength(f.text))
}

func (f *File) startsLine(offset int) bool {
	before := strings.TrimRight(f.text[:offset], " \t")
	return before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, "\r")
}

// aboveComments moves up over the comment lines that belong to the line at offset.
func (f *File) aboveComments(offset int) int {
	for {
		previous := f.lineStart(len(strings.TrimSuffix(strings.TrimSuffix(f.text[:offset], "\n"), "\r")))
		if previous >= offset || !strings.HasPrefix(strings.TrimSpace(f.text[previous:offset]), "#") {
			return offset
		}
		offset = previous
	}
}

// newline is the line end in use just before offset.
func (f *File) newline(offset int) string {
	before := f.text[:f.lineStart(offset)]
	for _, end := range []string{"\r\n", "\r"} {
		if strings.HasSuffix(before, end) {
			return end
		}
	}
	return "\n"
}
