package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ratescope/internal/export"
	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/model/scenario"
)

// exportInto prints a patch for a user's own file or folder, and reports whether the patched files fall short of the policy.
func exportInto(cmd *cobra.Command, into string, s scenario.Scenario, options export.Options, asJSON bool) (differs bool, err error) {
	if into == "-" {
		return false, errors.New("--into needs a file or a folder, since a patch names its files")
	}
	folder := policyFolder(into)
	patch, err := openWith(cmd, into, func(files []config.File, read gateway.ImportOptions) (*export.Patch, error) {
		if len(files) == 1 && files[0].Name == "" {
			files[0].Name = filepath.Base(into)
		}
		return export.Into(export.Own{Files: files, ImportOptions: read, RealName: realNameIn(folder)}, s, options)
	})
	if err != nil {
		return false, err
	}
	differs = len(patch.ByHand)+len(patch.Differences) > 0
	if asJSON {
		return differs, printJSON(cmd, patch)
	}
	// A patch must keep every byte of its files, such as the returns at their lines' ends.
	if _, err := fmt.Fprint(cmd.OutOrStdout(), patch.Text); err != nil {
		return differs, err
	}
	_, err = fmt.Fprint(cmd.ErrOrStderr(), printable(describePatch(patch)))
	return differs, err
}

// realNameIn follows links, such as those in sites-enabled, since patch refuses to.
func realNameIn(folder string) func(string) string {
	real := func(path string) string {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		path, _ = filepath.Abs(path)
		return path
	}
	return func(name string) string {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(folder, name)
		}
		if relative, err := filepath.Rel(real(folder), real(path)); err == nil {
			return filepath.ToSlash(relative)
		}
		return name
	}
}

func describePatch(patch *export.Patch) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n", patch.Says.Text)
	for _, left := range patch.ByHand {
		fmt.Fprintln(&text, " ", left.Says.Text)
		for line := range strings.Lines(left.Lines) {
			text.WriteString("    " + line)
		}
	}
	text.WriteString(describeDifferences(patch.Differences))
	for _, note := range patch.Notes {
		fmt.Fprintln(&text, " ", note.Text)
	}
	return text.String()
}
