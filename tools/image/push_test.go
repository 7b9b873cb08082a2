package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

const password = "open-sesame"

func TestPushServesEachArchitectureUnderOneTag(t *testing.T) {
	r := newRelease(t, "amd64", "arm64")
	r.repository = startRegistry(t, password) + "/team/azscaler"
	var printed, again strings.Builder
	check(t, r.publish(t.Context(), &printed))

	tag, err := name.NewTag(r.repository + ":1.2.3")
	check(t, err)
	auth := remote.WithAuthFromKeychain(authn.DefaultKeychain)
	index, err := remote.Index(tag, auth)
	check(t, err)
	check(t, validate.Index(index))
	digest, err := index.Digest()
	check(t, err)
	if want := fmt.Sprintf("pushed %s@%s\n", tag, digest); !strings.HasSuffix(printed.String(), want) {
		t.Errorf("printed %q, want it to end in %q", &printed, want)
	}

	for _, architecture := range []string{"amd64", "arm64"} {
		want := v1.Platform{OS: "linux", Architecture: architecture}
		image, err := remote.Image(tag, auth, remote.WithPlatform(want))
		check(t, err)
		root, _ := unpack(t, image)
		binary, err := os.ReadFile(filepath.Join(root, binaryPath))
		check(t, err)
		if got, err := platformOf(binary); err != nil || !got.Equals(want) {
			t.Errorf("the image for %s holds a binary for %s: %v", want, got, err)
		}
	}

	check(t, r.publish(t.Context(), &again))
	if again.String() != printed.String() {
		t.Errorf("a second run printed %q, want the same digest as in %q", &again, &printed)
	}
}

func TestRefusedPushSaysToSignIn(t *testing.T) {
	r := newRelease(t, "amd64")
	host := startRegistry(t, "wrong")
	r.repository = host + "/azscaler"
	wantError(t, r.publish(t.Context(), io.Discard), "docker login "+host)
}

func TestRepositoryNeedsARegistryAndNoTag(t *testing.T) {
	for _, repository := range []string{
		"azscaler", "team/azscaler", "registry.example", "registry.example/azscaler:1",
		"https://registry.example/azscaler", "registry.example/Azscaler",
	} {
		t.Run(repository, func(t *testing.T) {
			_, err := parseRepository(repository)
			wantError(t, err, "give a registry and a path")
		})
	}
}

// startRegistry serves a registry that wants a password, and saves a Docker login for it.
func startRegistry(t *testing.T, savedPassword string) (host string) {
	t.Helper()
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host = server.Listener.Addr().String()

	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	login := fmt.Appendf(nil, `{"auths": {%q: {"username": "ci", "password": %q}}}`, host, savedPassword)
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), login, 0o600))
	return host
}
