package manifest

import "strings"

// The limits keep a mistaken or hostile file from using up the machine.
const (
	// MaxFileSize is the size in bytes of the largest file that is read.
	MaxFileSize = 16 << 20
	// MaxEntries is how many keys and list items a file may hold. Each takes some 400 bytes to parse.
	MaxEntries = 1_000_000
	// MaxAliasValues is how many values the aliases of one file may stand for.
	MaxAliasValues = 100_000
	// MaxDepth is how deeply values may nest.
	MaxDepth = 200
)

// countEntries counts the punctuation that can start a key or a list item, since
// the YAML parser cannot be stopped halfway. It errs on the high side.
func countEntries(text string) (n int) {
	for i := range len(text) {
		switch text[i] {
		case ',', ':', '?', '[', '{':
			n++
		case '-':
			if next := text[i+1:]; next == "" || !strings.ContainsRune(afterHyphenInWord, rune(next[0])) {
				n++
			}
		}
	}
	return n
}

const afterHyphenInWord = "-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
