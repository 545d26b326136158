package serve

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"

	"ratescope/internal/message"
)

// A request gives the token in TokenHeader, or starts its path with TokenPath and the token. The second form needs
// nothing of a client but a base URL.
const (
	TokenHeader = "X-Ratescope-Token"
	TokenPath   = "/_token/"
)

// tokenKey holds, for a request that gave the token, the prefix that was taken off its path. That may be "".
type tokenKey struct{}

func tokenPrefix(r *http.Request) (prefix string, gaveToken bool) {
	prefix, gaveToken = r.Context().Value(tokenKey{}).(string)
	return prefix, gaveToken
}

// RequireToken answers 401 to a request without the token, and passes the others on with no trace of it. Make it the
// outermost handler, so that neither a record nor an upstream sees the token. An empty token lets everyone in.
func RequireToken(token string, next http.Handler) http.Handler {
	if token == "" {
		return next
	}
	matches := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1 }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given, prefix := r.Header.Get(TokenHeader), ""
		if rest, inPath := strings.CutPrefix(r.URL.Path, TokenPath); inPath {
			given, _, _ = strings.Cut(rest, "/")
			prefix = TokenPath + given
		}
		if !matches(given) {
			fail(w, http.StatusUnauthorized, message.New("mock.needs_token", "header", TokenHeader))
			return
		}
		r = r.Clone(context.WithValue(r.Context(), tokenKey{}, prefix))
		r.Header.Del(TokenHeader)
		if strings.Contains(r.Referer(), token) {
			r.Header.Del("Referer")
		}
		r.URL.Path, r.URL.RawPath = strings.TrimPrefix(r.URL.Path, prefix), strings.TrimPrefix(r.URL.RawPath, prefix)
		if r.URL.Path == "" {
			r.URL.Path = "/"
		}
		next.ServeHTTP(w, r)
	})
}
