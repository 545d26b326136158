package gateway

import (
	"path"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"ratescope/internal/gateway/config"
)

// replicasIn finds how many copies of a gateway's image a Compose service or a Kubernetes Deployment runs.
func replicasIn(files []config.File, image string) (most int64) {
	for _, file := range files {
		if !strings.Contains(file.Text, "replicas:") || len(file.Text) > config.MaxBytes {
			continue
		}
		decoder := yaml.NewDecoder(strings.NewReader(file.Text))
		for document := new(yaml.Node); decoder.Decode(document) == nil; document = new(yaml.Node) {
			copies, _ := replicasOf(document, image)
			most = max(most, copies)
		}
	}
	return most
}

// replicasOf takes the number that stands nearest above the image.
func replicasOf(node *yaml.Node, image string) (copies int64, runsImage bool) {
	name, _, _ := strings.Cut(path.Base(field(node, "image").Value), ":")
	runsImage = name == image || name == image+"-unprivileged"
	for _, child := range node.Content {
		below, runs := replicasOf(child, image)
		copies, runsImage = max(copies, below), runsImage || runs
	}
	if runsImage && copies == 0 {
		copies, _ = strconv.ParseInt(field(node, "replicas").Value+field(field(node, "deploy"), "replicas").Value, 10, 64)
	}
	return copies, runsImage
}

var noNode yaml.Node

func field(node *yaml.Node, name string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == name {
			return node.Content[i+1]
		}
	}
	return &noNode
}
