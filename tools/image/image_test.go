package main

import (
	"archive/tar"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func TestArchiveHoldsARunnableBinaryAndTheRoots(t *testing.T) {
	r := newRelease(t, runtime.GOARCH)
	check(t, r.publish(t.Context(), io.Discard))
	image, err := tarball.ImageFromPath(filepath.Join(r.outDir, "azscaler-image-"+runtime.GOARCH+".tar"), nil)
	check(t, err)
	check(t, validate.Image(image))
	root, files := unpack(t, image)

	if want := []string{"etc/ssl/certs/ca-certificates.crt", "usr/bin/azscaler"}; !slices.Equal(files, want) {
		t.Errorf("the image holds %q, want only %q", files, want)
	}
	file, err := image.ConfigFile()
	check(t, err)
	config := file.Config
	if config.User != "65532:65532" {
		t.Errorf("the user is %q, want a number other than root's", config.User)
	}
	if want := "PATH=" + filepath.Dir(config.Entrypoint[0]); !slices.Contains(config.Env, want) {
		t.Errorf("the environment %q lacks %s, so kubectl exec would not find azscaler", config.Env, want)
	}
	if got := config.Labels["org.opencontainers.image.revision"]; got != r.commit {
		t.Errorf("the revision is %q, want %q", got, r.commit)
	}

	// Azure's certificates chain to these.
	roots := commonNames(t, filepath.Join(root, files[0]))
	for _, want := range []string{"DigiCert Global Root G2", "Microsoft RSA Root Certificate Authority 2017"} {
		if !slices.Contains(roots, want) {
			t.Errorf("the roots lack %s", want)
		}
	}

	if runtime.GOOS == "linux" {
		out, err := exec.CommandContext(t.Context(), filepath.Join(root, config.Entrypoint[0])).CombinedOutput()
		if err != nil || string(out) != "hello\n" {
			t.Errorf("the entry point printed %q: %v", out, err)
		}
	}
}

func TestBadInput(t *testing.T) {
	amd64 := hello(t, "amd64")
	for name, test := range map[string]struct {
		version  string
		binaries []string
		want     string
	}{
		"no version":              {"", []string{amd64}, "cannot be an image tag"},
		"build metadata":          {"1.2.3+4", []string{amd64}, `"1.2.3+4" cannot be an image tag`},
		"no binary":               {"1", nil, "name one Linux binary"},
		"a missing binary":        {"1", []string{"absent"}, "open absent"},
		"a text file":             {"1", []string{"go.mod"}, "go.mod: not a Linux binary"},
		"a dynamic binary":        {"1", []string{hello(t, "amd64", "-buildmode=pie")}, "CGO_ENABLED=0"},
		"another architecture":    {"1", []string{hello(t, "386")}, "built for EM_386"},
		"one architecture, twice": {"1", []string{amd64, amd64}, "second binary for linux/amd64"},
	} {
		t.Run(name, func(t *testing.T) {
			r := release{version: test.version, binaries: test.binaries, outDir: t.TempDir()}
			wantError(t, r.publish(t.Context(), io.Discard), test.want)
		})
	}
}

func newRelease(t *testing.T, architectures ...string) release {
	t.Helper()
	r := release{version: "1.2.3", commit: "abc123", outDir: t.TempDir()}
	for _, architecture := range architectures {
		r.binaries = append(r.binaries, hello(t, architecture))
	}
	return r
}

func hello(t *testing.T, architecture string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hello")
	build := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{"./testdata/hello"})...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return path
}

// unpack extracts the image and lists its files.
func unpack(t *testing.T, image v1.Image) (root string, files []string) {
	t.Helper()
	root = t.TempDir()
	archive := tar.NewReader(mutate.Extract(image))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return root, files
		}
		check(t, err)
		mode := header.FileInfo().Mode()
		if others := mode & 0o007; others != mode>>6&0o005 {
			t.Errorf("%s has the mode %v; any user must be able to use it, and not to change it", header.Name, mode)
		}
		if mode.IsDir() {
			check(t, os.Mkdir(filepath.Join(root, header.Name), mode))
			continue
		}
		content, err := io.ReadAll(archive)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(root, header.Name), content, mode))
		files = append(files, header.Name)
	}
}

func commonNames(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	var names []string
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		check(t, err)
		names = append(names, certificate.Subject.CommonName)
	}
	return names
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
