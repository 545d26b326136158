//go:build !unix

package main

import (
	"os"
	"os/exec"
	"strconv"
)

// family is a command and the processes that it starts.
type family struct{ child *exec.Cmd }

func newFamily(child *exec.Cmd) *family { return &family{child} }

// signal ends them all. The console gives them a Ctrl-C by itself, and no other signal can be sent.
func (f *family) signal(received os.Signal, isFirst bool) {
	if received == os.Interrupt && isFirst {
		return
	}
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(f.child.Process.Pid)).Run() != nil {
		f.child.Process.Kill()
	}
}

// end has nothing to do here, as the children of a command that has ended cannot be found.
func (f *family) end() {}
