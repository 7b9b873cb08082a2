package cli

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// demoAudience presses Ctrl-C at the first replica count, which spares a test the demo's pace.
type demoAudience struct {
	strings.Builder
	interrupt func()
}

func (a *demoAudience) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "0 messages") {
		a.interrupt()
	}
	return a.Builder.Write(p)
}

func TestDemoCommand(t *testing.T) {
	const builtIn = "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: app}, spec: {triggers: [{type: azure-servicebus}]}}"
	for name, row := range map[string]struct {
		args           []string
		stdin          string
		code           int
		stdout, stderr string
	}{
		"its own scene": {stdout: "0 replicas\n\nStopped.\n"},
		"two files": {
			args:   []string{"-f", "../../examples/scaledjob.yaml", "--filename", "../../examples/triggerauthentication.yaml"},
			stdout: "0 Jobs\n\nStopped.\n",
		},
		"a built-in trigger": {args: []string{"-f", "-"}, stdin: builtIn, code: 1, stdout: "azscaler migrate -f -"},
		"broken YAML":        {args: []string{"-f", "-"}, stdin: "kind: [", code: 1, stderr: "<stdin>:1"},
		"a missing file":     {args: []string{"-f", "absent.yaml"}, code: 2, stderr: "absent.yaml"},
		"a file without -f":  {args: []string{"app.yaml"}, code: 2, stderr: "-f app.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			stdout, stderr := &demoAudience{interrupt: interrupt}, new(strings.Builder)
			code := Run(ctx, append([]string{"demo"}, row.args...), strings.NewReader(row.stdin), stdout, stderr)
			if code != row.code || !strings.Contains(stdout.String(), row.stdout) || !strings.Contains(stderr.String(), row.stderr) ||
				row.stderr == "" && stderr.Len() > 0 || strings.Contains(stdout.String(), "\x1b") {
				t.Errorf("exit %d, output %q, errors %q; want %d, %q without colour, and %q", code, stdout, stderr, row.code, row.stdout, row.stderr)
			}
		})
	}
}

func TestDemoShipsNoTestCode(t *testing.T) {
	const module = "github.com/azscaler/azscaler"
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"/cmd/azscaler").Output()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{module + "/internal/azuresim": true, module + "/internal/azuresim/amqppeer": false, "testing": false} {
		if got := slices.Contains(strings.Fields(string(listing)), path); got != want {
			t.Errorf("the binary imports %s: %v, want %v", path, got, want)
		}
	}
}
