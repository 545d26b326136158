package scenario

// ParseDuration reads a duration as scenarios write it. A huge one saturates.
func ParseDuration(text string) (Duration, bool) { return parseDuration(text) }

// ParseInstant reads an instant as scenarios write it, from 1970 to 2200.
func ParseInstant(text string) (Instant, bool) { return parseInstant(text) }
