package cluster

import "syscall"

// diesWithParent covers the ends that run no clean-up: a panic, a timeout, a kill.
func diesWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
