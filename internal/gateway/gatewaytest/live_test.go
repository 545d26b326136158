package gatewaytest

import (
	"errors"
	"strings"
	"testing"
)

func TestARealGatewayAnswersAsItWasRecorded(t *testing.T) {
	for _, name := range []string{"nginx", "haproxy"} {
		c := Cases(t, name)[0]
		g, err := Start(name, c.Files, c.Main)
		if err != nil {
			t.Fatal(err)
		}
		defer g.Stop()
		answered, err := g.Answer(c.Requests)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range c.Requests {
			if got := answered[i]; got.Status != want.Status || got.Refused != want.Refused {
				t.Errorf("%s: got %+v, want %+v", c.ID, got, want)
			}
		}
	}
}

func TestAGatewayStaysOnLoopbackAndSaysWhyItDoesNotStart(t *testing.T) {
	start := func(server string) error {
		_, err := Start("nginx", map[string]string{"a.conf": "events {}\nhttp { server { " + server + " } }"}, "a.conf")
		return err
	}
	if err := start("listen 127.0.0.1:1; brust;"); err == nil || !strings.Contains(err.Error(), "listen elsewhere") {
		t.Error(err)
	}
	if err := start("listen 8080; brust;"); !errors.Is(err, ErrRejected) || !strings.Contains(err.Error(), "brust") {
		t.Error(err)
	}
}
