package migrate

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/internal/manifest"
)

const (
	teamID = "00000002-0000-4000-8000-000000000000"
	orders = "namespace: acme-bus, queueName: orders"

	workloadIdentity = "podIdentity: {provider: azure-workload}"
	vault            = "azureKeyVault: {vaultUri: 'https://acme.vault.azure.net', secrets: [{parameter: connection, name: bus}], " + workloadIdentity + "}"
)

// Each of these helpers gives a document of one line, so that a test can name lines.

func authentication(spec string) string {
	return "--- {kind: TriggerAuthentication, metadata: {name: auth, namespace: shop}, spec: {" + spec + "}}\n"
}

func scaled(kind, spec string, triggers ...string) string {
	return "--- {kind: " + kind + ", metadata: {name: worker, namespace: shop}, spec: {" + spec + "triggers: [" + strings.Join(triggers, ", ") + "]}}\n"
}

func scaledObject(triggers ...string) string { return scaled("ScaledObject", "", triggers...) }

func builtIn(metadata string) string {
	return "{type: azure-servicebus, metadata: {" + metadata + "}, authenticationRef: {name: auth}}"
}

// pushed is what builtIn(orders) becomes.
const pushed = "{type: external-push, metadata: {scalerAddress: azscaler.keda:9090, " + orders + "}, authenticationRef: {name: auth}}"

func run(text string) (string, *Result) {
	result := Run([]*manifest.File{manifest.Parse("a.yaml", []byte(text))}, Options{Address: "azscaler.keda:9090"})
	return string(result.Files[0].Data), result
}

// wantFindings takes each finding as "LINE: SEVERITY: part of the message".
func wantFindings(t *testing.T, got lint.Findings, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got the findings %q, want %q", got, want)
	}
	for i, finding := range got {
		part, ok := strings.CutPrefix(want[i], fmt.Sprintf("%d: %s: ", finding.Line, finding.Severity))
		if !ok || !strings.Contains(finding.Message, part) {
			t.Errorf("got %q, want %q", finding, want[i])
		}
	}
}

func TestPushIsChosenWhereItCanWakeAWorkload(t *testing.T) {
	for _, test := range []struct{ kind, spec, want string }{
		{"ScaledObject", "", "external-push"},
		{"ScaledObject", "minReplicaCount: 0, ", "external-push"},
		{"ScaledObject", "minReplicaCount: 2, idleReplicaCount: 0, ", "external-push"},
		{"ScaledObject", "minReplicaCount: 2, ", "external"},
		{"ScaledObject", "advanced: {scalingModifiers: {formula: a + b}}, ", "external"},
		{"ScaledJob", "", "external"},
	} {
		got, _ := run(scaled(test.kind, test.spec, builtIn(orders)))
		if want := scaled(test.kind, test.spec, strings.Replace(pushed, "external-push", test.want, 1)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestConversions(t *testing.T) {
	const annotated = `{annotations: {azscaler/provider: azure}, name: auth`
	for name, test := range map[string]struct {
		before   string
		replace  []string // old and new texts
		findings []string
	}{
		"a vault moves out of KEDA's sight": {
			before:  authentication(vault) + scaledObject(pushed),
			replace: []string{"{scalerAddress", "{triggerAuthentication: auth, scalerAddress", ", authenticationRef: {name: auth}", ""},
		},
		"so does a cluster's vault": {
			before: strings.NewReplacer("TriggerAuth", "ClusterTriggerAuth", "{name: auth}", "{name: auth, kind: ClusterTriggerAuthentication}").
				Replace(authentication(vault) + scaledObject(pushed)),
			replace: []string{"{scalerAddress", "{clusterTriggerAuthentication: auth, scalerAddress", ", authenticationRef: {name: auth, kind: ClusterTriggerAuthentication}", ""},
		},
		"provider azure": {
			before:   authentication("podIdentity: {provider: azure}") + scaledObject(builtIn(orders)),
			replace:  []string{builtIn(orders), pushed, "provider: azure", "provider: none", "{name: auth,", annotated + ","},
			findings: []string{"1: warning: became the annotation"},
		},
		"a provider none does not become an identity": {
			before:   authentication("podIdentity: {provider: none}, " + strings.Replace(vault, "azure-workload", "azure", 1)),
			replace:  []string{"podIdentity: {provider: none}, ", "", "provider: azure", "provider: none", "{name: auth,", annotated + ","},
			findings: []string{"1: warning: became the annotation"},
		},
		"triggers that share an anchor": {
			before:  authentication(workloadIdentity) + scaledObject("&t "+builtIn(orders), "{<<: *t, name: second}", "*t"),
			replace: []string{builtIn(orders), pushed},
		},
		"a bad trigger does not hold back the others": {
			before:   authentication(workloadIdentity) + scaledObject(builtIn(orders), builtIn(orders+", queueLength: '4'"), "{type: cron}"),
			replace:  []string{builtIn(orders), pushed},
			findings: []string{"2: error: use messageCount"},
		},
		"nor does an entangled document": {
			before: authentication(workloadIdentity) + scaledObject(builtIn(orders)) +
				scaledObject(strings.Replace(builtIn("queueName: q, namespace: n"), "metadata:", "metadata: &m", 1), "{type: other, metadata: *m}"),
			replace:  []string{builtIn(orders), pushed},
			findings: []string{"3: error: YAML anchor"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, result := run(test.before)
			if diff := cmp.Diff(strings.NewReplacer(test.replace...).Replace(test.before), got); diff != "" {
				t.Error(diff)
			}
			wantFindings(t, result.Findings, test.findings...)
			if _, second := run(got); len(second.Changed) > 0 {
				t.Errorf("a second run gave %s", second.Files[0].Data)
			}
		})
	}
}

func TestWhatCannotBeConvertedIsNamedAndLeftAlone(t *testing.T) {
	auth, managed := authentication(workloadIdentity), authentication("podIdentity: {provider: azure}")
	for name, test := range map[string][]string{
		"unknown key":              {auth + scaledObject(builtIn(orders+", mesageCount: '1'")), "2: error: did you mean messageCount?"},
		"unsupported source":       {authentication("hashiCorpVault: {}") + scaledObject(builtIn(orders)), "1: error: hashiCorpVault is not supported"},
		"Helm template":            {"a: {{ .x }}\n---\nkind: ScaledObject\nspec: {{ .y }}\ntype: azure-servicebus\n", "4: error: Helm template"},
		"quoted template":          {auth + scaledObject(builtIn("namespace: acme-bus, queueName: '{{ .Values.q }}'")), "2: error: template's placeholder"},
		"chart values":             {"keda:\n  triggers:\n  - type: azure-servicebus\n", "3: error: convert it by hand"},
		"inline patch":             {"patches:\n- patch: |\n    type: azure-servicebus\n", "2: error: convert it by hand"},
		"inline flow patch":        {"patches:\n- patch: '{type: azure-servicebus, metadata: {}}'\n", "2: error: convert it by hand"},
		"a sentence is no trigger": {"note: 'it had type: azure-servicebus until May'\n"},
		"broken YAML":              {"a: b\nc: d: e\n", "2: error: not valid YAML"},
		"no input":                 {"", "0: error: the input is empty"},
		"ignored suffix":           {auth + scaledObject(builtIn(orders+", endpointSuffix: servicebus.chinacloudapi.cn")), "2: error: ignores endpointSuffix"},
		"provider shared with another scaler": {
			managed + scaledObject(builtIn(orders), "{type: azure-queue, authenticationRef: {name: auth}}"),
			"1: error: stays with KEDA", "2: error: has to stay as it is",
		},
		"provider shared with a bad trigger": {
			managed + scaledObject(builtIn(orders)) + scaledObject(builtIn(orders+", useRegex: maybe")),
			"1: error: still needs provider: azure", "2: error: has to stay as it is", "3: error: true or false",
		},
		"one list for a ScaledObject and a ScaledJob": {
			auth + "--- [{kind: ScaledObject, spec: &s {triggers: [" + builtIn(orders) + "]}}, {kind: ScaledJob, spec: *s}]\n",
			"2: error: YAML anchor", "2: error: YAML anchor",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, result := run(test[0])
			if got != test[0] || result.Converted != 0 {
				t.Errorf("converted %d triggers, and gave %s", result.Converted, got)
			}
			wantFindings(t, result.Findings, test[1:]...)
		})
	}
}

func TestAChangeOfMeaningIsAWarning(t *testing.T) {
	const regex = "namespace: acme-bus, useRegex: 'true', "
	auth := authentication(workloadIdentity)
	for name, test := range map[string][]string{
		"none":                   {auth + scaledObject(builtIn(regex+`queueName: 'a-\D\p{Lu}', endpointSuffix: servicebus.windows.net`))},
		"capitals in a pattern":  {auth + scaledObject(builtIn(regex+"queueName: a-B.*")), "2: warning: any letter case"},
		"subscription pattern":   {auth + scaledObject(builtIn(regex+"topicName: t, subscriptionName: a.*")), "2: warning: any letter case"},
		"average":                {auth + scaledObject(builtIn(regex+"queueName: a.*, operation: avg")), "2: warning: no longer rounded down"},
		"a key that was ignored": {auth + scaledObject(builtIn(orders+", measure: deadLetter")), "2: warning: ignored measure"},
		"private cloud":          {auth + scaledObject(builtIn(orders+", cloud: Private, endpointSuffix: bus.example")), "2: warning: chart value clouds"},
		"absent authentication":  {scaledObject(builtIn(orders)), "1: warning: not among the given files"},
		"identityOwner": {
			authentication("podIdentity: {provider: azure-workload, identityOwner: workload}") + scaledObject(builtIn(orders)),
			"1: warning: ignored identityOwner",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, result := run(test[0])
			if wantFindings(t, result.Findings, test[1:]...); result.Converted != 1 {
				t.Error("the trigger was not converted")
			}
		})
	}
}

func TestAnOverlayIsAWarning(t *testing.T) {
	result := Run([]*manifest.File{
		manifest.Parse("base/a.yaml", []byte(authentication(workloadIdentity)+scaledObject(builtIn(orders)))),
		manifest.Parse("prod/kustomization.yaml", []byte("patches:\n- {target: {kind: ScaledObject}, path: metadata.yaml}")),
	}, Options{Address: lint.DefaultAddress})
	wantFindings(t, result.Findings, "2: warning: a patch can drop scalerAddress")
}

// The time for each trigger must not grow with their number.
func BenchmarkMissingReferences(b *testing.B) {
	for _, triggers := range []int{1000, 10_000} {
		var text strings.Builder
		for i := range triggers {
			name := fmt.Sprintf("name: team-%x", sha256.Sum224([]byte{byte(i), byte(i >> 8)}))[:30]
			documents := scaledObject(builtIn(orders))
			if i%2 == 0 {
				documents += authentication(workloadIdentity)
			}
			text.WriteString(strings.ReplaceAll(documents, "name: auth", name))
		}
		b.Run(fmt.Sprint(triggers), func(b *testing.B) {
			for b.Loop() {
				if _, result := run(text.String()); result.Converted != triggers || len(result.Findings) != triggers/2 {
					b.Fatalf("converted %d with %d findings", result.Converted, len(result.Findings))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*triggers), "µs/trigger")
		})
	}
}
