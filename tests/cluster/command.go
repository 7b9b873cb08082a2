package cluster

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const toolsHint = `run: eval "$(tests/tools/provide)"`

// Command prepares a program to run as the cluster's administrator. It inherits nothing from the
// test's environment, and reaches Azure only through the simulator. Append to Env to add to that.
func (c *Cluster) Command(t T, program string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatalf("%v; %s", err, toolsHint)
	}
	cmd := exec.Command(path, args...)
	cmd.SysProcAttr = diesWithParent()
	cmd.Env = slices.Concat(c.azureEnv, []string{
		"HOME=" + c.dir,
		"TMPDIR=" + c.dir,
		// KEDA signs in with the az command if it finds one, so PATH leads to no program.
		"PATH=" + filepath.Join(c.dir, "nothing"),
		"KUBECONFIG=" + c.Kubeconfig,
	})
	return cmd
}

// Kubectl runs kubectl and returns its standard output. A failure fails the test.
func (c *Cluster) Kubectl(t T, args ...string) string {
	t.Helper()
	return output(t, c.Command(t, "kubectl", args...))
}

// Helm runs helm and returns its standard output. A failure fails the test.
func (c *Cluster) Helm(t T, args ...string) string {
	t.Helper()
	return output(t, c.Command(t, "helm", args...))
}

// Apply applies YAML documents. Objects that name no namespace go into the given one, if any.
func (c *Cluster) Apply(t T, namespace string, documents ...string) {
	t.Helper()
	cmd := c.Command(t, "kubectl", "apply", "--server-side", "--force-conflicts", "--namespace="+namespace, "--filename=-")
	// Without a leading marker, kubectl takes a first document in flow style for JSON.
	cmd.Stdin = strings.NewReader("---\n" + strings.Join(documents, "\n---\n"))
	output(t, cmd)
}

// WriteFile writes a file in a new folder that lasts as long as the cluster, and returns its path.
func (c *Cluster) WriteFile(t T, name, content string) string {
	t.Helper()
	dir, err := os.MkdirTemp(c.dir, name+"-")
	must(t, err)
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func output(t T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}
