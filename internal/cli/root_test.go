package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWrongUseExitsWithTwoAndSaysEverything(t *testing.T) {
	badConfig := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(badConfig, []byte("grants: [{identity: system}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	tests := []struct {
		name string
		args []string
		env  map[string]string
		want []string
	}{
		{"an unknown command", []string{"serv"}, nil, []string{`unknown command "serv"`, "serve"}},
		{"an unknown flag", []string{"serve", "--port=1"}, nil, []string{"unknown flag: --port", "azscaler serve --help"}},
		{"an argument too many", []string{"version", "now"}, nil, []string{`"now"`}},
		{
			"bad flags, config and environment at once",
			[]string{
				"serve", "--refresh=1ms", "--max-stale=0", "--max-calls-per-second=NaN", "--tls-key=key.pem",
				"--log-level=loud", "--log-format=xml", "--namespaces=shop,Team_B", "--config=" + badConfig,
			},
			map[string]string{"AZURE_CLIENT_SECRET": "hunter2", "AZURE_ENVIRONMENT": "Mars"},
			[]string{
				"--refresh is 1ms", "--max-stale is 0s", "--max-calls-per-second is NaN", "both --tls-cert and --tls-key",
				`--log-level is "loud"`, `--log-format is "xml"`, `--namespaces holds "Team_B"`, "grants[0].hosts is missing",
				"without AZURE_CLIENT_ID", `AZURE_ENVIRONMENT is "Mars"`, "no cluster to connect to",
			},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("KUBECONFIG", os.DevNull)
			t.Setenv("KUBERNETES_SERVICE_HOST", "")
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			var stdout, stderr strings.Builder
			if code := Run(t.Context(), test.args, nil, &stdout, &stderr); code != 2 || stdout.Len() > 0 {
				t.Errorf("exit %d with output %q, want 2 and none", code, &stdout)
			}
			for _, want := range test.want {
				if !strings.Contains(stderr.String(), want) {
					t.Errorf("want %q in:\n%s", want, &stderr)
				}
			}
			if strings.Contains(stderr.String(), "hunter2") {
				t.Errorf("the secret is printed:\n%s", &stderr)
			}
		})
	}
}

func TestVersionPrintsWhatTheBuildSet(t *testing.T) {
	version, commit = "1.2.3", "abc123"
	t.Cleanup(func() { version, commit = "", "" })
	for _, arg := range []string{"version", "--version"} {
		var output strings.Builder
		if code := Run(t.Context(), []string{arg}, nil, &output, &output); code != 0 || output.String() != "azscaler 1.2.3, commit abc123\n" {
			t.Errorf("%s: exit %d with %q", arg, code, &output)
		}
	}
}
