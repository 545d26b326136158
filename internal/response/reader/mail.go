package reader

import (
	"slices"
	"strings"

	"ratescope/internal/response/scan"
)

// isMailDeferral finds an SMTP reply such as "452 4.4.5". Unlike in HTTP, a code that starts with 4 asks for a later try.
func isMailDeferral(text string, words []string) bool {
	for i, word := range words {
		if scan.Among(word, "421 450 451 452 454 455") &&
			(strings.Contains(text, word+" 4.") || strings.Contains(text, word+"-4.") || hasAny(words[:i], "smtp") ||
				word != "451" && hasAny(words[i:], "recipient recipients sender mail mailbox") || i == 0 && word == "452") {
			return true
		}
	}
	return false
}

// isMailRefusal finds an SMTP reply such as "552 5.3.4", or a code that SMTP has and HTTP lacks beside a word of mail.
func isMailRefusal(status int, text string, words []string) bool {
	return status >= 550 && status <= 554 || status != 429 && status != 503 && slices.ContainsFunc(words, func(word string) bool {
		isEnhanced := len(word) == 3 && word[0] == '5' && (strings.Contains(text, word+" 5.") || strings.Contains(text, word+"-5."))
		return isEnhanced && scan.IsDigit(word[2]) && word[1] <= '5' ||
			scan.Among(word, "535 550 551 552 553 554") && hasAny(words, "smtp mail email mailbox recipient sender message 250 354")
	})
}
