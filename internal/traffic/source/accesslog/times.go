package accesslog

import (
	"bytes"
	"strconv"
	"time"
)

const (
	second = int64(time.Second)
	// Times outside 1973 to 2200 are some other number.
	earliestSecond = 100_000_000
	latestSecond   = 7_258_118_400
)

// moment is a parsed time.
type moment struct {
	at int64
	// whole is set when the text stops at the second.
	whole, zoneless bool
}

// spelledDates are the rarer spellings, as exports and spreadsheets write them. None is ambiguous.
var spelledDates = []string{
	"Mon, 2 Jan 2006", "Mon Jan 2 2006", "Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "2 January 2006", "2 Jan 2006", "2-Jan-2006",
	"Monday, January 2, 2006",
}

// wholeLayouts do not end with a time of day that civil can read.
var wholeLayouts = []string{time.ANSIC, "20060102T150405Z"}

// parse reads ISO 8601, the common log format's times, spreadsheets' dates, and epoch seconds down to nanoseconds.
func (order dateOrder) parse(text []byte) (moment, bool) {
	switch {
	case len(text) > 2 && text[1] == '.' && hasExponent(text):
		// Programs drop trailing zeros, so a few of their exact times are short too.
		if isRounded(text) && (text[bytes.IndexAny(text, "eE")] == 'E' || bytes.IndexByte(text, 'e') < len("1.773525")) {
			return moment{}, false
		}
		return epoch(withoutExponent(text))
	case len(text) < 9 || len(text) > 80:
		return moment{}, false
	case text[0] == '[' && text[len(text)-1] == ']':
		return order.parse(text[1 : len(text)-1])
	case len(text) >= 19 && (text[4] == '-' || text[4] == '/') && text[7] == text[4] && isDigit(text[9]) && isDigit(text[11]):
		return civil(number(text[:4]), number(text[5:7]), number(text[8:10]), text[11:])
	case len(text) >= 20 && isLetter(text[3]) && text[6] == text[2] && isDigit(text[0]) && isDigit(text[12]):
		return civil(number(text[7:11]), monthNumber(text[3:6]), number(text[:2]), text[12:])
	case number(text[:9]) >= 0:
		return epoch(text)
	}
	if date, ok := cutDate(text); ok {
		return date.moment(order)
	}
	return spelledTime(text)
}

func spelledTime(text []byte) (moment, bool) {
	colon := bytes.IndexByte(text, ':')
	if colon < 0 && text[8] != 'T' {
		return moment{}, false
	}
	if clock := bytes.LastIndexByte(text[:max(colon, 0)], ' ') + 1; isClock(text[clock:]) {
		date := string(bytes.TrimRight(bytes.TrimSuffix(text[:clock], []byte(" at ")), " ,@"))
		for _, layout := range spelledDates {
			if t, err := time.Parse(layout, date); err == nil {
				return civil(int64(t.Year()), int64(t.Month()), int64(t.Day()), text[clock:])
			}
		}
	}
	for _, layout := range wholeLayouts {
		if t, err := time.Parse(layout, string(text)); err == nil && t.Unix() >= earliestSecond && t.Unix() < latestSecond {
			return moment{at: t.UnixNano(), whole: t.Nanosecond() == 0, zoneless: text[len(text)-1] != 'Z'}, true
		}
	}
	return moment{}, false
}

// isRounded is true of a number such as 1.77353E+12, whose digits stop short of an epoch time's seconds.
func isRounded(text []byte) bool {
	return hasExponent(text) && bytes.IndexAny(text, "eE") < len("1.773525641")
}

// number is -1 unless the text is 1 to 18 digits.
func number(text []byte) int64 {
	if len(text) == 0 || len(text) > 18 {
		return -1
	}
	var n int64
	for _, c := range text {
		if !isDigit(c) {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

func hasExponent(text []byte) bool {
	rest := bytes.TrimLeft(text, "0123456789.")
	return len(rest) > 1 && len(rest) < len(text) && rest[0]|0x20 == 'e'
}

// withoutExponent writes out a number such as 5e-05, as JSON libraries give very small and very large ones. It is empty on a fault.
func withoutExponent(text []byte) []byte {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return nil
	}
	return strconv.AppendFloat(nil, value, 'f', -1, 64)
}

// statusOf is -1 unless the text is a status. A data frame writes 200.0 once the column has a gap.
func statusOf(text []byte) int {
	if len(text) == 3 || len(text) == 5 && string(text[3:]) == ".0" {
		return int(number(text[:3]))
	}
	return -1
}

func monthNumber(name []byte) int64 {
	const months = "janfebmaraprmayjunjulaugsepoctnovdec"
	for i := 0; i < len(months); i += 3 {
		if name[0]|0x20 == months[i] && name[1]|0x20 == months[i+1] && name[2]|0x20 == months[i+2] {
			return int64(i/3 + 1)
		}
	}
	return -1
}

// fraction reads the digits after a point as billionths.
func fraction(text []byte) (billionths int64, rest []byte) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	text = text[1:]
	for scale := second / 10; len(text) > 0 && isDigit(text[0]); scale /= 10 {
		billionths += int64(text[0]-'0') * scale
		text = text[1:]
	}
	return billionths, text
}

// epoch tells the unit from the size, in integers: a float cannot hold nanoseconds.
func epoch(text []byte) (moment, bool) {
	digits := 0
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	count, err := strconv.ParseInt(string(text[:digits]), 10, 64)
	billionths, rest := fraction(text[digits:])
	if err != nil || len(rest) > 0 {
		return moment{}, false
	}
	for unit := second; unit > 0; unit /= 1000 {
		if seconds := count / (second / unit); seconds >= earliestSecond && seconds < latestSecond {
			return moment{at: count*unit + billionths*unit/second, whole: unit == second && digits == len(text)}, true
		}
	}
	return moment{}, false
}

// syslogTime reads "Mar  4 11:15:00" at the start of a line, after any priority.
func syslogTime(line []byte, year int) (moment, bool) {
	if len(line) > 0 && line[0] == '<' {
		line = line[bytes.IndexByte(line, '>')+1:]
	}
	if len(line) < 15 {
		return moment{}, false
	}
	day, clock, _ := bytes.Cut(bytes.TrimLeft(line[3:], " "), []byte(" "))
	clock, _, _ = bytes.Cut(clock, []byte(" "))
	return civil(int64(year), monthNumber(line), number(day), clock)
}

// parseDuration reads a number in the given unit, or in that of its suffix. A unit of 0 demands a suffix.
func parseDuration(text []byte, unit time.Duration) (nanoseconds int64, ok bool) {
	// HAProxy marks a time that it logged before the end.
	text = bytes.TrimPrefix(text, []byte("+"))
	digits := 0
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	count := number(text[:digits])
	billionths, suffix := fraction(text[digits:])
	switch string(suffix) {
	case "":
	case "s":
		unit = time.Second
	case "ms":
		unit = time.Millisecond
	case "us", "µs":
		unit = time.Microsecond
	case "ns":
		unit = time.Nanosecond
	default:
		if hasExponent(text) {
			return parseDuration(withoutExponent(text), unit)
		}
		return 0, false
	}
	if unit == 0 || count < 0 || count > int64(30*24*time.Hour/unit) {
		return 0, false
	}
	return count*int64(unit) + billionths*int64(unit)/second, true
}
