package old

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
)

const (
	defaultStatus = 503
	// closeStatus makes nginx close the connection.
	closeStatus = 444
)

// answer works out what a caller gets when a rule refuses it in a block.
func (s *site) answer(r *rule, b *block) config.Answer {
	setting := "limit_conn_status"
	if r.isRate() {
		setting = "limit_req_status"
	}
	status, _ := parseNumber(b.word(setting), 0)
	status, handler := s.errorPage(b, cmp.Or(status, defaultStatus))
	if status == defaultStatus {
		s.Traps.AddOnce(r.Place, "nginx.default_"+setting)
	}
	if status == closeStatus {
		s.Unmodelled.AddOnce(r.Place, "gateway.closes", "action", "444")
		return config.Answer{Status: 429}
	}
	answer := config.Answer{Status: status}
	if wait, sent := s.retryAfter(handler); sent {
		seconds, _ := parseNumber(wait, 0)
		answer.RetryAfter, answer.Fixed = true, time.Duration(seconds)*time.Second
	} else {
		s.Traps.AddOnce(r.Place, "nginx.no_retry_after")
	}
	return answer
}

// errorPage follows a refusal to the block that answers it, which may change its status.
func (s *site) errorPage(b *block, status int64) (int64, *block) {
	for _, d := range b.setting("error_page") {
		if !slices.Contains(d.args, strconv.FormatInt(status, 10)) {
			continue
		}
		target := d.arg(len(d.args) - 1)
		handler, _ := s.server.find(target)
		if named := slices.IndexFunc(s.server.locations, func(l *location) bool { return l.pattern == target }); named >= 0 {
			handler = s.server.locations[named].block
		}
		override, overridden := strings.CutPrefix(d.arg(len(d.args)-2), "=")
		if override == "" && handler.returns != nil {
			override = handler.returns.arg(0)
		}
		if changed, _ := parseNumber(override, 0); overridden && changed >= 200 && changed <= 599 {
			status = changed
		}
		return status, handler
	}
	return status, b
}

func (s *site) retryAfter(handler *block) (wait string, sent bool) {
	for _, d := range handler.setting("add_header") {
		if !strings.EqualFold(d.arg(0), "Retry-After") {
			continue
		}
		if d.arg(2) == "always" {
			return d.arg(1), true
		}
		s.Traps.Add(d.Place, "nginx.not_always")
	}
	for _, d := range handler.setting("more_set_headers") {
		if wait, found := strings.CutPrefix(strings.ToLower(d.arg(len(d.args)-1)), "retry-after:"); found {
			return strings.TrimSpace(wait), true
		}
	}
	return "", false
}
