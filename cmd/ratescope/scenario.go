package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"ratescope/internal/gateway"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/open"
	"ratescope/internal/presets"
)

// readScenario takes a preset's name, or a scenario's or a gateway's file or "-", and prints any warnings.
// A file named like a preset is ./NAME.
func readScenario(cmd *cobra.Command, source string) (scenario.Scenario, []message.Message, error) {
	text, notPreset := presets.Text(source)
	if notPreset != nil {
		var err error
		text, err = readText(cmd, source, scenario.MaxBytes)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s is neither a file nor a preset (%s)", source, strings.Join(presets.Names, ", "))
		}
		if err != nil {
			return scenario.Scenario{}, nil, err
		}
	}
	opened, err := open.Text(text, gateway.ImportOptions{Include: includesOf(cmd, source)})
	for _, warning := range opened.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", printable(warning.Text))
	}
	return opened.Scenario, opened.Warnings, err
}

func completePresets(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return presets.Names, cobra.ShellCompDirectiveDefault
}
