package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/source"
	"ratescope/internal/traffic/tune/sample"
)

func TestEveryLogInAnArchiveIsReadAndOtherFilesAreNamed(t *testing.T) {
	requests := sample.Requests(1, 100, 2)[:900]
	members := map[string][]byte{
		"logs/access.log": logText(requests[:300]), "logs/access.log.2.gz": gzippedLog(logText(requests[300:600])),
		"logs/table.csv": []byte("time,ip\n1772438405,10.0.0.1\n"), "logs/error.log": []byte("hush\nhush\n"), "logs/._access.log": {0, 5},
		"logs/access.log.1": append(make([]byte, 500_000), logText(requests[600:])...), "logs/empty.log": nil,
	}
	var tarred, zipped bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	for name, contents := range members {
		_ = tarWriter.WriteHeader(&tar.Header{Name: name, Size: int64(len(contents))})
		_, _ = tarWriter.Write(contents)
		member, _ := zipWriter.Create(name)
		_, _ = member.Write(contents)
	}
	_, _ = tarWriter.Close(), zipWriter.Close()
	for name, archive := range map[string][]byte{"tar": tarred.Bytes(), "tar.gz": gzippedLog(tarred.Bytes()), "zip": zipped.Bytes()} {
		var report struct{ Requests, Skipped int }
		out, err := tuneOutput(bytes.NewReader(archive), "--json", "-")
		_ = json.Unmarshal([]byte(out), &report)
		if report.Requests != 901 || report.Skipped != 2 || !strings.Contains(out, "logs/error.log was not read") || strings.Contains(out, "hush") {
			t.Errorf("tune reads %+v of the %s: %v", report, name, err)
		}
		capture, err := inspect.Read(source.File(bytes.NewReader(archive), 2026))
		if err != nil || capture.Entries != 903 || !strings.Contains(fmt.Sprint(capture.Report().Messages), "line 1 of logs/error.log") {
			t.Errorf("inspect reads %+v of the %s: %v", capture.Counts, name, err)
		}
		if _, err := tuneOutput(bytes.NewReader(archive[:len(archive)/2+1]), "-"); err == nil {
			t.Errorf("half of the %s is read without a word", name)
		}
	}
}

func TestAnotherPackingIsNamed(t *testing.T) {
	for format, head := range map[string]string{"bzip2": "BZh91AY&SY", "xz": "\xfd7zXZ\x00", "7z": "7z\xbc\xaf\x27\x1c", "RAR": "Rar!\x1a\x07"} {
		_, tuneErr := tuneOutput(strings.NewReader(head), "-")
		_, inspectErr := inspect.Read(source.File(strings.NewReader(head), 2026))
		for _, err := range []error{tuneErr, inspectErr} {
			if err == nil || !strings.Contains(err.Error(), "packed as "+format) {
				t.Errorf("%s gives %v", format, err)
			}
		}
	}
}
