package manifest

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// textEncoding turns a file's bytes into UTF-8 and back. A byte-order mark
// stays in the text as a character, so it comes back too.
type textEncoding = encoding.Encoding

// decodeText fails unless encoding the text again gives the very same bytes.
func decodeText(data []byte) (string, textEncoding, bool) {
	guess := guessEncoding(data)
	text, err := guess.NewDecoder().Bytes(data)
	if err != nil {
		return "", nil, false
	}
	again, err := guess.NewEncoder().Bytes(text)
	return string(text), guess, err == nil && bytes.Equal(again, data) && bytes.IndexByte(text, 0) < 0
}

// guessEncoding relies on a manifest starting with a byte-order mark or an ASCII character.
func guessEncoding(data []byte) textEncoding {
	switch {
	case len(data) < 2:
		return encoding.Nop
	case data[0] == 0xff && data[1] == 0xfe, data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case utf8.Valid(data):
		return encoding.Nop
	default:
		return charmap.Windows1252 // What Windows calls ANSI.
	}
}

// markLength is the length of the byte-order mark that text starts with, or 0.
func markLength(text string) int {
	return len(text) - len(strings.TrimPrefix(text, byteOrderMark))
}
