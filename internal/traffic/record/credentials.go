package record

import "strings"

// CredentialMarkers end the names under which a body holds a credential. They lack a first letter that may be a capital.
var CredentialMarkers = []string{
	`oken"`, `oken=`, `oken>`, `ecret"`, `ecret=`, `assword"`, `assword=`, `ession"`, `ession_id"`, `essionId"`, `essionid"`,
	`_key"`, `_key=`, `Key"`, `apikey"`, `jwt"`,
}

// CredentialLead is how far before a marker its name may start.
const CredentialLead = 64

// CredentialPart is the stretch of a body that starts at the first name of a credential, or "". Searching all of every
// body would take longer than the rest of the analysis.
func CredentialPart(body string) string {
	first := -1
	for _, marker := range CredentialMarkers {
		if at := strings.Index(body, marker); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	if first < 0 {
		return ""
	}
	return body[max(0, first-CredentialLead):min(len(body), first+MaxBodyLength)]
}
