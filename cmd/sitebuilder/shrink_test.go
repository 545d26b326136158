package main

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"testing"
)

// moduleOf makes a module that has only a code section, with one function of these instructions.
func moduleOf(instructions string) []byte {
	function, _ := hex.DecodeString("00" + strings.ReplaceAll(instructions, " ", "") + "0b")
	return appendSized([]byte("\x00asm\x01\x00\x00\x00\x0a"), appendSized([]byte{1}, function))
}

func TestAnUnknownOpcodeStopsTheRewrite(t *testing.T) {
	for instruction, named := range map[string]string{
		"fd0c":   "0xfd 0x0c", // v128.const
		"1201":   "0x12",      // return_call
		"1c017f": "0x1c",      // select, with a type
		"2500":   "0x25",      // table.get
		"d070":   "0xd0",      // ref.null
		"fc0801": "0xfc 0x08", // memory.init
		"fe0300": "0xfe 0x03", // atomic.fence
	} {
		// The rewrites look ahead after an "if".
		for _, code := range []string{instruction, "0440" + instruction + "0b"} {
			if _, err := shrinkWasm(moduleOf(code)); err == nil || !strings.Contains(err.Error(), named) {
				t.Errorf("%s: got %v, want an error that names %s", code, err, named)
			}
		}
	}
}

func TestAnUnknownFunctionTableStopsTheRewrite(t *testing.T) {
	module := appendSized(append(moduleOf(""), dataSection), oneSegment([]byte("\xf2"+tableHeader[1:])))
	if _, err := shrinkWasm(module); !errors.Is(err, errUnknownLayout) {
		t.Errorf("got %v", err)
	}
}

func TestATestedReleaseIsShrunkInSilence(t *testing.T) {
	for _, release := range testedReleases {
		var notices strings.Builder
		got, err := rewriteFor(release, &notices)(moduleOf("01 1a"))
		if err != nil || !bytes.Equal(got, moduleOf("1a")) || notices.Len() > 0 {
			t.Errorf("%s: got %x, %v and %q", release, got, err, notices.String())
		}
	}
}

// tests/modules.spec.ts runs the module that such a release ships.
func TestAnUntestedReleaseKeepsItsModuleAndSaysSo(t *testing.T) {
	for _, release := range []string{"go1.99.0", "go1.26.80", "go1.26rc1", "go1.26.8 X:simd", "devel go1.28-abcdef"} {
		var notices strings.Builder
		module := moduleOf("01 fd0c")
		got, err := rewriteFor(release, &notices)(module)
		if err != nil || !bytes.Equal(got, module) || !strings.Contains(notices.String(), release+" is not a tested Go release") {
			t.Errorf("%s: got %x, %v and %q", release, got, err, notices.String())
		}
	}
}
