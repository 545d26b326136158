package accesslog

import (
	"slices"
	"strings"

	"ratescope/internal/message"
)

// diagnose says why no layout reads the file.
func diagnose(trials []trial, lines [][]byte, options Options) error {
	if len(lines) == 0 {
		return message.New("log.empty")
	}
	var nearest trial
	for _, t := range trials {
		if t.family == "CSV" && len(t.rows) == 0 && len(t.preamble) == len(lines) && len(t.columns.named(headerRoles)) > 1 {
			// A header is all that there is.
			return message.New("log.empty")
		}
		isLog := len(t.rows) > 0 && (t.family == "CSV" || t.namesRequests() || len(t.roles[timeRole])+len(t.roles[addressRole]) > 0)
		if isLog && len(t.rows) > len(nearest.rows) && (t.family != "" || t.prefixWords == 0) {
			nearest = t
		}
	}
	if nearest.layout != nil {
		if err := nearest.missing(nearest.rows); err != nil {
			return err
		}
	}
	if options.LogFormat != "" {
		return message.New("log.format.no_match", "line", Shown(lines[0], options.Field))
	}
	return message.New("log.unknown", "line", Shown(lines[0], options.Field))
}

// missing names what a layout cannot do without.
func (l *layout) missing(rows []row) error {
	fields := Shown([]byte(strings.Join(l.fields(), ", ")), "")
	timeless := len(l.roles[startRole])+len(l.roles[timeRole]) == 0
	callerless := len(l.roles[addressRole])+len(l.roles[forwardedRole])+len(l.roles[keyRole]) == 0
	if rows != nil && !callerless {
		callerless = !slices.ContainsFunc(rows, func(r row) bool {
			return r.first(l.roles[addressRole]) != nil || r.first(l.roles[forwardedRole]) != nil || r.first(l.roles[keyRole]) != nil
		})
	}
	if named := l.columns.named(roleNames[startRole] + " " + roleNames[timeRole]); len(rows) > 0 && rows[0].first(named) != nil {
		switch value := rows[0].first(named); {
		case timeless && !callerless && isRounded(value):
			return message.New("log.rounded_time", "value", Shown(value, ""))
		case timeless:
			return message.New("log.bad_time", "value", Shown(value, ""))
		}
	}
	switch {
	case timeless && callerless:
		return message.New("log.no_time_or_caller", "format", l.format.name, "fields", fields)
	case timeless:
		return message.New("log.no_time", "format", l.format.name, "fields", fields)
	case callerless:
		return message.New("log.no_caller", "format", l.format.name, "fields", fields)
	}
	return l.doubtfulTimes(rows)
}

// doubtfulTimes refuses times that can be read, but not trusted.
func (l *layout) doubtfulTimes(rows []row) error {
	if l.ambiguousDate != nil {
		return message.New("log.ambiguous_date", "value", Shown(l.ambiguousDate, ""))
	}
	// A spreadsheet that has rounded a time to 1.77353E+12 may then save it as 1773530000000.
	times := map[int64]bool{}
	for _, r := range rows {
		logged, ok := epoch(r.first(l.roles[timeRole]))
		if !ok || logged.at%(1000*second) != 0 {
			return nil
		}
		times[logged.at] = true
	}
	if l.family == "CSV" && len(rows) >= len(times)+5 {
		return message.New("log.rounded_time", "value", Shown(rows[0].first(l.roles[timeRole]), ""))
	}
	return nil
}
