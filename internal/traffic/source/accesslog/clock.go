package accesslog

import (
	"bytes"
	"time"
)

// zoneMinutes has the offsets of the zones whose short names mean one thing.
var zoneMinutes = map[string]int64{
	"WET": 0, "WEST": 60, "CET": 60, "MEZ": 60, "CEST": 120, "MESZ": 120, "EET": 120, "EEST": 180, "MSK": 180, "SAST": 120,
	"EST": -300, "EDT": -240, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420, "AKST": -540, "AKDT": -480, "HST": -600,
	"BRT": -180, "SGT": 480, "HKT": 480, "JST": 540, "KST": 540, "AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660,
	"NZST": 720, "NZDT": 780,
}

// civil joins a date to a time of day such as "15:04:05" or "3:04:05.250 PM CET". Any other text after the time refuses it.
func civil(year, month, day int64, clock []byte) (moment, bool) {
	if year < 1973 || year >= 2200 || month < 1 || month > 12 || day < 1 || day > 31 || !isClock(clock) {
		return moment{}, false
	}
	colon := bytes.IndexByte(clock, ':')
	hour, minute, seconds := number(clock[:colon]), number(clock[colon+1:colon+3]), number(clock[colon+4:colon+6])
	billionths, zone := fraction(clock[colon+6:])
	whole := len(zone) == len(clock)-colon-6
	hour, zone = onFullClock(hour, skipBlanks(zone))
	if hour < 0 || hour > 23 || minute < 0 || minute > 59 || seconds < 0 || seconds > 60 {
		return moment{}, false
	}
	offset, known := zoneOffset(zone)
	midnight := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	at := (midnight.Unix()+hour*3600+minute*60+seconds-offset)*second + billionths
	return moment{at: at, whole: whole, zoneless: len(zone) == 0}, known && (day <= 28 || midnight.Day() == int(day))
}

// isClock is true of text that starts with hours, minutes and seconds.
func isClock(text []byte) bool {
	return len(text) >= 8 && text[2] == ':' && text[5] == ':' || len(text) >= 7 && text[1] == ':' && text[4] == ':'
}

// skipBlanks also passes over the spaces that do not break, which browsers and spreadsheets put before PM.
func skipBlanks(text []byte) []byte {
	if len(text) > 0 && text[0] >= 0x80 {
		return bytes.TrimLeft(text, " \u00a0\u202f")
	}
	return skipSpace(text)
}

// onFullClock applies any AM or PM at the start of text. The hour is -1 if it cannot have one.
func onFullClock(hour int64, text []byte) (fullHour int64, rest []byte) {
	if len(text) < 2 || text[0]|0x20 != 'a' && text[0]|0x20 != 'p' {
		return hour, text
	}
	word, rest, _ := bytes.Cut(text, []byte(" "))
	switch {
	case !bytes.EqualFold(word[1:], []byte("m")) && !bytes.EqualFold(word[1:], []byte(".m.")):
		return hour, text
	case hour < 0 || hour > 12:
		return -1, rest
	case text[0]|0x20 == 'p':
		return hour%12 + 12, rest
	}
	return hour % 12, rest
}

// zoneOffset reads a zone's name, an offset, or both as in "GMT+1".
func zoneOffset(zone []byte) (seconds int64, known bool) {
	isFromUTC := hasPrefix(zone, "UTC") || hasPrefix(zone, "GMT")
	if isFromUTC {
		zone = skipSpace(zone[3:])
	}
	if len(zone) == 0 || len(zone) == 1 && zone[0]|0x20 == 'z' {
		return 0, true
	}
	if zone[0] != '+' && zone[0] != '-' {
		minutes, known := zoneMinutes[string(zone)]
		return minutes * 60, known && !isFromUTC
	}
	// Go, Java and JavaScript print the zone's name after its offset.
	end := 1
	for end < len(zone) && zone[end] != ' ' && zone[end] != '[' {
		end++
	}
	offset, hours, minutes := zone[1:end], int64(-1), int64(0)
	switch colon := bytes.IndexByte(offset, ':'); {
	case colon > 0:
		hours, minutes = number(offset[:colon]), number(offset[colon+1:])
	case len(offset) == 4:
		hours, minutes = number(offset[:2]), number(offset[2:])
	case len(offset) == 2, len(offset) == 1 && isFromUTC:
		hours = number(offset)
	}
	seconds = hours*3600 + minutes*60
	if zone[0] == '-' {
		seconds = -seconds
	}
	return seconds, hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60
}

// prefixTime finds a time among the first words of a line, as kubectl, Heroku and loggers put it there.
func prefixTime(line []byte, order dateOrder) moment {
	for count := range maxPrefixWords {
		line = bytes.TrimLeft(line, "[ \t")
		word, rest := cutWord(line)
		// Caddy's console format may start with epoch seconds.
		isStamp := count == 0 && len(word) < len(line) && line[len(word)] == '\t'
		if len(word) >= len("1/2/2006") && isDigit(word[0]) && (isStamp || isClock(rest) || bytes.IndexByte(word, ':') > 0) {
			if logged, ok := order.parse(bytes.TrimRight(line[:timeLength(line)], "]:, \t")); ok {
				return logged
			}
		}
		if len(rest) == 0 || bytes.ContainsAny(word, "={") {
			break
		}
		line = rest
	}
	return moment{}
}

func cutWord(text []byte) (word, rest []byte) {
	end := 0
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[:end], skipSpace(text[end:])
}

// timeLength measures the time that starts a line: its first word, and any time of day, AM or PM, and zone after it.
func timeLength(line []byte) int {
	word, rest := cutWord(line)
	for count := 0; count < 3 && len(rest) > 0 && word[len(word)-1] != ']' && word[len(word)-1] != 'Z'; count++ {
		next, after := cutWord(rest)
		if !(count == 0 && isClock(next) && bytes.IndexByte(word, ':') < 0) && !qualifiesTime(bytes.TrimRight(next, "]:,")) {
			break
		}
		word, rest = next, after
	}
	return len(line) - len(rest)
}

// qualifiesTime is true of AM, PM and zones, even those with several meanings, which then refuse the time.
func qualifiesTime(word []byte) bool {
	switch string(word) {
	case "":
		return false
	case "CST", "IST", "BST", "AST", "ADT", "GST":
		return true
	}
	_, rest := onFullClock(0, word)
	_, isZone := zoneOffset(rest)
	return isZone
}
