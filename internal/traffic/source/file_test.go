package source_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ratescope/internal/message"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/source"
	. "ratescope/internal/traffic/source/har/hartest"
)

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write(data)
	w.Close()
	return packed.Bytes()
}

func zipped(namesAndTexts ...string) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := w.Create(namesAndTexts[i])
		io.WriteString(member, namesAndTexts[i+1])
	}
	w.Close()
	return packed.Bytes()
}

func read(data []byte) (*inspect.Capture, error) {
	return inspect.Read(source.File(bytes.NewReader(data), 2026))
}

func accessLog(lines int) (log []byte) {
	for i := range lines {
		log = fmt.Appendf(log, "10.0.0.%d - - [02/Mar/2026:10:%02d:%02d +0000] \"GET /items/%d HTTP/1.1\" %d 5 \"-\" \"curl\"\n",
			i%2, i/600%60, i/10%60, i, []int{200, 200, 429}[i%3])
	}
	return log
}

func TestEveryWrappingGivesTheSameRequests(t *testing.T) {
	har := File(Play(Jobs(6, 0, 10, "/items/#"), Window(4, 9000, Trio), nil))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(har)
	attached := Call{ResponseExtra: map[string]any{"content": map[string]any{"_file": "1f.json"}}}
	for name, data := range map[string][]byte{
		"plain": har, "UTF-16": wide, "gzip": gzipped(har), "gzip with a mark": gzipped(append([]byte("\ufeff"), har...)),
		"zip": zipped("__MACOSX/._a.har", "", "run/A.HAR", string(har)), "log": accessLog(6), "gzipped log": gzipped(accessLog(6)),
		"zip with bodies": zipped(
			"har.har", string(File(append(Jobs(4, 0, 10, "/a"), attached, attached))), "1f.json", `{"errors":[{"type":"RATE_LIMITED"}]}`),
	} {
		if c, err := read(data); err != nil || c.Kept != 6 || c.Refused != 2 {
			t.Errorf("%s: %+v, %v", name, c.Counts, err)
		}
	}
}

func TestArchivesThatAreRefused(t *testing.T) {
	har := string(File(Jobs(500, 0, 10, "/items/#")))
	bomb := append(gzipped([]byte(`{"log":{"comment":"`)), bytes.Repeat(gzipped(bytes.Repeat([]byte("a"), 1<<20)), 251)...)
	for i, test := range []struct {
		data []byte
		code string
	}{
		{gzipped([]byte(har))[:900], "har.bad_archive"}, {zipped("a.har", har)[:900], "har.bad_archive"}, {[]byte("\x1f\x8b"), "har.bad_archive"},
		{zipped("trace.network", "{}"), "log.not_in_archive"}, {zipped("a.har", har, "b.har", har), "har.several_in_archive"},
		{gzipped(gzipped([]byte(har))), "log.packed_deep"}, {gzipped(nil), "har.empty"}, {bomb, "har.too_large"},
	} {
		var m message.Message
		if _, err := read(test.data); !errors.As(err, &m) || m.Code != test.code {
			t.Errorf("file %d gives %v, want %s", i, err, test.code)
		}
	}
}

func TestALogsCallersAreToldApartByAddress(t *testing.T) {
	c, _ := read(accessLog(60))
	if budgets := c.Report().Budgets; len(budgets) != 2 || budgets[0].Initiators[0].Name != "10.0.0.0" {
		t.Errorf("the budgets are %+v", budgets)
	}
	if ids := c.List(inspect.Filter{Text: "10.0.0.1"}); len(ids) != 30 {
		t.Errorf("one address has the requests %v", ids)
	}
}

func fault(t *testing.T, name string) *inspect.Report {
	data, err := os.ReadFile("../../../tests/data/faults/" + name + ".har.gz")
	if err != nil {
		t.Fatal(err)
	}
	c, err := read(data)
	if err != nil {
		t.Fatal(err)
	}
	return c.Report()
}

func TestCapturesAsToolsWriteThem(t *testing.T) {
	if r := fault(t, "service-worker-chrome"); r.Budgets[0].Requests != 6 || r.Refused != 2 || r.Relayed != 6 {
		t.Errorf("through a service worker: %+v", r.Counts)
	}
	if r := fault(t, "tls-counted-twice"); r.Refused != 1 || len(r.Findings) > 0 {
		t.Errorf("a punctual retry gives %+v and %+v", r.Counts, r.Findings)
	}
	if r := fault(t, "base64-body"); r.Refused != 1 {
		t.Errorf("a refusal in base64: %+v", r.Counts)
	}
}

func TestAServiceWorkersAnswerCountsOnce(t *testing.T) {
	remote := map[string]any{"serverIPAddress": "192.0.2.1"}
	via := func(from string) map[string]any {
		return map[string]any{"_fetchedViaServiceWorker": true, "_serviceWorkerResponseSource": from, "_transferSize": 0}
	}
	for name, test := range map[string]struct {
		calls        []Call
		kept, cached int
	}{
		"the worker's request is not listed": {[]Call{{Extra: remote}, {At: 500, ResponseExtra: via("network")}}, 2, 0},
		"from the worker's cache":            {[]Call{{ResponseExtra: via("cache-storage")}}, 1, 1},
		"unmarked, as Playwright has it":     {[]Call{{Status: 429}, {At: 3, Time: 9, Status: 429, Extra: remote}}, 1, 0},
		"two requests at once":               {[]Call{{Extra: remote}, {At: 3, Extra: remote}}, 2, 0},
		"a simulated one":                    {[]Call{{Extra: map[string]any{"_simulated": true}}, {At: 3, Extra: remote}}, 2, 0},
	} {
		c, _ := read(File(test.calls))
		if r := c.Report(); r.Kept != test.kept || r.Cached != test.cached || r.Entries != r.Kept+r.Relayed {
			t.Errorf("%s: %+v", name, r.Counts)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	har := func(size int) []byte {
		return File(Play(Jobs(size, 0, 90, "/items/#?page=#"), Window(100, 10_000, Trio), nil))
	}
	for name, write := range map[string]func(size int) []byte{
		"har": har, "har.gz": func(size int) []byte { return gzipped(har(size)) }, "access-log": accessLog,
		"zip":           func(size int) []byte { return zipped("har.har", string(har(size))) },
		"empty-entries": func(size int) []byte { return []byte(`{"log":{"entries":[{}` + strings.Repeat(",{}", 10*size) + "]}}") },
		"keys-in-a-url": func(size int) []byte {
			url := []byte("/items?")
			for i := range size {
				url = fmt.Appendf(url, "api_key=secret%d&", i)
			}
			return File([]Call{{URL: string(url), Status: 429}})
		},
	} {
		for _, times := range []int{1, 10} {
			data := write(2000 * times)
			b.Run(fmt.Sprintf("%s/x%d", name, times), func(b *testing.B) {
				for b.Loop() {
					if _, err := read(data); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
