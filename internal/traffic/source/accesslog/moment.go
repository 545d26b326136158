package accesslog

// ParseTime reads one time in any spelling that a log may have, as Unix nanoseconds. A time without a zone is taken as UTC.
func ParseTime(text string) (at int64, wholeSecond, ok bool) {
	var order dateOrder
	m, ok := order.parse([]byte(text))
	return m.at, m.whole, ok
}
