//go:build unix

package main

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/term"
)

// family is a command and the processes that it starts. Neither npm nor a shell passes a signal on to those.
type family struct {
	child *exec.Cmd
	// sharesTerminal says that the child is in our process group, as it must be to read the terminal.
	sharesTerminal bool
	// known has the members seen so far, since a process whose parent has ended can no longer be traced to the child.
	known map[int]bool
}

// newFamily must be called before the child starts.
func newFamily(child *exec.Cmd) *family {
	f := &family{child: child, sharesTerminal: term.IsTerminal(int(os.Stdin.Fd())), known: map[int]bool{}}
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: !f.sharesTerminal}
	return f
}

// signal passes a signal on to every member.
func (f *family) signal(received os.Signal, isFirst bool) {
	f.known[f.child.Process.Pid] = true
	members := f.members()
	// The terminal has sent the Ctrl-C already, and many programs take a second one as an order to skip their cleaning up.
	if f.sharesTerminal && received == os.Interrupt && isFirst {
		return
	}
	if len(members) == 0 {
		f.child.Process.Signal(received)
	}
	for _, id := range members {
		syscall.Kill(id, received.(syscall.Signal))
	}
}

// end is for an interrupted command that has exited. What it left running gets time to clean up, and is then made to stop.
func (f *family) end() {
	f.await()
	for _, next := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for _, id := range f.members() {
			syscall.Kill(id, next)
		}
		f.await()
	}
}

func (f *family) await() {
	const patience, step = 2 * time.Second, 50 * time.Millisecond
	for start := time.Now(); len(f.members()) > 0 && time.Since(start) < patience; {
		time.Sleep(step)
	}
}

// members finds the running processes that are known, are in the child's own group, or descend from one that is.
func (f *family) members() (ids []int) {
	running, found := runningProcesses(), map[int]bool{}
	for grew := true; grew; {
		grew = false
		for _, p := range running {
			if !found[p.id] && (f.known[p.id] || found[p.parent] || p.group == f.child.Process.Pid) {
				found[p.id], ids, grew = true, append(ids, p.id), true
			}
		}
	}
	f.known = found
	return ids
}
