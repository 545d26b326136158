package docspage

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"path"
	"slices"
	"strings"

	"ratescope/internal/figure"
	"ratescope/internal/figure/svg"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

const (
	// imageWidth can still be read on a phone.
	imageWidth = 360
	// maxTrafficBytes bounds the clients that a page carries. More are most likely a recording.
	maxTrafficBytes = 4000
)

// published is the scenario without what its writer may not want the API's users to see.
func (p *Page) published() scenario.Scenario {
	s, server := p.scenario, withoutExempt(*p.server)
	server.Replicas, server.Balancing, server.Caller, server.Values = 0, "", match.Caller{}, nil
	if hasConditions(&server) {
		return p.usualCaller(server)
	}
	s.Schema, s.Name, s.Notes, s.Servers = "", "", nil, []scenario.Server{server}
	traffic, _ := json.Marshal(s.Clients)
	if len(traffic) > maxTrafficBytes || slices.ContainsFunc(s.Clients, hasRealAddress) {
		s.Clients = nil
	}
	s.Clients = anonymous(s.Clients)
	return s
}

// anonymous numbers the keys and accounts, which may be real ones. Clients that shared one still do.
func anonymous(clients []scenario.Client) []scenario.Client {
	clients = slices.Clone(clients)
	aliases := map[string]string{"": ""}
	for i := range clients {
		for _, name := range [...]*string{&clients[i].Key, &clients[i].Account} {
			if _, known := aliases[*name]; !known {
				aliases[*name] = fmt.Sprint("caller-", len(aliases))
			}
			*name = aliases[*name]
		}
	}
	return clients
}

// exampleNetworks are set aside for documentation.
var exampleNetworks = []string{"192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:"}

func hasRealAddress(client scenario.Client) bool {
	return client.IP != "" && !slices.ContainsFunc(exampleNetworks, func(prefix string) bool { return strings.HasPrefix(client.IP, prefix) })
}

// figure is the live figure's tag, with an image inside for a site that runs no script.
func (p *Page) figure() (tag, imageFile string, err error) {
	s := p.published()
	drawn, err := figure.Draw(s, figure.View{Width: imageWidth})
	if err != nil {
		return "", "", err
	}
	image := svg.File(drawn.PosterIn(p.figureVoice))
	address := "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(image))
	if p.options.Image != "" {
		name := path.Base(strings.ReplaceAll(p.options.Image, `\`, "/"))
		address, imageFile = "./"+html.EscapeString(url.PathEscape(name)), image
		p.note("docs.image_beside", "file", name)
	} else {
		p.note("docs.image_inside")
	}
	p.note("docs.needs_script")
	const layout = "<div>\n<rate-scope lang=%q outline=%q share=%q>\n<img alt=\"%s\" src=%q />\n</rate-scope>\n</div>"
	outline := strings.Trim(fmt.Sprint(drawn.Outline(p.figureVoice)), "[]")
	return fmt.Sprintf(layout, p.voice.Tag, outline, share(s), html.EscapeString(p.say("figure_alt")), address), imageFile, nil
}

// share is the form that web/share.ts reads.
func share(s scenario.Scenario) string {
	text, _ := json.Marshal(s)
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, _ = writer.Write(text)
	_ = writer.Close()
	return "1." + base64.RawURLEncoding.EncodeToString(packed.Bytes())
}
