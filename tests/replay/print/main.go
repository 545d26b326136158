// Command print writes the plans of all presets as JSON, for the tests that drive real servers.
package main

import (
	"encoding/json"
	"log"
	"os"

	"ratescope/tests/replay"
)

func main() {
	plans, err := replay.Presets()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(plans)
	}
	if err != nil {
		log.Fatal(err)
	}
}
