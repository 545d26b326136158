package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText reads a file, or standard input for "-", as UTF-8 or as its byte order mark says.
// It stops one byte past the limit, so that the core can refuse the input and name the limit.
func readText(cmd *cobra.Command, path string, limit int) ([]byte, error) {
	source, err := openInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return textOf(source, limit)
}

func openInput(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(path)
}

func textOf(source io.Reader, limit int) ([]byte, error) {
	decoded := transform.NewReader(source, encoding.BOMOverride(encoding.UTF8.NewDecoder()))
	return io.ReadAll(io.LimitReader(decoded, int64(limit)+1))
}

// printable replaces what a terminal would obey: control characters and direction overrides.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// printText is the only way that text for people reaches the terminal.
func printText(cmd *cobra.Command, text string) error {
	_, err := io.WriteString(cmd.OutOrStdout(), printable(text))
	return err
}

func printJSON(cmd *cobra.Command, value any) error {
	text, err := indentedJSON(value, "")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

// indentedJSON also escapes what encoding/json leaves raw and terminals obey: 8-bit controls and direction overrides.
func indentedJSON(value any, prefix string) (string, error) {
	data, err := json.MarshalIndent(value, prefix, "  ")
	var text strings.Builder
	text.Grow(len(data))
	for _, r := range string(data) {
		if r >= 0x7f && (r <= 0x9f || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String(), err
}
