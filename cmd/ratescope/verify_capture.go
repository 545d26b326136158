package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/change/verify"
	"ratescope/internal/message"
	"ratescope/internal/model/policy"
	"ratescope/internal/traffic/conform"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/source"
)

func verifyCapture(cmd *cobra.Command, p *policy.Policy, path string, o verifyOptions) error {
	file, err := openInput(cmd, path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is neither a file nor a URL that starts with http:// or https://", path)
	} else if err != nil {
		return err
	}
	defer file.Close()
	capture := inspect.NewFile()
	capture.UsePolicy(p, o.host)
	if err := source.File(file, time.Now().Year())(capture.Add); err != nil {
		return err
	}
	report := capture.Outline()
	result := report.Policy
	if result.Checked+result.Unknown == 0 {
		return result.Summary
	}
	// These name the entries that were skipped or dropped.
	result.Messages = append(result.Messages, report.Messages[1:]...)
	if o.json {
		err = printJSON(cmd, result)
	} else {
		err = printText(cmd, conformText(result))
	}
	if err = errors.Join(err, writeJUnit(o.junit, []verify.Cell{conformCell(result)})); err != nil {
		return err
	}
	if result.Mismatches > 0 || o.strict && result.Doubts+result.Unknown > 0 {
		return findingError{errors.New("the policy does not explain the capture")}
	}
	return nil
}

func conformText(result *conform.Result) string {
	var text strings.Builder
	fmt.Fprintln(&text, result.Summary.Text)
	writeSentences(&text, "", result.Messages)
	for _, f := range result.Findings {
		fmt.Fprintf(&text, "\n%s\n  Entries: %s\n", f.Says.Text, entryList(f.Requests, f.Count))
	}
	return text.String()
}

// conformCell puts a capture's findings in the terms of a run. One that proves nothing counts as not tested.
func conformCell(result *conform.Result) verify.Cell {
	cell := verify.Cell{Title: message.New("name", "name", result.Host)}
	for _, f := range result.Findings {
		check := verify.Check{Status: verify.NotTested, Expected: f.Says, Observed: f.Says}
		if f.Proven {
			check.Status = verify.Failed
		}
		cell.Checks = append(cell.Checks, check)
	}
	if cell.Checks == nil && result.Checked > 0 {
		cell.Checks = []verify.Check{{Status: verify.Passed, Expected: result.Summary}}
	}
	return cell
}
