//go:build e2e

package e2e

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/azscaler/azscaler/tests/cluster"
)

func TestChartProxyCarriesAzureButNotTheAPIServer(t *testing.T) {
	t.Parallel()
	tm, r := newTeam(t), newChartRelease(t)
	proxy, err := r.Azure.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	// This proxy has a CA of its own, so Azure answers only if both values take effect.
	own := tm.reader(r.identity())
	r.Apply(t, r.namespace, cluster.ConfigMap("proxy-ca", cluster.Metadata{"ca.crt": string(proxy.CAPEM)}))
	r.install(t, valuesWithoutWebhook(own)+fmt.Sprintf(`
extraEnv:
- {name: HTTPS_PROXY, value: %q}
- {name: SSL_CERT_FILE, value: /etc/proxy/ca.crt}
extraVolumes: [{name: proxy-ca, configMap: {name: proxy-ca}}]
extraVolumeMounts: [{name: proxy-ca, mountPath: /etc/proxy}]`, proxy.ProxyURL))

	// Go keeps 127.0.0.1 from any proxy. 0.0.0.0 also means this machine, but is not exempt, just
	// as the API server's address in a pod is not.
	account := r.account(t)
	server, err := url.Parse(r.Kubectl(t, "config", "view", "--output=jsonpath={.clusters[0].cluster.server}"))
	if err != nil {
		t.Fatal(err)
	}
	account.may(t, "config set-cluster test --tls-server-name=localhost --server=https://0.0.0.0:"+server.Port())
	account.mayNot(t, "get --raw /version", "Bad Gateway") // kubectl does take the proxy, which knows only Azure.

	pod := r.prepare(t)
	pod.options.Env = append(pod.options.Env, "KUBECONFIG="+account.kubeconfig)
	tm.scalesThrough(t, pod.start(t), "orders", ownIdentity, own.ClientID)
}
