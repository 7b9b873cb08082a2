package chart_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestFreeTextStaysText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"true", "1e3", "",
		"a: b # c, *d & [e]",
		"{{ .Release.Name }} $(HOME) %s",
		"'one' \"two\" \\three\r\n---\nkind: Secret\n\tvier – fünf\n\n",
	} {
		quoted, err := json.Marshal(text)
		check(t, err)
		r := render(t, fmt.Sprintf(`
podAnnotations: {note: %[1]s}
deploymentAnnotations: {note: %[1]s}
serviceAnnotations: {note: %[1]s}
serviceAccount: {annotations: {note: %[1]s}}
extraEnv: [{name: NOTE, value: %[1]s}]`, quoted))
		for where, entries := range map[string]map[string]string{
			"the pod":        {"note": r.pod(t).Annotations["note"]},
			"the Deployment": one[appsv1.Deployment](t, r, "Deployment").Annotations,
			"the Service":    one[corev1.Service](t, r, "Service").Annotations,
			"the account":    one[corev1.ServiceAccount](t, r, "ServiceAccount").Annotations,
			"the variable":   {"note": r.env(t, "NOTE")["NOTE"]},
		} {
			equal(t, where, entries, map[string]string{"note": text})
		}
	}
}

// YAML would read each of these valid names as a number, a truth value or nothing.
func TestNamesStayText(t *testing.T) {
	t.Parallel()
	r := render(t, `
fullnameOverride: "no"
keda: {namespace: "010"}
watchNamespaces: ["null", "1e3"]
serviceAccount: {name: "on"}
commonLabels: {"yes": "1.10"}
priorityClassName: "off"
tls: {mode: mutual, existingSecret: "0x1f", kedaSecret: "true"}
servicePrincipal: {clientId: `+clientID+`, tenantId: "1.0", existingSecret: "123", key: "false"}`, "--namespace=2024")

	for _, o := range r.objects {
		equal(t, "the label of "+o.Kind, o.Labels["yes"], "1.10")
	}
	service, pod, env := one[corev1.Service](t, r, "Service"), r.pod(t).Spec, r.env(t, "")
	equal(t, "the names", []string{
		service.Name, service.Namespace, pod.ServiceAccountName, pod.PriorityClassName,
		env["AZSCALER_NAMESPACES"], env["KEDA_CLUSTER_OBJECT_NAMESPACE"], env["AZURE_TENANT_ID"], env["AZURE_CLIENT_SECRET"],
		r.volumeOf(t, "/etc/azscaler/tls/tls.crt").Secret.SecretName,
		one[authentication](t, r, "ClusterTriggerAuthentication").Spec.SecretTargetRef[0].Name,
		r.networkPolicy(t).Ingress[0].From[0].NamespaceSelector.MatchLabels["kubernetes.io/metadata.name"],
	}, []string{"no", "2024", "on", "off", "null,1e3", "010", "1.0", "secret 123/false", "0x1f", "true", "010"})
}

func TestStackFileArrivesAsItWasSaved(t *testing.T) {
	t.Parallel()
	text := strings.Join([]string{"{", `  "name": "Stack: \"Zürich\" {{ x }}",`, "\t\"tokenAudience\": \"a#b\" ", "}", ""}, "\r\n")
	for _, format := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		saved, err := format.NewEncoder().String(text)
		check(t, err)
		path := filepath.Join(t.TempDir(), "stack.json")
		check(t, os.WriteFile(path, []byte(saved), 0o600))

		r := render(t, principal+`azure: {environment: AzureStackCloud, stack: {resource: "https://bus.example/$(HOME)"}}`, "--set-file=azure.stack.file="+path)
		equal(t, "the file", r.configFile(t, "AZURE_ENVIRONMENT_FILEPATH"), saved)
		// The kubelet expands $(NAME), and reads $$ as $.
		equal(t, "the audience", r.env(t, "")["AZURE_AD_RESOURCE"], "https://bus.example/$$(HOME)")
	}
}
