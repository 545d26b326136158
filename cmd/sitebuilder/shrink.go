package main

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const dataSection = 11

// shrinkWasm rewrites a Go module's initial memory so that it compresses better, and changes no code.
//
// The linker cuts that memory into some 90,000 segments to leave out runs of zeros. Compressed, the
// segments' headers cost far more than the zeros would, so they are joined into one.
func shrinkWasm(module []byte) ([]byte, error) {
	const preamble = 8
	out, rest := bytes.Clone(module[:preamble]), module[preamble:]
	for len(rest) > 0 {
		id := rest[0]
		var section []byte
		section, rest = cutSized(rest[1:])
		if id == dataSection {
			memory := initialMemory(section)
			if err := dropSourcePositions(memory); err != nil {
				return nil, err
			}
			section = oneSegment(memory)
		}
		out = append(binary.AppendUvarint(append(out, id), uint64(len(section))), section...)
	}
	return out, nil
}

func cutNumber(data []byte) (number int, rest []byte) {
	value, size := binary.Uvarint(data)
	return int(value), data[size:]
}

func cutSized(data []byte) (content, rest []byte) {
	size, data := cutNumber(data)
	return data[:size], data[size:]
}

// A segment is: memory 0, i32.const, its offset, end, and its sized bytes.
func initialMemory(section []byte) (memory []byte) {
	count, rest := cutNumber(section)
	for range count {
		var offset int
		var data []byte
		offset, rest = cutNumber(rest[2:])
		data, rest = cutSized(rest[1:])
		memory = append(memory, make([]byte, max(offset+len(data)-len(memory), 0))...)
		copy(memory[offset:], data)
	}
	return memory
}

func oneSegment(memory []byte) []byte {
	return append(binary.AppendUvarint([]byte{1, 0, 0x41, 0, 0x0b}, uint64(len(memory))), memory...)
}

// pclntabHeader opens the runtime's table of functions, in the layout that Go has used since 1.20.
const pclntabHeader = "\xf1\xff\xff\xff\x00\x00\x01\x08"

// dropSourcePositions blanks the names, files and lines that only tracebacks read. It keeps the tables
// that the garbage collector and recover need. The offsets are those of runtime.pcHeader and runtime._func.
func dropSourcePositions(memory []byte) error {
	if bytes.Count(memory, []byte(pclntabHeader)) != 1 {
		return errors.New("this Go version lays out its function table in a way that shrink.go does not know")
	}
	table, order := memory[bytes.Index(memory, []byte(pclntabHeader)):], binary.LittleEndian
	header := func(word int) uint64 { return order.Uint64(table[8*word:]) }
	count, names, programs, functions := int(header(1)), header(4), header(7), table[header(8):]
	allPrograms := bytes.Clone(table[programs:header(8)])
	clear(table[names:header(8)])
	keep := func(field []byte) {
		if offset := uint64(order.Uint32(field)); offset != 0 {
			copy(table[programs+offset:], firstProgram(allPrograms[offset:]))
		}
	}
	for i := range count {
		function := functions[order.Uint32(functions[8*i+4:]):]
		keep(function[16:]) // pcsp
		for pcdata := range order.Uint32(function[28:]) {
			keep(function[44+4*pcdata:])
		}
		clear(function[4:8])   // nameOff
		clear(function[20:28]) // pcfile, pcln
		clear(function[32:40]) // cuOffset, startLine
	}
	return nil
}

// firstProgram cuts one pc-value table: pairs of numbers, up to a zero in any pair but the first.
func firstProgram(programs []byte) []byte {
	rest := programs
	for first := true; first || rest[0] != 0; first = false {
		_, rest = cutNumber(rest)
		_, rest = cutNumber(rest)
	}
	return programs[:len(programs)-len(rest)]
}
