package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// Process is a program that runs in the background. It can be stopped and started again with the
// same arguments, and its log goes on across restarts.
type Process struct {
	command func() *exec.Cmd
	ready   func() error
	logFile string

	cmd    *exec.Cmd
	exited chan struct{}
}

// newProcess prepares a program without starting it. It is killed when t ends.
func (c *Cluster) newProcess(t T, name string, command func() *exec.Cmd, ready func() error) *Process {
	t.Helper()
	p := &Process{command: command, ready: ready, logFile: c.WriteFile(t, name+".log", "")}
	t.Cleanup(p.Kill)
	return p
}

// Start starts the program and waits until it is ready.
func (p *Process) Start(t T) {
	t.Helper()
	log, err := os.OpenFile(p.logFile, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer log.Close()

	cmd, exited := p.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // The outcome is kept in cmd.ProcessState.
		close(exited)
	}()

	Eventually(t, func() error {
		if !p.Running() {
			t.Fatalf("%s ended with %v:\n%s", filepath.Base(cmd.Path), cmd.ProcessState, tail(p.Log(t)))
		}
		if err := p.ready(); err != nil {
			return fmt.Errorf("%s is not ready (see %s): %w", filepath.Base(cmd.Path), p.logFile, err)
		}
		return nil
	})
}

// Stop sends SIGTERM, as the kubelet does, and fails the test unless the program ends with status 0.
func (p *Process) Stop(t T) {
	t.Helper()
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-p.exited:
	case <-time.After(patience(t)):
		t.Fatalf("%s ignored SIGTERM", p.cmd.Path)
	}
	if !p.cmd.ProcessState.Success() {
		t.Fatalf("%s ended with %v:\n%s", p.cmd.Path, p.cmd.ProcessState, tail(p.Log(t)))
	}
}

// Kill ends the program at once, as a crash does.
func (p *Process) Kill() {
	if p.Running() {
		_ = p.cmd.Process.Kill() // It fails only if the program has just ended.
		<-p.exited
	}
}

// Running reports whether the program has started and not yet ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// PID is the process ID of the latest start.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns all that the program has printed.
func (p *Process) Log(t T) string {
	t.Helper()
	log, err := os.ReadFile(p.logFile)
	must(t, err)
	return string(log)
}

func tail(log string) string { return log[max(0, len(log)-4000):] }

var takenPorts sync.Map

// freePort picks a port below the range that the kernel gives to outgoing connections, so that it
// is still free when a program binds it later, or again after a restart.
func freePort(t T) string {
	t.Helper()
	for range 1000 {
		port := strconv.Itoa(10000 + rand.IntN(22000))
		if _, taken := takenPorts.LoadOrStore(port, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatalf("found no free port on loopback")
	return ""
}

func loopback(port string) string { return "127.0.0.1:" + port }
