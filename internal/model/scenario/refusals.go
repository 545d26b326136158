package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// causeNames are the fields of CauseRefusals, in their order.
var causeNames = []string{"rate", "quota", "concurrency", "ip_slots", "network"}

// For takes a cause's name.
func (all *CauseRefusals) For(cause string) Refusal {
	return [...]Refusal{{}, all.Rate, all.Quota, all.Concurrency, all.IPSlots, all.Network}[slices.Index(causeNames, cause)+1]
}

// Over fills what a refusal leaves unsaid from a more general one.
func (own Refusal) Over(general Refusal) Refusal {
	own.Status, own.Body = cmp.Or(own.Status, general.Status), cmp.Or(own.Body, general.Body)
	if own.RetryAfter == "" && own.RetryAfterFixed == 0 {
		own.RetryAfter, own.RetryAfterFixed = general.RetryAfter, general.RetryAfterFixed
	}
	if len(general.Headers) > 0 {
		headers := maps.Clone(general.Headers)
		maps.Copy(headers, own.Headers)
		own.Headers = headers
	}
	return own
}

// IsReservedHeader reports whether a header belongs to HTTP or to the browser, so that a scenario must not choose it.
func IsReservedHeader(name string) bool {
	const reserved = " cache-control connection content-encoding content-length content-type date keep-alive " +
		"location refresh set-cookie trailer transfer-encoding upgrade x-content-type-options "
	return strings.Contains(reserved, " "+strings.ToLower(name)+" ")
}

func (d *decoder) checkRefusals(server *Server, path string) {
	for _, cause := range causeNames {
		d.checkRefusal(server.Refusals.For(cause), path+".refusals."+cause)
	}
	for i := range server.Limits {
		d.checkRefusal(server.Limits[i].Refusal, item(path+".limits", i)+".refusal")
	}
}

func (d *decoder) checkRefusal(refusal Refusal, path string) {
	for _, name := range slices.Sorted(maps.Keys(refusal.Headers)) {
		d.checkHeaderName(name, path+".headers")
		switch {
		case name == "" || strings.ContainsFunc(refusal.Headers[name], unicode.IsControl):
			d.reject(path+".headers", refusal.Headers[name], "expected.header")
		case IsReservedHeader(name):
			d.fail("match.reserved_header", path+".headers", "name", name)
		case strings.EqualFold(name, "Retry-After"):
			d.fail("match.retry_after_header", path+".headers")
		}
	}
}
