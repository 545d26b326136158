package sim_test

import (
	"fmt"
	"testing"
)

func TestThePacerLosesNoJobThatAPresetsServerCouldTake(t *testing.T) {
	for preset, client := range map[string]string{
		"openai":      `'costs': [{'unit': 'tokens', 'sizes': 'uniform', 'amount': 300, 'max': 1500, 'estimate': 1000}],`,
		"anthropic":   `'costs': [{'unit': 'input_tokens', 'amount': 900}, {'unit': 'output_tokens', 'sizes': 'uniform', 'amount': 50, 'max': 600}],`,
		"github":      `'route': '/search/issues',`,
		"bucket-api":  ``,
		"nginx-burst": ``,
	} {
		for _, count := range []int{1, 3} {
			got := runPreset(t, preset, 1, "30m", fmt.Sprintf(
				`{%s 'key': 'k', 'account': 'a', 'ip': '192.0.2.1', 'count': %d, 'traffic': {'pattern': 'batch', 'size': %d}, 'strategy': {'kind': 'pacer'}}`,
				client, count, 300/count)).Summary
			if got.Succeeded != 300 || got.Refused > 30 {
				t.Errorf("%s, %d pacers: %+v", preset, count, got)
			}
		}
	}
}

func TestThePacerGivesUpOnASpentDayWithoutARequest(t *testing.T) {
	got := run(t, `'duration': '1h'`, `'limits': [{'algorithm': 'calendar', 'limit': 100, 'period': 'day'}]`,
		`{'spent': [{'amount': 40}], 'traffic': {'pattern': 'batch', 'size': 200}, 'strategy': {'kind': 'pacer'}}`).Summary
	expect(t, "done, refused and unsent", []int64{got.Succeeded, got.Refused, got.Unsent}, []int64{60, 0, 140})
}

func TestThePacerFillsEveryWindow(t *testing.T) {
	got := run(t, `'duration': '1m'`, `'limits': [{'algorithm': 'fixed_window', 'limit': 10, 'period': '5s'}]`,
		`{'traffic': {'pattern': 'batch', 'size': 50}, 'strategy': {'kind': 'pacer'}}`).Summary
	if got.Refused > 0 || *got.FinishedMs > 25_000 {
		t.Errorf("%d refused in %v ms", got.Refused, *got.FinishedMs)
	}
}
