package diagnosis

import (
	"strings"
	"testing"
	"time"
)

func explainText(text string) (Diagnosis, error) {
	return ExplainPaste(Paste{Text: text, Now: time.Date(2026, 3, 14, 22, 0, 0, 0, time.UTC)})
}

func TestWhatIsSaidOfADoubtfulMessage(t *testing.T) {
	const spent = "X-RateLimit-Limit: 60\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 600\n"
	for _, c := range []struct{ head, body, headline, evidence string }{
		{"429\n", `{"error":"Your prepaid minutes are gone."}`, "Out of credit. Retrying will not help (inferred)", "decided: prepaid"},
		{"429\n", `{"error":"Abonnementet er avsluttet"}`, "Rate limit, or out of credit. Read the message before you retry (guess)", "abonnementet"},
		{"429\n", `{"error":"Your API key has been revoked."}`, "Credentials or permissions. Retrying will not help (inferred)", "revoked"},
		{"429\n", `{"error":"Zorblat flimflam overreach."}`, "Rate limit. Read the message before you retry (guess)", "was not understood"},
		{"429\nRetry-After: 9\n", `{"error":"Zorblat flimflam."}`, "Rate limit. Wait 9 s (stated)", "was not understood"},
		{"429\n", `{"error":"Too Many Requests"}`, "Rate limit. Back off (stated)", "Too Many Requests"},
		{"402\n" + spent, "", "Out of credit. Retrying will not help (stated)", "Status 402"},
		{"403\n" + spent, `{"message":"Only owners may do this."}`, "Credentials or permissions. Retrying will not help (inferred)", "owners"},
		{"403\n" + spent, `{"message":"Zorblat flimflam."}`, "Rate limit, or a matter of permissions. Wait 10 min (guess)", "was not understood"},
		{"200\n", "You are sending requests too quickly, so please slow down a little.", "Can't tell whether it was refused. Read the body (guess)", "reads like"},
		{"200\n", `{"message":"Please add funds to your account."}`, "Can't tell whether it was refused. Read the body (guess)", "add funds"},
		{"200\n", `{"message":"Your order was created."}`, "Not refused. Nothing to retry (stated)", "not an error"},
	} {
		d, err := explainText("HTTP/1.1 " + c.head + "\n" + c.body)
		evidence := ""
		for _, e := range d.Evidence {
			evidence += e.Text.Text + " "
		}
		got := d.Summary.Text + ". " + d.Advice.Text + " (" + string(d.Certainty) + ")"
		if err != nil || got != c.headline || !strings.Contains(evidence, c.evidence) {
			t.Errorf("%s %s: got %q, %q, %v", c.head, c.body, got, evidence, err)
		}
	}
}

func TestARecipeGetsNoWait(t *testing.T) {
	for _, text := range []string{
		"Mix flour and sugar, then wait 10 minutes. Bake for 30 minutes; if it is wet, try again in 5 minutes.",
		"Let the sponge cool.\nWait 20 minutes before icing.\nKeep it cold until you serve it.",
		"Den Teig 30 Minuten warten lassen und dann noch einmal kneten.",
	} {
		if d, err := explainText(text); err == nil {
			t.Errorf("%s: got %+v", text, d.Facts)
		}
	}
}

func TestAnErrorThatBlamesTheRequestNeedsNoStatus(t *testing.T) {
	for text, cause := range map[string]Cause{
		`{"ok":false,"error":"invalid_cursor"}`:                 Other,
		`{"error":{"message":"Missing parameter: name"}}`:       Other,
		`{"error":"invalid_client","error_description":"Nope"}`: Auth,
	} {
		if d, err := explainText(text); err != nil || d.Cause != cause || d.Action != Fix {
			t.Errorf("%s: got %+v, %v", text, d.Facts, err)
		}
	}
}

func TestAClientsOwnWordsAreNoCauseAndNoWait(t *testing.T) {
	for _, text := range []string{
		"WARN [payment.service] Error updating wallet balance: 429 Too Many Requests",
		"Request failed with status code 429, will retry in 5 seconds",
		"10:00:00 error: status 429\n10:00:01 info: disconnected, retry in 60 seconds",
	} {
		if d, _ := explainText(text); d.Cause != Rate || d.Action != Backoff || d.Alternative != "" {
			t.Errorf("%s: got %+v", text, d.Facts)
		}
	}
}

func TestAnOpenMessageGetsBothReadings(t *testing.T) {
	for text, remedy := range map[string]string{
		"quota exceeded":              "or.other",
		"write failed: QuotaExceeded": "or.other",
		"Error: banned":               "or.ban",
		"HTTP/1.1 403\n\n" + `{"error":"You are banned"}`:                 "or.ban",
		"Wrong password or too many login attempts":                       "or.auth",
		"HTTP/1.1 500\n\n" + `{"error":"Missing required parameter: id"}`: "bad_request_as_fault",
	} {
		if d, _ := explainText(text); d.Remedy.Code != "explain.remedy."+remedy || d.Certainty != Guess || d.Advice.Text == "Back off" {
			t.Errorf("%s: got %q, %+v", text, d.Remedy.Text, d.Facts)
		}
	}
}

func TestAGuessFromWordsAloneIsNoBareBackOff(t *testing.T) {
	for _, c := range loadCases(t) {
		d, _ := ExplainPaste(c.paste())
		if d.Cause.IsLimit() && d.Certainty == Guess && d.Status != 429 && len(d.Limits) == 0 && d.Advice.Text == "Back off" {
			t.Errorf("%s: got %+v", c.ID, d.Facts)
		}
	}
}
