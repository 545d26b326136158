package main

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"ratescope/internal/serve"
)

// paceEnvironment gives the variables that point a command at the pacer. A vendor's is set only where that SDK would have
// called the upstream anyway, or the upstream is on this machine. Otherwise one vendor's key could be sent to another.
func paceEnvironment(upstream url.URL, pacerURL string, lookUp func(string) string) []string {
	variables := []string{"RATESCOPE_URL=" + pacerURL}
	for _, vendor := range slices.Sorted(maps.Keys(sdkVariables)) {
		sdk := sdkVariables[vendor]
		name := sdk.prefix + "_BASE_URL"
		base := strings.TrimSuffix(cmp.Or(lookUp(name), "https://api."+vendor+".com"+sdk.path), "/")
		if rest, isUnder := strings.CutPrefix(base+"/", upstream.String()+"/"); isUnder {
			variables = append(variables, name+"="+strings.TrimSuffix(pacerURL+"/"+rest, "/"))
		} else if serve.IsLoopback(upstream.Hostname()) && strings.HasSuffix(upstream.Path, sdk.path) {
			variables = append(variables, name+"="+pacerURL)
		} else if serve.IsLoopback(upstream.Hostname()) {
			variables = append(variables, name+"="+pacerURL+sdk.path)
		}
	}
	return variables
}
