package figure

import (
	"math"
	"slices"
	"strconv"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// Scene is a drawing in pixels. svg/scene.css styles its classes.
type Scene struct {
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Shapes []Shape `json:"shapes"`
	Labels []Label `json:"labels"`
}

// Shape is an SVG path.
type Shape struct {
	Class string `json:"class"`
	Path  string `json:"path"`
}

// Label is one line of text. Its class may include "middle" or "end" to anchor it.
type Label struct {
	X     int             `json:"x"`
	Y     int             `json:"y"`
	Class string          `json:"class"`
	Text  message.Message `json:"text"`
	// Shorter is for when Text is too wide. Only what writes a label knows its language and font, and so fits it.
	Shorter *message.Message `json:"shorter,omitempty"`
}

func (s *Scene) draw(class string, p path) {
	if len(p) > 0 {
		s.Shapes = append(s.Shapes, Shape{class, string(p)})
	}
}

func (s *Scene) write(class string, x, y float64, text message.Message) {
	s.Labels = append(s.Labels, Label{X: int(x), Y: int(y), Class: class, Text: text})
}

// path is SVG path data, to a tenth of a pixel.
type path []byte

func (p *path) add(command byte, numbers ...float64) {
	*p = append(*p, command)
	for i, number := range numbers {
		tenths := int64(math.Round(number * 10))
		if tenths < 0 {
			*p, tenths = append(*p, '-'), -tenths
		} else if i > 0 {
			*p = append(*p, ' ')
		}
		if *p = strconv.AppendInt(*p, tenths/10, 10); tenths%10 != 0 {
			*p = append(*p, '.', byte('0'+tenths%10))
		}
	}
}

func (p *path) line(x1, y1, x2, y2 float64) {
	p.add('M', x1, y1)
	p.add('L', x2, y2)
}

func (p *path) box(x, y, width, height float64) {
	p.add('M', x, y)
	p.add('h', width)
	p.add('v', height)
	p.add('h', -width)
	p.add('z')
}

// The kinds differ by shape as well as by colour: a dot, a diamond, a cross, a hollow square and a triangle.
var (
	kindNames = [kinds]string{"admitted", "retried", "refused", "failed", "held"}
	glyphs    = [kinds]string{
		"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
		"m0-4l4 4-4 4-4-4z",
		"m-2.6-2.6l5.2 5.2m0-5.2l-5.2 5.2",
		"m-2.5-2.5h5v5h-5z",
		"m-3-3.6l6.6 3.6-6.6 3.6z",
	}
)

func (p *path) glyph(kind Kind, x, y float64) {
	p.add('M', x, y)
	*p = append(*p, glyphs[kind]...)
}

// LegendEntry names one kind of mark, and draws it around the origin.
type LegendEntry struct {
	Shape Shape           `json:"shape"`
	Text  message.Message `json:"text"`
}

// legend is in the order of Kind. It ends before Held unless some server has a queue.
func legend(s *scenario.Scenario) []LegendEntry {
	entries := make([]LegendEntry, Held, kinds)
	for _, server := range s.Servers {
		if slices.ContainsFunc(server.Limits, func(limit scenario.Limit) bool { return limit.Holds() }) {
			entries = entries[:kinds]
		}
	}
	for kind, name := range kindNames[:len(entries)] {
		entries[kind] = LegendEntry{Shape{"mark " + name, "M0 0" + glyphs[kind]}, message.New("figure." + name)}
	}
	return entries
}
