// Package docs checks that the manual agrees with the code.
package docs

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

var repository = os.DirFS("../..")

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := fs.ReadFile(repository, file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func filesEndingIn(t *testing.T, suffix string) (files []string) {
	t.Helper()
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case strings.HasSuffix(file, suffix):
			files = append(files, file)
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d %s files: %v", len(files), suffix, err)
	}
	return files
}
