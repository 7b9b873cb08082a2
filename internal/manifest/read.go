// Package manifest reads Kubernetes manifests as people save them. It knows
// where in its file each value stands, so that a finding can name its line and
// an edit can leave every other byte alone.
package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the Name of the file that was read from standard input.
const Stdin = "<stdin>"

// Read reads each path: a file, a folder that is searched for .yaml, .yml and
// .json files, or "-" for stdin. A file that is reached twice is read once.
//
// The error is for a path that cannot be opened. What is wrong inside a file is
// in its Problems.
func Read(stdin io.Reader, paths ...string) ([]*File, error) {
	var files []*File
	seen := map[string]bool{}
	for _, path := range paths {
		names, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			id := realPath(name)
			if seen[id] {
				continue
			}
			seen[id] = true
			file, err := readFile(stdin, name)
			if err != nil {
				return nil, err
			}
			file.InFolder = name != path
			files = append(files, file)
		}
	}
	return files, nil
}

// expand lists the files that a path stands for. Hidden folders such as .git are left out.
func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil // Opening the path reports the same error.
	}
	var names []string
	root := path + string(filepath.Separator) // With the separator, a link to a folder is followed.
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case isManifest(name):
			names = append(names, name)
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the folder %s holds no .yaml, .yml or .json file", path)
	}
	return names, err
}

// HasExtension reports whether a name ends as that of a manifest does.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func isManifest(name string) bool {
	if !HasExtension(name) {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// realPath is the same for every name of one file.
func realPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
			return resolved
		}
	}
	return name
}

func readFile(stdin io.Reader, name string) (*File, error) {
	if name == "-" {
		return readFrom(stdin, Stdin)
	}
	source, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return readFrom(source, name)
}

func readFrom(source io.Reader, name string) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return Parse(name, data), nil
}
