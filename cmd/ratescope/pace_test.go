package main

import (
	"net/url"
	"strings"
	"testing"
)

func TestPaceSendsNoVendorsKeyToAnotherHost(t *testing.T) {
	for _, c := range []struct{ upstream, openAIBase, want string }{
		{"https://api.openai.com", "", "OPENAI_BASE_URL=P/v1"},
		{"https://api.openai.com/v1", "", "OPENAI_BASE_URL=P"},
		{"https://api.anthropic.com", "", "ANTHROPIC_BASE_URL=P"},
		{"https://api.github.com", "", ""},
		{"https://api.openai.com.example", "", ""},
		{"https://llm.example", "https://llm.example/openai/v1/", "OPENAI_BASE_URL=P/openai/v1"},
		{"https://api.openai.com", "https://llm.example/v1", ""},
		{"http://127.0.0.1:8430", "", "ANTHROPIC_BASE_URL=P OPENAI_BASE_URL=P/v1"},
	} {
		upstream, _ := url.Parse(c.upstream)
		got := paceEnvironment(*upstream, "P", func(name string) string { return map[string]string{"OPENAI_BASE_URL": c.openAIBase}[name] })
		if strings.Join(got, " ") != strings.TrimSpace("RATESCOPE_URL=P "+c.want) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestPaceNamesWhatIsWrongWithItsArguments(t *testing.T) {
	for want, args := range map[string]string{
		"put -- before":         "--upstream http://127.0.0.1:9 python batch.py",
		"http or https address": "--upstream api.example.com",
		"is not a rate":         "--upstream http://127.0.0.1:9 --limit fast",
		"costs in points":       "--upstream http://127.0.0.1:9 --limit 5points/s",
		"with its unit":         "--upstream http://127.0.0.1:9 --max-wait 60",
	} {
		root := newRoot()
		root.SetArgs(append([]string{"pace"}, strings.Fields(args)...))
		if err := root.Execute(); exitStatus(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", args, err)
		}
	}
}
