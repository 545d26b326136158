package accesslog

import "bytes"

// dateOrder says how to read a date such as 3/4/2026. One file has one order, which its unambiguous dates tell.
type dateOrder uint8

const (
	unknownOrder dateOrder = iota
	monthFirst
	dayFirst
)

// numericDate is a date whose year comes last, and the text after it.
type numericDate struct {
	first, second, year int64
	separator           byte
	rest                []byte
}

func cutNumber(text []byte) (value int64, rest []byte) {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return number(text[:end]), text[end:]
}

// cutDate reads three numbers with slashes, dashes or dots between them.
func cutDate(text []byte) (date numericDate, ok bool) {
	if date.first, text = cutNumber(text); len(text) == 0 || text[0] != '/' && text[0] != '-' && text[0] != '.' {
		return date, false
	}
	date.separator = text[0]
	if date.second, text = cutNumber(text[1:]); len(text) == 0 || text[0] != date.separator {
		return date, false
	}
	date.year, text = cutNumber(text[1:])
	date.rest = bytes.TrimLeft(text, ", T")
	return date, date.first > 0 && date.second > 0 && date.year > 0
}

// order is the one that the date itself shows.
func (d numericDate) order() dateOrder {
	switch {
	case d.first > 31:
		return unknownOrder
	case d.separator == '.', d.first > 12 && d.second <= 12:
		return dayFirst
	case d.second > 12 && d.first <= 12:
		return monthFirst
	}
	return unknownOrder
}

func (d numericDate) isAmbiguous() bool {
	return d.first <= 12 && d.order() == unknownOrder && d.first != d.second
}

func (d numericDate) moment(order dateOrder) (moment, bool) {
	if order == unknownOrder {
		order = d.order()
	}
	// In 14/03/26 the year could stand at either end.
	if d.year < 100 && (order == monthFirst || d.separator == '.') && d.first <= 31 {
		d.year += 2000
	}
	switch {
	case d.first > 31:
		return civil(d.first, d.second, d.year, d.rest)
	case order == monthFirst:
		return civil(d.year, d.first, d.second, d.rest)
	case order == dayFirst, d.first == d.second:
		return civil(d.year, d.second, d.first, d.rest)
	}
	return moment{}, false
}

// orderOf finds the order that most of the texts show. Failing that, it gives a text that needs one, if there is any.
func orderOf(texts [][]byte) (order dateOrder, ambiguous []byte) {
	var votes [3]int
	for _, text := range texts {
		if date, ok := cutDate(bytes.TrimLeft(text, "[")); ok && (len(date.rest) == 0 || isClock(date.rest)) {
			votes[date.order()]++
			if ambiguous == nil && date.isAmbiguous() {
				ambiguous = text
			}
		}
	}
	switch {
	case votes[monthFirst] > votes[dayFirst]:
		return monthFirst, nil
	case votes[dayFirst] > votes[monthFirst]:
		return dayFirst, nil
	}
	return unknownOrder, ambiguous
}
