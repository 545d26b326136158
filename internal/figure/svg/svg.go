// Package svg writes a poster as a file. It uses no template library, so that the full WebAssembly module can have it.
package svg

import (
	_ "embed"
	"fmt"
	"html"
	"strings"
	"unicode"

	"ratescope/internal/figure"
)

// The pages use these same stylesheets, so a file looks like the live figure.
var (
	//go:embed theme.css
	themeCSS string
	//go:embed scene.css
	sceneCSS string
)

const schemes = ":root{color-scheme:light dark}#light:target{color-scheme:light}#dark:target{color-scheme:dark}"

// File stands alone, and follows the reader's colour scheme unless its address ends in #light or #dark.
func File(poster figure.Poster) string {
	var file strings.Builder
	fmt.Fprintf(&file, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d"`,
		poster.Width, poster.Height)
	fmt.Fprintf(&file, ` role="img" aria-label="%s">`, text(poster.Description))
	fmt.Fprintf(&file, `<style>%s%s</style><g id="light"><g id="dark">`, schemes, strings.Join(strings.Fields(themeCSS+sceneCSS), " "))
	fmt.Fprintf(&file, `<path class="backdrop" d="M0 0H%dV%dH0z"></path>`, poster.Width, poster.Height)
	for _, part := range poster.Parts {
		fmt.Fprintf(&file, `<g transform="translate(%d %d)">`, part.X, part.Y)
		for _, shape := range part.Scene.Shapes {
			fmt.Fprintf(&file, `<path class="%s" d="%s"></path>`, shape.Class, shape.Path)
		}
		for _, label := range part.Scene.Labels {
			fmt.Fprintf(&file, `<text class="%s" x="%d" y="%d">%s</text>`, label.Class, label.X, label.Y, text(label.Text.Text))
		}
		file.WriteString("</g>")
	}
	return file.String() + "</g></g></svg>"
}

// text drops the characters that XML cannot hold, even escaped, and those that would reverse the text after them.
func text(raw string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF || r >= 0x202A && r <= 0x202E {
			return -1
		}
		return r
	}, raw))
}
