package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	binaryPath = "usr/bin/azscaler"
	rootsPath  = "etc/ssl/certs/ca-certificates.crt"

	// The kubelet can verify runAsNonRoot only for a user given as a number.
	user = "65532:65532"
)

var architectures = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

type platformImage struct {
	v1.Image
	platform v1.Platform
}

// image returns the image that holds the binary at path and the CA roots, and nothing else.
func (r release) image(path string) (platformImage, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return platformImage{}, err
	}
	platform, err := platformOf(binary)
	if err != nil {
		return platformImage{}, err
	}
	files, err := filesystem(binary)
	if err != nil {
		return platformImage{}, err
	}

	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:         user,
			Entrypoint:   []string{"/" + binaryPath},
			Cmd:          []string{"serve"},
			Env:          []string{"PATH=/usr/bin"},
			ExposedPorts: map[string]struct{}{"8080/tcp": {}, "9090/tcp": {}},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "azscaler",
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.revision": r.commit,
			},
		},
	})
	if err != nil {
		return platformImage{}, err
	}
	image, err := mutate.AppendLayers(base, files)
	return platformImage{image, platform}, err
}

// platformOf reads the platform from the binary itself, so an image cannot be mislabelled.
func platformOf(binary []byte) (v1.Platform, error) {
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return v1.Platform{}, fmt.Errorf("not a Linux binary; build it with GOOS=linux: %w", err)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return v1.Platform{}, errors.New("needs a dynamic loader, which the image lacks; build it with CGO_ENABLED=0 and the default build mode")
	}
	architecture, ok := architectures[file.Machine]
	if !ok {
		return v1.Platform{}, fmt.Errorf("built for %s; the image is for amd64 and arm64", file.Machine)
	}
	return v1.Platform{OS: "linux", Architecture: architecture}, nil
}

// filesystem returns the image's only layer. Root owns it and anyone may read it,
// because OpenShift picks the user.
func filesystem(binary []byte) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range []struct {
		name    string // a final slash makes it a directory
		mode    int64
		content []byte
	}{
		{"etc/", 0o755, nil},
		{"etc/ssl/", 0o755, nil},
		{"etc/ssl/certs/", 0o755, nil},
		{rootsPath, 0o644, caRoots()},
		{"usr/", 0o755, nil},
		{"usr/bin/", 0o755, nil},
		{binaryPath, 0o755, binary},
	} {
		if err := w.WriteHeader(&tar.Header{Name: entry.name, Mode: entry.mode, Size: int64(len(entry.content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(entry.content); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

// caRoots returns Mozilla's roots as go.mod pins them. A root that is trusted only
// under conditions is left out, since a PEM file cannot express them.
func caRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
