package diagnosis

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// None of these subjects is among the classifier's messages.
func TestALimitWithNoSignOfTimeGetsNoBareBackOff(t *testing.T) {
	for _, subject := range []string{"Gizmo", "Ledger", "Kiosk", "Beacon", "Lanyard"} {
		for _, sentence := range []string{"%s limit reached", "%s quota exceeded", "Error: you have exceeded your %s quota", "%sLimitExceeded"} {
			for _, head := range []string{"", "HTTP/1.1 400\n\n", "HTTP/1.1 403\n\n", "HTTP/1.1 409\n\n"} {
				text := head + fmt.Sprintf(sentence, subject)
				if d, _ := explainText(text); d.Action == Wait || d.Action == Backoff && (d.Certainty != Guess || d.Advice.Text == "Back off") {
					t.Errorf("%q: got %q, %+v", text, d.Advice.Text, d.Facts)
				}
			}
		}
	}
}

func TestASignOfTimeAllowsARetry(t *testing.T) {
	for _, text := range []string{
		"HTTP/1.1 429\n\nQuota exceeded", "Daily kiosk quota exceeded", "Kiosk quota exceeded, try again later", "Kiosk rate limit reached",
		"Quota exceeded: no calls left", "Download limit reached", "452 4.7.0 Quota exceeded", "550 5.4.5 Daily sending quota exceeded",
		"8 RESOURCE_EXHAUSTED: Quota exceeded.", `StatusCode: ResourceExhausted, Detail: "Quota exceeded."`,
	} {
		if d, _ := explainText(text); d.Action != Backoff || !d.Cause.IsLimit() {
			t.Errorf("%q: got %+v", text, d.Facts)
		}
	}
}

func TestALimitsWordInAComplaintAboutTheRequestIsNoLimit(t *testing.T) {
	if d, _ := explainText("execution reverted: ERC20: transfer amount exceeds allowance"); d.Action != Fix {
		t.Errorf("got %+v", d.Facts)
	}
}

func TestOnlyABanThatIsSaidToLastIsNotRetried(t *testing.T) {
	for text, want := range map[string]Action{
		"429 Too many requests: your IP is banned permanently":                              Fix,
		"Rate limit exceeded. This key has been blocked indefinitely":                       Fix,
		"Rate limit exceeded. Slow down or you will be banned permanently":                  Backoff,
		"Too many requests. You are blocked for a while; permanent keys have higher limits": Backoff,
	} {
		if d, _ := explainText(text); d.Action != want {
			t.Errorf("%q: got %+v", text, d.Facts)
		}
	}
}

func TestABoundOnSomethingElseDoesNotTakeTheMessagesPeriod(t *testing.T) {
	for _, text := range []string{
		"429 Daily limit nearly reached. You have fewer than 10 requests left", "429 Daily limit exceeded. You have less than 1 request",
		"429 Hourly limit exceeded. Send no more than 5 requests at once", "429 Daily limit exceeded. Max 20 calls in a batch",
	} {
		if d, _ := explainText(text); len(d.Limits) > 0 {
			t.Errorf("%q: got %+v", text, d.Limits)
		}
	}
}

func TestAFinalMailReplyIsNotRetried(t *testing.T) {
	for _, text := range []string{"Expected smtp code 250, got 552", "554 5.7.1 Zorblat flimflam", "550-5.1.1 No such user", "SMTP error 553"} {
		if d, _ := explainText(text); d.Action != Fix {
			t.Errorf("%q: got %+v", text, d.Facts)
		}
	}
}

// The pacer gives up on a request whose advice is to fix it.
func TestA429OrA503InUnknownWordsIsRetried(t *testing.T) {
	random := rand.New(rand.NewPCG(33, 2))
	for range 300 {
		words := make([]string, 1+random.IntN(8))
		for i := range words {
			for range 2 + random.IntN(3) {
				words[i] += string("bdgkvzj"[random.IntN(7)]) + string("aeiou"[random.IntN(5)])
			}
		}
		for _, status := range []int{429, 503} {
			text := fmt.Sprintf("HTTP/1.1 %d\n\n{\"error\":%q}", status, strings.Join(words, " "))
			if d, _ := explainText(text); d.Action != Backoff {
				t.Errorf("%q: got %+v", text, d.Facts)
			}
		}
	}
}
