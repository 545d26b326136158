package figure

import (
	"strings"
	"unicode/utf8"

	"ratescope/internal/message"
)

// Poster is a whole figure as a still picture: scenes stacked from top to bottom, words included.
type Poster struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Description says in words what the picture shows.
	Description string `json:"description"`
	Parts       []Part `json:"parts"`
}

// Part is a scene, and where its top left corner goes.
type Part struct {
	X     int   `json:"x"`
	Y     int   `json:"y"`
	Scene Scene `json:"scene"`
}

const (
	posterPadding = 12
	lineHeight    = 18
	// characterWidth is a safe average for the 13 px sentences, as SVG cannot wrap text itself.
	characterWidth = 6.9
)

// Poster lays out the figure with its titles, sentences and legend, in English.
func (f *Figure) Poster() Poster {
	p := Poster{Width: f.Width + 2*posterPadding, Height: posterPadding}
	var description []string
	for _, panel := range f.Panels {
		var sentences []string
		for _, sentence := range panel.Result.Sentences {
			sentences = append(sentences, sentence.Text)
		}
		text := strings.Join(sentences, " ")
		description = append(description, panel.Title.Text+": "+text)
		p.add(heading(panel.Title, wrap(text, int(float64(f.Width)/characterWidth))))
		p.add(panel.Scene)
		p.Height += 8
	}
	p.add(f.legendScene())
	p.Height += posterPadding
	p.Description = strings.Join(description, " ")
	return p
}

func (p *Poster) add(scene Scene) {
	p.Parts = append(p.Parts, Part{X: posterPadding, Y: p.Height, Scene: scene})
	p.Height += scene.Height
}

func heading(title message.Message, lines []string) Scene {
	scene := Scene{Height: lineHeight*(len(lines)+1) + 6, Shapes: []Shape{}}
	scene.write("title", leftMargin, 14, title)
	for i, line := range lines {
		scene.write("sentence", leftMargin, float64(14+lineHeight*(i+1)), message.New("name", "name", line))
	}
	return scene
}

func wrap(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func (f *Figure) legendScene() Scene {
	scene, x, y := Scene{}, leftMargin+4, 8
	for kind, entry := range f.Legend {
		width := 28 + 6*len(entry.Text.Text)
		if x+width > f.Width {
			x, y = leftMargin+4, y+lineHeight
		}
		var glyph path
		glyph.glyph(Kind(kind), float64(x), float64(y))
		scene.draw(entry.Shape.Class, glyph)
		scene.write("note", float64(x+9), float64(y+4), entry.Text)
		x += width
	}
	scene.Height = y + 8
	return scene
}
