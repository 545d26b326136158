//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

type process struct{ id, parent, group int }

// runningProcesses leaves out those that have ended and only wait to be reaped.
func runningProcesses() (running []process) {
	for _, line := range processTable() {
		var p process
		var state string
		if _, err := fmt.Sscan(line, &p.id, &state, &p.parent, &p.group); err == nil && state[0] != 'Z' {
			running = append(running, p)
		}
	}
	return running
}

// processTable has a line for each process, which starts with its id, state, parent and group. Linux containers often lack ps.
func processTable() (lines []string) {
	if runtime.GOOS != "linux" {
		table, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "state=", "-o", "ppid=", "-o", "pgid=").Output()
		return strings.Split(string(table), "\n")
	}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		// The name that follows the id is in brackets, and may hold anything.
		if id, rest, found := strings.Cut(string(stat), " "); found {
			lines = append(lines, id+rest[strings.LastIndexByte(rest, ')')+1:])
		}
	}
	return lines
}
