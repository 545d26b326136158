// Package small holds the calls of embeds and of the playground's first screen, which both WebAssembly modules have.
// Every reader of a docs page downloads what it imports, so any other call belongs in the package wasmapi.
package small

import (
	"encoding/json"

	"ratescope/internal/message"
	"ratescope/internal/model/zone"
	"ratescope/internal/response/language"
	"ratescope/internal/wasmapi/call"
)

type catalogue struct {
	// Templates has the English of every code that the answering module can say.
	Templates map[string]string `json:"templates"`
}

func init() {
	call.Register("messages", func(call.None) (catalogue, error) { return catalogue{message.Catalogue()}, nil })
	call.RegisterBytes("zones.supply", supplyZones)
	call.RegisterBytes("languages.supply", supplyLanguages)
	// This lets a test see that a module, as it is shipped, recovers from a panic.
	call.Register("core.panic", func(call.None) (int, error) { return make([]int, 0)[len(message.Catalogue())], nil })
}

// supplyZones takes the site's zones file, after a call has failed with core.needs_zones.
func supplyZones(text []byte) (call.None, error) {
	var files map[string][]byte
	if err := json.Unmarshal(text, &files); err != nil {
		return call.None{}, err
	}
	zone.Supply(files)
	return call.None{}, nil
}

// supplyLanguages takes the site's languages file, after a call has failed with core.needs_languages.
func supplyLanguages(text []byte) (call.None, error) {
	var files map[string]string
	if err := json.Unmarshal(text, &files); err != nil {
		return call.None{}, err
	}
	language.Supply(files["cldr.txt"], files["words.txt"])
	return call.None{}, nil
}
