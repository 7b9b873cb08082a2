package chain

import (
	"crypto/tls"
	"net"
	"net/http"
	"time"
)

// networkTransport honours HTTPS_PROXY and SSL_CERT_FILE. It speaks HTTP/1.1, so
// closing idle connections after a fault really does lead to a new server.
func networkTransport() http.RoundTripper {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:        &tls.Config{MinVersion: tls.VersionTLS12, Renegotiation: tls.RenegotiateFreelyAsClient}, // as the SDK's own transport
		TLSHandshakeTimeout:    10 * time.Second,
		MaxIdleConnsPerHost:    8,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}
