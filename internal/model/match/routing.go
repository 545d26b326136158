package match

import (
	"path"
	"strings"
)

// routingPath is tidied and decoded like path, but keeps the escapes of characters that mean something in a URL, such as %2F.
func routingPath(sent string) string {
	pieces := strings.Split(sent, "%")
	for i, piece := range pieces[1:] {
		escaped := "%" + piece[:min(len(piece), 2)]
		decoded := decode(escaped)
		if decoded != escaped && strings.Contains(":/?#[]@!$&'()*+,;=%", decoded) {
			decoded = strings.ToUpper(escaped)
		}
		pieces[i+1] = decoded + piece[len(escaped)-1:]
	}
	sent = strings.Join(pieces, "")
	cleaned := path.Clean("/" + sent)
	if strings.HasSuffix(sent, "/") && cleaned != "/" {
		return cleaned + "/"
	}
	return cleaned
}
