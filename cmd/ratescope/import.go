package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/open"
)

func init() { commands = append(commands, newImport) }

func newImport() *cobra.Command {
	var failOn []string
	var asJSON bool
	short := "Show the limits of a configuration of " + gateway.Titles() + ", find its mistakes, and print it as a scenario"
	cmd := &cobra.Command{
		Use:   "import POLICY",
		Short: short,
		Long: short + ".\n\nPOLICY is a gateway's file or folder, a scenario, a preset or a rate.\n" +
			"The scenario goes to standard output. The table, what is unknown and the traps go to standard error.",
		Example: "  ratescope import /etc/nginx > limits.json\n  nginx -T | ratescope import -\n" +
			"  ratescope import --fail-on error,unknown --set RATE=10 haproxy.cfg.j2 > /dev/null",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completePresets,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := gateway.CheckFailOn(failOn); err != nil {
				return err
			}
			imported, err := openWith(cmd, args[0], open.Review)
			if err != nil {
				annotateFault(cmd, args[0], err)
				return err
			}
			if asJSON {
				err = printJSON(cmd, imported)
			} else if err = printJSON(cmd, imported.Scenario); err == nil {
				_, err = fmt.Fprint(cmd.ErrOrStderr(), printable(describeImport(imported, errorWidth())))
			}
			annotateImport(cmd, args[0], imported, failOn)
			if failed := imported.Fails(failOn); err == nil && failed != nil {
				return findingError{fmt.Errorf("found %s", strings.Join(failed, ", "))}
			}
			return err
		},
	}
	addPolicyFlags(cmd)
	cmd.Flags().StringSliceVar(&failOn, "fail-on", nil, "exit with status 1 on these `CODES` of traps, on a severity (error, warning, hint) or worse, on unknown, or on any")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the scenario, the table and the traps as one JSON object")
	return cmd
}

// errorWidth is that of the terminal on standard error, or one that suits a build's log.
func errorWidth() int {
	width, _, _ := term.GetSize(int(os.Stderr.Fd()))
	return cmp.Or(max(width, 0), 120)
}

func describeImport(imported *gateway.Imported, width int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n\n%s", cmp.Or(imported.Scenario.Name, "Limits"), imported.Table.Text(width))
	if !imported.Table.Complete {
		text.WriteString("There are too many cases to combine them all, so the table may lack some exceptions.\n")
	}
	section := func(heading string, notes []config.Note) {
		if len(notes) > 0 {
			fmt.Fprintf(&text, "\n%s\n", heading)
		}
		for _, note := range notes {
			fmt.Fprintln(&text, " ", note.Sentence().Text)
		}
	}
	section("Unknown", imported.Unknown)
	if names := unsetNames(imported); names != nil {
		fmt.Fprintln(&text, " ", setHint(names))
	}
	if len(imported.Traps) > 0 {
		text.WriteString("\nTraps\n")
	}
	for _, trap := range imported.Traps {
		fmt.Fprintf(&text, "  %s [%s] %s\n    Fix: %s\n", trap.Severity, trap.Code, trap.Sentence().Text, trap.Fix.Text)
	}
	section("Explanation", imported.Explanation)
	if len(imported.Sites) > 1 && imported.Site == "" {
		fmt.Fprintf(&text, "\n--site NAME shows one site alone: %s\n", config.Listed(imported.Sites))
	}
	return text.String()
}

func unsetNames(imported *gateway.Imported) (names []string) {
	for _, placeholder := range imported.Placeholders {
		if placeholder.Source == "unset" && !slices.Contains(names, placeholder.Name) {
			names = append(names, placeholder.Name)
		}
	}
	return names
}
