package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/message"
	"ratescope/internal/open"
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/response/paste"
	"ratescope/internal/response/reader"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/source"
)

func init() { commands = append(commands, newExplain) }

func newExplain() *cobra.Command {
	var asJSON bool
	var input diagnosis.Paste
	cmd := &cobra.Command{
		Use:   "explain FILE",
		Short: "Say why a response was refused, and when to retry",
		Long: "Say why a response was refused, and when to retry.\n\n" +
			"FILE, or - for standard input, holds up to 1 MB of curl's output, a log, an exception or a dump of headers.\n" +
			"Of an access log or a HAR file, it counts the refusals and explains the last.",
		Example: "  curl -si https://api.example.com/items | ratescope explain -\n  ratescope explain --now 2026-09-21T10:00:00Z error.log",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openInput(cmd, args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			input.Now = time.Now()
			if now, ok := reader.ParseMoment(input.Received, input.Now); ok {
				input.Now = now
			}
			d, lead, err := explainFile(file, input)
			if err != nil {
				return err
			}
			if asJSON {
				fmt.Fprint(cmd.ErrOrStderr(), lead)
				return printJSON(cmd, d)
			}
			return printText(cmd, lead+describeDiagnosis(d))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&input.Received, "now", "", "when the response arrived, as `RFC3339`; needed if it has no Date and is not fresh")
	cmd.Flags().StringVar(&input.URL, "url", "", "the request's `URL`, which tells the provider")
	return cmd
}

// explainFile diagnoses one response. Where the file records many, lead says which.
func explainFile(file io.Reader, input diagnosis.Paste) (d diagnosis.Diagnosis, lead string, err error) {
	var head bytes.Buffer
	text, err := textOf(io.TeeReader(file, &head), paste.MaxBytes)
	if err != nil {
		return d, "", err
	}
	input.Text = string(text)
	d, err = diagnosis.ExplainPaste(input)
	if kind := open.KindOf(head.Bytes()); kind != open.Log && kind != open.HAR && kind != open.Telemetry {
		return d, "", err
	}
	capture, unread := inspect.Read(source.File(io.MultiReader(&head, file), input.Now.Year()))
	if unread != nil || capture.Kept < 2 {
		return d, "", err
	}
	code, ids := "explain_log.refused", capture.List(inspect.Filter{All: true, RefusedOnly: true})
	if len(ids) == 0 {
		code, ids = "explain_log.none_refused", capture.List(inspect.Filter{All: true})
	}
	for _, id := range slices.Backward(ids) {
		if detail, _ := capture.Detail(id); detail.Diagnosis != nil {
			return *detail.Diagnosis, message.New(code, "refused", capture.Refused, "requests", capture.Kept).Text + "\n\n", nil
		}
	}
	return d, "", err
}

func describeDiagnosis(d diagnosis.Diagnosis) string {
	var out strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "\n%s\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	fmt.Fprintf(&out, "%s. %s (%s).\n%s\n", d.Summary.Text, d.Advice.Text, certaintyText(d.Certainty), d.Remedy.Text)
	section("When", timeLines(d))
	section("Evidence", evidenceLines(d))
	section("Budgets", budgetLines(d))
	var findings, headers []string
	for _, finding := range d.Findings {
		findings = append(findings, finding.Code+": "+finding.Message)
	}
	section("Findings", findings)
	for _, annotation := range d.Annotations {
		headers = append(headers, annotation.Header+": "+d.Headers[annotation.Index][1], "    "+annotation.Meaning)
	}
	section("Headers", headers)
	return out.String()
}

func certaintyText(certainty diagnosis.Certainty) string {
	return message.New("response.certainty." + string(certainty)).Text
}

func timeLines(d diagnosis.Diagnosis) (lines []string) {
	for _, step := range d.Timeline {
		lines = append(lines, step.Text)
	}
	if d.Clock.Note != nil && d.Clock.Source == "assumed" {
		lines = append(lines, d.Clock.Note.Text+" Use --now.")
	}
	return lines
}

func evidenceLines(d diagnosis.Diagnosis) (lines []string) {
	for _, evidence := range d.Evidence {
		label := evidence.About
		if evidence.Certainty != "" {
			label += ", " + certaintyText(evidence.Certainty)
		}
		lines = append(lines, fmt.Sprintf("%-17s%s", label+":", evidence.Text.Text))
	}
	return lines
}

func budgetLines(d diagnosis.Diagnosis) (lines []string) {
	for i, budget := range d.Budgets {
		if d.Limits[i].Refused {
			budget.Text += " " + message.New("response.refused").Text
		}
		lines = append(lines, budget.Text)
	}
	return lines
}
