package match

import (
	"path"
	"regexp"
	"strings"
)

var escape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// routingPath is tidied and decoded like path, but keeps the escapes of characters that mean something in a URL, such as %2F.
func routingPath(sent string) string {
	if strings.Contains(sent, "%") {
		sent = escape.ReplaceAllStringFunc(sent, func(escaped string) string {
			if decoded := decode(escaped); !strings.Contains(":/?#[]@!$&'()*+,;=%", decoded) {
				return decoded
			}
			return strings.ToUpper(escaped)
		})
	}
	cleaned := path.Clean("/" + sent)
	if strings.HasSuffix(sent, "/") && cleaned != "/" {
		return cleaned + "/"
	}
	return cleaned
}
