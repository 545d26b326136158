package redact

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"
)

// schemes come before a credential in Authorization.
var schemes = []string{"bearer", "basic", "token", "bot", "ssws", "apikey", "api-key", "key", "oauth", "jwt", "dpop"}

// publicParameters are the parts of a signed Authorization that describe it, and that responses have reason to repeat.
var publicParameters = []string{
	"realm", "uri", "algorithm", "qop", "nc", "signedheaders", "headers", "oauth_version", "oauth_signature_method", "oauth_timestamp",
	"path", "domain", "expires", "max-age", "samesite",
}

// AddHeader notes the credentials in a request's header, if its name says that it has any.
func (s *Secrets) AddHeader(name, value string) {
	value = strings.TrimSpace(value)
	switch {
	case isCookieName(name):
		s.addCookies(value)
	case IsSecretName(name) || NamesCaller(name):
		s.addCredential(value)
	}
}

// AddURL notes the user, the password and the secret parameters of a URL.
func (s *Secrets) AddURL(address string) {
	parts := SplitURL(address)
	s.addLogin(parts.User)
	for pair := range strings.SplitSeq(parts.Query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if len(value) >= headLength && isSecretParameter(name) && (mayBeKey(value) || namesOnlySecrets(name)) {
			s.Add(value)
		}
	}
}

// AddText notes what a command, a log or a request's body shows to be a credential. Prose names secrets too
// ("bad token: limit exceeded"), so words count only in the places where nothing else can stand.
func (s *Secrets) AddText(text string) {
	for found := range findings(text, true) {
		value := text[found.start:found.end]
		scheme, _, _ := strings.Cut(value, " ")
		switch {
		case found.kind == anAddress:
			s.AddURL(value)
		case found.kind == aLogin:
			s.addLogin(value)
		case found.kind == aShape:
		case isCookieName(found.name):
			s.addCookies(value)
		case isScheme(found.name):
			s.addCredential(found.name + " " + value)
		case slices.Contains(schemes, strings.ToLower(scheme)), namesOnlySecrets(found.name) && scheme == value:
			s.addCredential(value)
		default:
			s.addPieces(value)
		}
	}
}

func (s *Secrets) addCredential(value string) {
	s.Add(value)
	scheme, rest, hasScheme := strings.Cut(value, " ")
	if !hasScheme {
		return
	}
	rest = strings.TrimSpace(rest)
	first, _, _ := strings.Cut(rest, " ")
	if strings.EqualFold(scheme, "basic") {
		login, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(first, "="))
		s.addLogin(string(login))
	}
	if !strings.Contains(strings.TrimRight(first, "="), "=") && (first == rest || !isWord(first)) {
		s.Add(first)
	}
	s.addPieces(rest)
}

// addPieces takes a list of parameters, or words, and notes those that may be keys.
func (s *Secrets) addPieces(list string) {
	for piece := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ' ' || r == ',' || r == ';' }) {
		name, value, isPair := strings.Cut(strings.TrimRight(piece, "="), "=")
		if !isPair {
			name, value = "", name
		}
		value = strings.Trim(value, `"'\`)
		if name == "Credential" {
			// AWS follows the key with the day, region and service.
			value, _, _ = strings.Cut(value, "/")
		}
		if !slices.Contains(publicParameters, strings.ToLower(name)) && (mayBeKey(value) || IsSecretName(name)) {
			s.Add(value)
		}
	}
}

func (s *Secrets) addLogin(login string) {
	user, password, _ := strings.Cut(login, ":")
	s.Add(user)
	s.Add(password)
}

// addCookies leaves out settings such as a language or a tab's name, which would mask ordinary words.
func (s *Secrets) addCookies(list string) {
	for name, value := range Cookies(list) {
		if IsSessionCookie(name) || mayBeKey(value) && !slices.Contains(publicParameters, strings.ToLower(name)) {
			s.Add(value)
		}
	}
}

// Cookies yields the names and values in a Cookie header.
func Cookies(list string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for cookie := range strings.SplitSeq(list, ";") {
			name, value, isPair := strings.Cut(strings.TrimSpace(cookie), "=")
			if !isPair {
				name, value = "", name
			}
			if !yield(name, strings.Trim(value, `"`)) {
				return
			}
		}
	}
}

func isWord(text string) bool { return textureOf(text).classes&digit == 0 && !mayBeKey(text) }

// CallerIn finds the part of a credential that stays the same: signed schemes differ on every request.
func CallerIn(value string) string {
	if strings.Contains(value, ",") {
		for _, field := range []string{"Credential=", `oauth_token="`, `oauth_consumer_key="`, `username="`} {
			if _, rest, found := strings.Cut(value, field); found {
				return rest[:strings.IndexAny(rest+",", `/",`)]
			}
		}
	}
	return value[strings.IndexByte(value, ' ')+1:]
}
