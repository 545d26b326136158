package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/message"
)

const (
	limitedIngress = `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations:
    nginx.ingress.kubernetes.io/limit-rps: "2"
spec:
  defaultBackend: {service: {name: api}}
`
	kongPlugin = "---\napiVersion: configuration.konghq.com/v1\nkind: KongPlugin\nmetadata:\n  name: limit\nplugin: rate-limiting\nconfig: {minute: 7}\n"
	deckFile   = "_format_version: \"3.0\"\nplugins:\n- name: rate-limiting\n  config:\n    minute: 7\n"
)

func workload(kind, image, replicas string) string {
	return fmt.Sprintf("---\napiVersion: apps/v1\nkind: %s\nmetadata:\n  name: %s\nspec:\n  %s\n  template:\n    spec:\n      containers:\n      - image: %s\n",
		kind, strings.Split(image, ":")[1], replicas, image)
}

func indented(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") + "\n" }

func codeOf(err error) string {
	fault, _ := errors.AsType[message.Message](err)
	return fault.Code
}

// asList is what kubectl prints for the objects of some manifests, with a Secret among them.
func asList(t *testing.T, manifests string, marshal func(any) ([]byte, error)) string {
	items := []any{map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]string{"nginx.conf": zone + useZone + "# hunter2"}}}
	for decoder := yaml.NewDecoder(strings.NewReader(manifests)); ; {
		var object map[string]any
		if decoder.Decode(&object) != nil {
			break
		} else if object["kind"] == nil {
			return ""
		}
		object["status"], items = map[string]any{"note": "hunter2"}, append(items, object)
	}
	text, err := marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestKubernetesCasesHoldAsFoldersAndAsDumps(t *testing.T) {
	asJSON := func(value any) ([]byte, error) { return json.MarshalIndent(value, "", "    ") }
	for _, c := range gatewaytest.KubernetesCases(t) {
		forms, whole := [][]config.File{c.Input().Files}, ""
		for _, f := range c.Input().Files {
			whole += "---\n# Source: chart/templates/" + f.Name + "\n" + f.Text
		}
		if dump := asList(t, whole, yaml.Marshal); dump != "" {
			forms = append(forms, []config.File{{Text: whole}}, []config.File{{Text: dump}}, []config.File{{Text: asList(t, whole, asJSON)}}, []config.File{{Text: asList(t, whole, json.Marshal)}})
		}
		for i, files := range forms {
			imported, err := ImportFiles(files, ImportOptions{})
			if err != nil {
				t.Errorf("%s, form %d: %v", c.ID, i, err)
				continue
			}
			if unknown, err := gatewaytest.Compare(imported.Scenario.Servers[0], c.Requests); err != nil || unknown > 0 {
				t.Errorf("%s, form %d: %d unknown, %v", c.ID, i, unknown, err)
			}
			if written, _ := json.Marshal(imported); strings.Contains(string(written), "hunter2") {
				t.Errorf("%s, form %d keeps a Secret or a status", c.ID, i)
			}
		}
	}
}

func TestOneOfSeveralGatewaysMustBeChosen(t *testing.T) {
	if _, err := Import(limitedIngress+kongPlugin, ImportOptions{}); codeOf(err) != SeveralGateways {
		t.Errorf("got %v", err)
	}
	for name, limit := range map[string]int64{"Kong": 7, "ingress-nginx": 2} {
		imported, err := Import(limitedIngress+kongPlugin, ImportOptions{Gateway: name})
		if err != nil || imported.Scenario.Servers[0].Limits[0].Limit != limit || imported.Assumed[0].Says.Code != "gateway.others_left_out" {
			t.Errorf("%s: %v", name, err)
		}
	}
	if imported, _ := Import(limitedIngress, ImportOptions{Gateway: "kong"}); imported.Assumed[0].Says.Code != "gateway.only_this_gateway" {
		t.Error("another gateway's limits are read without a word")
	}
}

func TestReplicasAreThoseOfTheGatewaysOwnWorkload(t *testing.T) {
	const controller = "registry.k8s.io/ingress-nginx/controller:v1.15.1@sha256:abc"
	for workloads, want := range map[string]int64{
		"": 0,
		workload("Deployment", "shop/api:v1", "replicas: 9"):                                                  0,
		workload("Deployment", "nginx:v1", "replicas: 9") + workload("Deployment", controller, "replicas: 3"): 3,
		workload("DaemonSet", controller, "minReadySeconds: 1"):                                               0,
	} {
		imported := mustImport(t, limitedIngress+workloads)
		saysApart := strings.Contains(strings.Join(imported.Scenario.Notes, " "), "Each replica counts apart")
		if got := imported.Scenario.Servers[0].Replicas; got != want || saysApart != (want == 0) {
			t.Errorf("%d replicas, and want %d, with\n%s", got, want, workloads)
		}
	}
}

func TestGatewaysFilesInOtherWrappings(t *testing.T) {
	for text, want := range map[string]string{
		"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: kong\ndata:\n  kong.yml: |\n" + indented(deckFile): "kong",
		"$ kubectl get ingress -o yaml\n" + limitedIngress:                                                      "ingress-nginx",
		"echo '\n" + kongPlugin[4:] + "' | kubectl apply -f -\n":                                                "kong",
		"cat <<EOF | kubectl apply -f -\n" + kongPlugin[4:] + "EOF\n":                                           "kong",
	} {
		if imported := mustImport(t, text); imported.Gateway != want || len(imported.Scenario.Servers[0].Limits) != 1 {
			t.Errorf("got %s from\n%s", imported.Gateway, text)
		}
	}
}

func TestAChartMustBeRendered(t *testing.T) {
	template := file("templates/ingress.yaml", strings.Replace(limitedIngress, `nginx.ingress.kubernetes.io/limit-rps: "2"`, "{{- toYaml .Values.annotations }}", 1))
	if _, err := ImportFiles([]config.File{template}, ImportOptions{}); codeOf(err) != "kube.chart" {
		t.Errorf("got %v", err)
	}
	template.Text = "{{- if .Values.enabled }}\n" + template.Text[4:] + "{{- end }}\n"
	values := file("values.yaml", "annotations:\n  nginx.ingress.kubernetes.io/limit-rps: '2'\n")
	if _, err := ImportFiles([]config.File{template, values}, ImportOptions{}); err == nil || !strings.Contains(err.Error(), "helm template") {
		t.Errorf("got %v", err)
	}
}

func TestTemplatesOfManifestsAskForTheirNumbers(t *testing.T) {
	for text, name := range map[string]string{
		strings.Replace(limitedIngress, `"2"`, `{{ .Values.rps | quote }}`, 1): "rps",
		strings.Replace(deckFile, "7", `${{ env "DECK_MINUTE" }}`, 1):          "DECK_MINUTE",
		strings.Replace(kongPlugin, "7", "${PER_MINUTE}", 1):                   "PER_MINUTE",
	} {
		if _, err := Import(text, ImportOptions{}); codeOf(err) != NeedsValues {
			t.Errorf("got %v from\n%s", err, text)
		}
		imported, err := Import(text, ImportOptions{Set: map[string]string{name: "4"}})
		if err != nil || len(imported.Unknown) > 0 || imported.Scenario.Servers[0].Limits[0].Limit != 4 || len(imported.Fails([]string{"error"})) > 0 {
			t.Errorf("got %v, %+v from\n%s", err, imported, text)
		}
	}
}

func TestAMiscasedKindIsNamed(t *testing.T) {
	other := strings.NewReplacer("name: api", "name: other", "Ingress", "IngresS").Replace(limitedIngress)
	for _, text := range []string{
		strings.Replace(limitedIngress, "Ingress", "ingress", 1), strings.Replace(limitedIngress, "kind", "Kind", 1), limitedIngress + other,
		strings.Replace(kongPlugin, "KongPlugin", "Kongplugin", 1),
		limitedIngress + "---\napiVersion: v1\nkind: Configmap\nmetadata: {name: ingress-nginx-controller}\ndata: {limit-req-status-code: '429'}\n",
	} {
		if _, err := Import(text, ImportOptions{}); err == nil || !strings.Contains(err.Error(), "letter case") {
			t.Errorf("%v in\n%s", err, text)
		}
	}
	secret := "---\napiVersion: v1\nkind: secret\nmetadata: {name: a}\nstringData: {kong.yaml: hunter2}\n"
	mustImport(t, limitedIngress+secret+"---\napiVersion: v1\nkind: deployment\nmetadata: {name: a}\n")
	if kept := withoutStrangers(limitedIngress + secret); strings.Contains(kept, "hunter2") {
		t.Error(kept)
	}
}

func TestAnIstioFilterNamesItsWorkloadAndPort(t *testing.T) {
	im := mustImport(t, `apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata: {name: limit, namespace: shop}
spec:
  workloadSelector: {labels: {app: orders}}
  configPatches:
  - applyTo: HTTP_FILTER
    match: {context: SIDECAR_INBOUND, listener: {portNumber: 9080}}
    patch:
      operation: INSERT_BEFORE
      value:
        name: envoy.filters.http.local_ratelimit
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          stat_prefix: a
          token_bucket: {max_tokens: 5, tokens_per_fill: 5, fill_interval: 60s}
          filter_enabled: {default_value: {numerator: 100}}
          filter_enforced: {default_value: {numerator: 100}}
`)
	if row := im.Table.Rows[0].Routes[0].Title.Text; row != "Every request through orders:9080" || im.Scenario.Name != "Envoy orders:9080" {
		t.Error(row, im.Scenario.Name)
	}
	if notes := strings.Join(im.Scenario.Notes, "\n"); !strings.Contains(notes, "a pod labelled app=orders in the namespace shop, on port 9080") {
		t.Error(notes)
	}
}
