package cluster

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// T is the part of testing.TB that the harness uses. Whatever is started with a T is stopped when
// that T ends.
type T interface {
	Helper()
	Name() string
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Failed() bool
	Cleanup(func())
}

// Suite is a T that lasts as long as the test binary, for what all its tests share.
type Suite struct {
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// Run runs the tests, stops what was started with the suite, and returns the exit code.
func (s *Suite) Run(m *testing.M) int {
	code := m.Run()
	s.failed.Store(code != 0)
	s.cleanUp()
	return code
}

// Helper does nothing: a suite prints no line numbers.
func (*Suite) Helper() {}

// Name names the suite.
func (*Suite) Name() string { return "suite" }

// Logf prints a line on standard error.
func (*Suite) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// Fatalf ends the test binary, since no test can pass without what they share.
func (s *Suite) Fatalf(format string, args ...any) {
	s.Logf(format, args...)
	s.failed.Store(true)
	s.cleanUp()
	os.Exit(1)
}

// Failed reports whether the set-up or any test failed.
func (s *Suite) Failed() bool { return s.failed.Load() }

// Cleanup registers f to run after the last test, latest first.
func (s *Suite) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *Suite) cleanUp() {
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	for _, f := range slices.Backward(cleanups) {
		f()
	}
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
