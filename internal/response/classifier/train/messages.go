package main

import (
	"embed"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"ratescope/internal/response/classifier"
)

//go:embed messages/*.txt
var files embed.FS

// message is one labelled error text. Its group is a vendor, a theme or a language, which is held out whole in a measurement.
type message struct {
	file, group, text string
	label             classifier.Label
}

// seed makes what is random in training depend on a message's text, and not on its place among the others.
func (m message) seed() uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(m.text))
	return hash.Sum64()
}

// loadMessages reads headings such as "[stripe]", and under them lines such as "billing: Your card was declined."
func loadMessages() (messages []message, err error) {
	for _, file := range [...]string{"reports", "exchanges", "vendors", "platforms", "english", "languages"} {
		data, err := files.ReadFile("messages/" + file + ".txt")
		if err != nil {
			return nil, err
		}
		group := ""
		for line := range strings.Lines(string(data)) {
			name, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
			switch label := slices.Index(classifier.Names[:], name); {
			case line[0] == '#':
			case line[0] == '[':
				group, _, _ = strings.Cut(strings.Trim(line, "[]\n"), " http")
			case label < 0 || text == "":
				return nil, fmt.Errorf("%s.txt: no label or no text in %q", file, line)
			default:
				messages = append(messages, message{file, group, text, classifier.Label(label)})
			}
		}
	}
	return append(messages, subjectMessages()...), nil
}

// offers end the messages of many limits, and are no sign that money is missing.
var offers = []string{
	"Upgrade your plan for higher limits.", "Please upgrade your subscription or contact sales.", "See pricing for paid plans.",
	"Add a payment method to increase your limit.", "Visit the billing page to upgrade.", "Subscribe to Premium to get more.",
	"Log in or use an API key for more.", "Contact support to request an increase.", "Buy credits to unlock more.",
	"Upgrade for more concurrent requests and storage.", "Enterprise plans have higher daily and monthly quotas.",
	"For higher concurrency, consider a higher tier or pay as you go.",
}

// openings are how APIs begin a refusal of any kind when its status is 403.
var openings = []string{"Forbidden", "Access denied.", "No permission.", "PERMISSION_DENIED", "Not authorized:", "Bad Request:"}

// closings end messages of every kind.
var closings = []string{
	"Please try again later.", "Please try again.", "Contact support for help.", "See the documentation for details.",
	"Check your account in the dashboard.", "If this persists, contact your administrator.",
}

// withSurroundings returns each message as it is, then among the lines of a log, then with a stock ending.
// From those the classifier learns that the particular sentence outweighs what stands around it.
func withSurroundings(messages []message) []message {
	noise := slices.DeleteFunc(slices.Clone(messages), func(m message) bool { return m.group != "en noise" })
	all := slices.Clone(messages)
	for _, m := range messages {
		if m.file == "subjects" {
			continue
		}
		logged, ended, random := m, m, rand.New(rand.NewPCG(m.seed(), 1))
		logged.text = noise[random.IntN(len(noise))].text + "\n" + m.text
		if isRefusal := m.label >= classifier.Rate && m.label <= classifier.Billing; isRefusal && random.IntN(4) == 0 {
			logged.text = openings[random.IntN(len(openings))] + " " + m.text
		}
		endings := closings
		switch m.label {
		case classifier.Rate, classifier.Quota, classifier.Parallel, classifier.Large, classifier.Full, classifier.Busy:
			endings = slices.Concat(closings, offers)
		case classifier.Other, classifier.Limit, classifier.Wrong:
			endings = closings[2:]
		}
		all = append(all, logged)
		if m.file == "reports" {
			// What programs really wrote counts for more than what a model remembers of it.
			for _, mark := range [...]string{"\n", "\n\n"} {
				all = append(all, message{m.file, m.group, m.text + mark, m.label})
			}
		}
		if m.file != "languages" {
			ended.text += "\n" + endings[random.IntN(len(endings))]
			all = append(all, ended)
		}
	}
	return all
}
