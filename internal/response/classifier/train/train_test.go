package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/response/classifier"
	"ratescope/internal/response/reader"
)

func TestTheWeightsAreThoseOfTheMessages(t *testing.T) {
	messages, err := loadMessages()
	if err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile("../weights.txt")
	if err != nil || string(written) != format(train(messages, reader.Features)) {
		t.Errorf("weights.txt is out of date (%v). Run go generate ./internal/response/classifier", err)
	}
	// Every embed downloads them. The classifier may add 80 kB, of which its code takes 15.
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write(written); err != nil || writer.Close() != nil || packed.Len() > 64_000 {
		t.Errorf("%d bytes gzipped (%v)", packed.Len(), err)
	}
}

// answer is what a label means to a caller. A period tells a rate from a quota, and neither a fault nor a wrong request is a refusal.
func answer(label classifier.Label) classifier.Label {
	switch label {
	case classifier.Quota, classifier.Limit:
		return classifier.Rate
	case classifier.Fault, classifier.Wrong:
		return classifier.Other
	}
	return label
}

var phraseLabels = map[reader.Sign]classifier.Label{
	reader.Limited: classifier.Rate, reader.QuotaSpent: classifier.Quota, reader.MetLimit: classifier.Limit, reader.Banned: classifier.Rate,
	reader.TooManyOpen: classifier.Parallel, reader.Overloaded: classifier.Busy, reader.NoCredit: classifier.Billing,
	reader.MentionsBilling: classifier.Billing, reader.Unauthorised: classifier.Auth, reader.TooLarge: classifier.Large,
	reader.AccountFull: classifier.Full, reader.StorageFull: classifier.Full, reader.Challenge: classifier.Bot, reader.Locked: classifier.Locked,
}

// TestHeldOutGroups reads each vendor's and each language's messages with weights that were learnt without them.
// With -v it also tries the classifier alone, and prints the figures.
func TestHeldOutGroups(t *testing.T) {
	messages, _ := loadMessages()
	both, alone, phrases := map[string][]string{}, map[string][]string{}, map[string]classifier.Label{}
	featuresOf := func(text string) []string {
		if both[text] == nil {
			both[text] = reader.Features(text)
			alone[text] = slices.DeleteFunc(slices.Clone(both[text]), func(feature string) bool { return feature != strings.ToLower(feature) })
			phrases[text] = phraseLabels[reader.Sign(strings.ToLower(both[text][len(both[text])-1][1:]))]
			if len(alone[text]) == len(both[text]) {
				phrases[text] = classifier.Other
			}
		}
		return both[text]
	}
	withoutPhrases := func(text string) []string { featuresOf(text); return alone[text] }

	const folds = 4
	foldOf := map[string]int{}
	for _, m := range messages {
		if _, known := foldOf[m.group]; !known {
			foldOf[m.group] = len(foldOf) % folds
		}
	}
	type tally struct{ all, phrases, alone, both, sure, sureAndRight int }
	var reports, vendors, languages tally
	for fold := range folds {
		isHeldOut := func(m message) bool { return m.file != "english" && m.file != "subjects" && foldOf[m.group] == fold }
		known := slices.DeleteFunc(slices.Clone(messages), isHeldOut)
		aloneModel, bothModel := classifier.Model{}, train(known, featuresOf)
		if testing.Verbose() {
			aloneModel = train(known, withoutPhrases)
		}
		for _, m := range messages {
			if !isHeldOut(m) {
				continue
			}
			sum := map[string]*tally{"reports": &reports, "exchanges": &reports, "vendors": &vendors, "platforms": &vendors, "languages": &languages}[m.file]
			score := func(label classifier.Label) int {
				if answer(label) == answer(m.label) {
					return 1
				}
				return 0
			}
			first, second := aloneModel.Classify(withoutPhrases(m.text)), bothModel.Classify(featuresOf(m.text))
			aloneLabel, _ := first.Likeliest()
			label, chance := second.Likeliest()
			sum.all, sum.phrases, sum.alone, sum.both = sum.all+1, sum.phrases+score(phrases[m.text]), sum.alone+score(aloneLabel), sum.both+score(label)
			if chance >= classifier.Sure && label != classifier.Other {
				sum.sure, sum.sureAndRight = sum.sure+1, sum.sureAndRight+score(label)
			}
		}
	}
	t.Logf("%d messages\nreports %+v\nvendors %+v\nlanguages %+v", len(messages), reports, vendors, languages)
	if vendors.both*100 < vendors.all*85 || vendors.sureAndRight*100 < vendors.sure*93 || languages.both*100 < languages.all*65 ||
		languages.sureAndRight*100 < languages.sure*95 {
		t.Errorf("too few held-out messages were read right")
	}
}
