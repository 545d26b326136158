package traffic

import (
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/response/redact"
	"ratescope/internal/traffic/record"
)

// Masker makes copies of exchanges that are safe to write out, and that give the same analysis as the originals.
type Masker struct {
	sanitiser *sanitiser
	// numbers stands in for credentials and bodies, by hash, so that what differed still differs.
	numbers    map[uint64]int
	lastNumber int
}

func NewMasker() *Masker { return &Masker{sanitiser: newSanitiser(), numbers: map[uint64]int{}} }

// Mask returns a copy in memory of its own. Credentials read REDACTED-1, REDACTED-2 and so on where they tell callers
// apart, and REDACTED wherever else they occur. A request's body is reduced to such a number and the tokens asked for.
func (m *Masker) Mask(e *record.Exchange) record.Exchange {
	s := m.sanitiser
	defer s.wipe()
	s.secrets.Add(e.Key)
	s.secrets.AddURL(e.URL)
	for _, header := range slices.Concat(e.RequestHeaders, e.ResponseHeaders) {
		s.learnFromHeader(s.header(header[0]), header[1])
	}
	s.learnFromBodies(e)
	s.secrets.AddText(e.RequestBody[:min(len(e.RequestBody), record.MaxBodyLength)])
	masked := record.Exchange{
		Timeline: e.Timeline, Status: e.Status, Simulated: e.Simulated, Broken: e.Broken, Costs: slices.Clone(e.Costs),
		Address: strings.Clone(e.Address), Key: m.standIn(e.Key), Method: s.name(e.Method), URL: m.url(e.URL),
		RequestHeaders: m.headers(e.RequestHeaders), ResponseHeaders: m.headers(e.ResponseHeaders),
		Error: s.mask(e.Error, maxNameLength),
	}
	masked.RequestBody, masked.Body = m.bodies(e)
	return masked
}

// IsFull says that the masker holds all the secrets that it may. Its owner then calls Remask on what it keeps, and Forget.
func (m *Masker) IsFull() bool { return m.sanitiser.isFull() }

func (m *Masker) Forget() { m.sanitiser.forget() }

func (m *Masker) standIn(secret string) string {
	if secret == "" {
		return ""
	}
	hash := m.sanitiser.hash(secret)
	if m.numbers[hash] == 0 {
		if len(m.numbers) >= maxSecrets {
			clear(m.numbers)
		}
		m.lastNumber++
		m.numbers[hash] = m.lastNumber
	}
	return redact.Mask + "-" + strconv.Itoa(m.numbers[hash])
}

func (m *Masker) url(url string) string {
	secrets, a := m.sanitiser.secrets, redact.SplitURL(url)
	masked := m.numbered(redact.Path(secrets.Mask(a.Path)), a.Path, "/")
	if a.Scheme != "" {
		masked = a.Scheme + "://" + secrets.Mask(a.Host) + masked
	}
	if a.Query != "" {
		masked += "?" + m.numbered(redact.Query(secrets.Mask(a.Query)), a.Query, "&")
	}
	return plainText(masked, maxURLLength)
}

// numbered gives each masked part of a list its number. Masking keeps the parts in place, unless a secret spanned several.
func (m *Masker) numbered(masked, original, separator string) string {
	parts, originals := strings.Split(masked, separator), strings.Split(original, separator)
	for i, part := range parts {
		if before, isMasked := strings.CutSuffix(part, redact.Mask); isMasked && len(parts) == len(originals) {
			parts[i] = before + m.standIn(originals[i])
		}
	}
	return strings.Join(parts, separator)
}

func (m *Masker) headers(headers []record.Header) []record.Header {
	s := m.sanitiser
	masked := make([]record.Header, 0, len(headers))
	for _, header := range headers[:min(len(headers), 2*maxHeaders)] {
		name, value := s.header(header[0]), strings.TrimSpace(header[1])
		switch {
		case name.role&saysWhoCalls != 0:
			value = m.standIn(redact.CallerIn(value))
		case name.role&isCookie != 0:
			value = m.cookie(value)
		case name.role&(holdsSecret|isIdempotencyKey) != 0:
			value = m.standIn(value)
		default:
			value = plainText(redact.Header(header[0], s.secrets.Mask(value)), maxValueLength)
		}
		masked = append(masked, record.Header{s.secrets.Mask(name.text), value})
	}
	return masked
}

func (m *Masker) cookie(list string) string {
	s := m.sanitiser
	role := holdsSecret | isCookie
	session := s.credential("cookie", list, Mix(s.hash(list), uint64(role)), role).session
	if session == 0 {
		return "_=" + redact.Mask
	}
	return "session=" + m.standIn(strconv.FormatUint(session, 16))
}

// bodies keeps a refusal's words, and of other bodies, which are people's data, only the tokens that they state.
func (m *Masker) bodies(e *record.Exchange) (request, response string) {
	tokens := e.Tokens()
	if e.RequestBody != "" {
		request = `{"body":"` + m.standIn(withoutCallIDs(e.RequestBody)) + `"`
		if mayHoldIdempotencyKey(e.RequestBody) {
			request += `,"idempotency":true`
		}
		if tokens.Estimate > 0 {
			request += `,"max_tokens":` + strconv.FormatInt(tokens.Estimate, 10)
		}
		request += "}"
	}
	r := m.sanitiser.request(e)
	switch {
	case r != nil && r.Body != "":
		response = r.Body
	case tokens.Amount > 0:
		response = `{"usage":{"total_tokens":` + strconv.FormatInt(tokens.Amount, 10) + "}}"
	}
	return request, response
}
