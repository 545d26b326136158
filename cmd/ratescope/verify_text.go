package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"strings"

	"ratescope/internal/change/verify"
)

func statusInWords(status verify.Status) string {
	if status == verify.Failed {
		return "FAILED"
	}
	return strings.ReplaceAll(string(status), "_", " ")
}

func verifyText(report *verify.Report) string {
	var text strings.Builder
	fmt.Fprintln(&text, report.Summary.Text)
	for _, cell := range report.Cells {
		fmt.Fprintf(&text, "\n%s: %s", cell.Title.Text, statusInWords(cell.Status))
		if cell.Request != "" {
			fmt.Fprintf(&text, " (%s)", cell.Request)
		}
		width := 0
		for _, check := range cell.Checks {
			width = max(width, len(check.Expected.Text))
		}
		fmt.Fprintf(&text, "\n  %-10s  %-*s  %s\n", "", width, "Expected", "Observed")
		for _, check := range cell.Checks {
			fmt.Fprintf(&text, "  %-10s  %-*s  %s\n", statusInWords(check.Status), width, check.Expected.Text, check.Observed.Text)
		}
	}
	return text.String()
}

type junitNote struct {
	Message string `xml:"message,attr"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

// writeJUnit makes a test case of each check, and skips those that were not made. Without a path it does nothing.
func writeJUnit(path string, cells []verify.Cell) error {
	if path == "" {
		return nil
	}
	suite := junitSuite{Name: "ratescope verify"}
	for _, cell := range cells {
		for _, check := range cell.Checks {
			c := junitCase{Class: cell.Title.Text, Name: check.Expected.Text}
			switch note := (&junitNote{check.Observed.Text}); check.Status {
			case verify.Failed:
				c.Failure, suite.Failures = note, suite.Failures+1
			case verify.NotTested:
				c.Skipped, suite.Skipped = note, suite.Skipped+1
			}
			suite.Cases, suite.Tests = append(suite.Cases, c), suite.Tests+1
		}
	}
	data, err := xml.MarshalIndent(suite, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(data)+"\n"), 0o644)
}
