package azuresim

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// tunnelListener hands the proxy's tunnels to an HTTP server.
type tunnelListener struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func newTunnelListener(address net.Addr) *tunnelListener {
	return &tunnelListener{address: address, conns: make(chan net.Conn), closed: make(chan struct{})}
}

// offer reports whether the server took the connection.
func (l *tunnelListener) offer(conn net.Conn) bool {
	select {
	case l.conns <- conn:
		return true
	case <-l.closed:
		return false
	}
}

func (l *tunnelListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *tunnelListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *tunnelListener) Addr() net.Addr { return l.address }

// certificateAuthority signs a certificate for each host on first use. Its key
// never leaves memory.
type certificateAuthority struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate

	mu      sync.Mutex
	configs map[string]*tls.Config
}

func newCertificateAuthority() *certificateAuthority {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := certificateTemplate("Azure simulator CA")
	template.IsCA, template.BasicConstraintsValid = true, true
	template.KeyUsage = x509.KeyUsageCertSign
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return &certificateAuthority{key: key, certificate: must(x509.ParseCertificate(der)), configs: map[string]*tls.Config{}}
}

func certificateTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().AddDate(1, 0, 0),
		KeyUsage:  x509.KeyUsageDigitalSignature,
	}
}

func (ca *certificateAuthority) pem() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.certificate.Raw})
}

func (ca *certificateAuthority) configFor(host string) *tls.Config {
	ca.mu.Lock()
	defer ca.mu.Unlock()
	if ca.configs[host] == nil {
		key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
		template := certificateTemplate("Azure simulator")
		template.DNSNames = []string{host}
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
		der := must(x509.CreateCertificate(rand.Reader, template, ca.certificate, key.Public(), ca.key))
		ca.configs[host] = &tls.Config{
			Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
			MinVersion:   tls.VersionTLS12,
		}
	}
	return ca.configs[host]
}
