// Package web lends the browser's stylesheets to the static figures, so that both look alike.
package web

import _ "embed"

var (
	//go:embed theme.css
	theme string
	//go:embed figure/scene.css
	scene string
)

// FigureCSS is all that a figure needs to stand alone.
func FigureCSS() string { return theme + scene }
