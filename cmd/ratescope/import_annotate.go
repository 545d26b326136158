package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
)

// annotateImport marks each trap's line in GitHub Actions. What fails the build is an error there.
func annotateImport(cmd *cobra.Command, source string, imported *gateway.Imported, failOn []string) {
	levels := map[config.Severity]string{config.Error: "error", config.Warning: "warning", config.Hint: "notice"}
	for _, note := range imported.Unknown {
		level := "warning"
		if gateway.NamesUnknown(failOn) {
			level = "error"
		}
		annotate(cmd, source, level, gateway.FailOnUnknown, note, note.Says.Text)
	}
	for _, trap := range imported.Traps {
		level := levels[trap.Severity]
		if gateway.IsNamed(trap, failOn) {
			level = "error"
		}
		annotate(cmd, source, level, trap.Code, trap.Note, trap.Says.Text+" "+trap.Fix.Text)
	}
}

// annotateFault marks the line at which a file could not be read.
func annotateFault(cmd *cobra.Command, source string, err error) {
	fault, _ := errors.AsType[message.Message](err)
	if place, says := config.PlaceOf(fault); place.Line > 0 {
		annotate(cmd, source, "error", says.Code, config.Note{Place: place}, says.Text)
	}
}

var (
	escapeText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotate writes to standard error, which the runner reads too, so that the scenario can be sent to a file.
func annotate(cmd *cobra.Command, source, level, title string, at config.Note, text string) {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	for _, line := range append([]int{at.Line}, at.MoreLines...) {
		properties := "title=" + escapeProperty.Replace(title)
		if file := fileInRepository(source, at.File); file != "" && line > 0 {
			properties = "file=" + escapeProperty.Replace(file) + ",line=" + strconv.Itoa(line) + "," + properties
		}
		fmt.Fprintln(cmd.ErrOrStderr(), printable("::"+level+" "+properties+"::"+escapeText.Replace(text)))
	}
}

// fileInRepository is a note's file as GitHub names it, or "" if it is not on disk.
func fileInRepository(source, name string) string {
	path := source
	if filepath.IsAbs(name) {
		path = name
	} else if name != "" {
		path = filepath.Join(policyFolder(source), name)
	}
	if source == "-" || !isRegular(path) {
		return ""
	}
	absolute, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(filepath.Clean(path))
}
