package cli

import (
	"strings"
	"testing"
)

func TestSetupNeedsAClusterOnlyForTheIssuer(t *testing.T) {
	const line = "setup -g prod -n shop --servicebus acme --queue orders"
	if code, stdout, stderr := runLine(t, "", line); code != 1 || stdout != "" || !strings.Contains(stderr, "Or give --issuer") {
		t.Errorf("exit %d with %q and %q", code, stdout, stderr)
	}
	for flags, want := range map[string]string{"--cleanup=false": "\nissuer=https://issuer.example/\n", "--cleanup": "identity delete"} {
		if code, stdout, stderr := runLine(t, "", line+" --issuer https://issuer.example/ "+flags); code != 0 || !strings.Contains(stdout, want) || stderr != "" {
			t.Errorf("exit %d with %q and %q", code, stdout, stderr)
		}
	}
}
