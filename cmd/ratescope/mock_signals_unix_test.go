//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// startMock runs the command in this process, and returns the first line that it prints.
func startMock(t *testing.T, args ...string) (first string, ended chan error) {
	printed, out := io.Pipe()
	root, ended := newRoot(), make(chan error, 1)
	root.SetArgs(append([]string{"mock"}, args...))
	root.SetOut(out)
	root.SetErr(io.Discard)
	go func() {
		ended <- root.ExecuteContext(t.Context())
		out.Close()
	}()
	first, _ = bufio.NewReader(printed).ReadString('\n')
	go io.Copy(io.Discard, printed)
	return strings.TrimSpace(first), ended
}

func TestEverySignalThatEndsTheMockLeavesAWholeHAR(t *testing.T) {
	if !hangupIgnored && !slices.Contains(endingSignals(), os.Signal(syscall.SIGHUP)) {
		t.Fatal("a hangup is not caught")
	}
	for _, signal := range endingSignals() {
		har := filepath.Join(t.TempDir(), "run.har")
		first, ended := startMock(t, "--limit", "5/s", "--addr", "127.0.0.1:0", "--har", har)
		if _, err := os.Stat(har); err == nil {
			t.Error("a mock that is killed now leaves an empty file")
		}
		response, err := http.Get(strings.TrimPrefix(first, "Mock API: ") + "orders")
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		syscall.Kill(os.Getpid(), signal.(syscall.Signal))
		err = <-ended
		if text, _ := os.ReadFile(har); err != nil || !strings.Contains(string(text), "/orders") {
			t.Errorf("%v: got %v and %q", signal, err, text)
		}
	}
}

func TestNothingOfAnInterruptedCommandKeepsRunning(t *testing.T) {
	for name, c := range map[string]struct {
		script   string
		terminal bool
	}{
		"in the terminal's group": {"sleep 60 & echo $!; wait", true},
		"in a group of its own":   {"set -m; sleep 60 & echo $!; wait", false},
		"deaf to the signal":      {`(trap '' TERM; echo $BASHPID; exec sleep 60) & wait`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			child := exec.Command("bash", "-c", c.script)
			processes := newFamily(child)
			processes.sharesTerminal, child.SysProcAttr.Setpgid = c.terminal, !c.terminal
			printed, out, _ := os.Pipe()
			child.Stdout = out
			if err := child.Start(); err != nil {
				t.Fatal(err)
			}
			out.Close()
			var sleeper int
			fmt.Fscan(printed, &sleeper)
			processes.signal(syscall.SIGTERM, true)
			child.Wait()
			processes.end()
			if slices.ContainsFunc(runningProcesses(), func(p process) bool { return p.id == sleeper }) {
				t.Errorf("process %d still runs", sleeper)
			}
		})
	}
}
