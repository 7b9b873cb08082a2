package main

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"testing"
)

func TestRenewedCertificatesAreTrustedByTheFirstCA(t *testing.T) {
	folder, hosts := t.TempDir(), []string{"azscaler.keda", "10.0.0.9"}
	if err := run(folder, hosts); err != nil {
		t.Fatal(err)
	}
	first, err := os.ReadFile(filepath.Join(folder, "client", "ca.crt"))
	if err != nil {
		t.Fatal(err)
	}
	if err := run(folder, hosts); err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(first)
	renewed, err := tls.LoadX509KeyPair(filepath.Join(folder, "server", "tls.crt"), filepath.Join(folder, "server", "tls.key"))
	if err != nil {
		t.Fatal(err)
	}
	for _, host := range hosts {
		if _, err := renewed.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); err != nil {
			t.Error(err)
		}
	}
}
