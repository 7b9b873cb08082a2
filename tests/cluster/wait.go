package cluster

import "time"

const (
	// patience is far more than any step needs, so that a busy machine does not fail a test.
	patience     = 3 * time.Minute
	pollInterval = 250 * time.Millisecond
)

// Eventually calls check until it returns nil. If that takes too long, the test fails with the last error.
func Eventually(t T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("still after %v: %v", patience, err)
		}
		time.Sleep(pollInterval)
	}
}

// Throughout calls check again and again for a while, and fails the test at its first error.
func Throughout(t T, while time.Duration, check func() error) {
	t.Helper()
	for end := time.Now().Add(while); time.Now().Before(end); time.Sleep(pollInterval) {
		must(t, check())
	}
	must(t, check())
}
