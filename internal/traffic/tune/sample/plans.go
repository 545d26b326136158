package sample

import (
	"fmt"
	"strconv"
	"time"
)

// Plan is the caller's. Scheduled jobs are on pro, other programs on free, and people and abusers have no key.
func (c *Caller) Plan() string {
	switch c.kind {
	case &cron:
		return "pro"
	case &steady:
		return "free"
	}
	return "anonymous"
}

// Key starts with the plan's name, and is empty for an anonymous caller.
func (c *Caller) Key() string {
	if c.Plan() == "anonymous" {
		return ""
	}
	hash := uint64(len(c.Address))
	for i := range len(c.Address) {
		hash = (hash ^ uint64(c.Address[i])) * 0x9e3779b97f4a7c15
	}
	return c.Plan() + "_" + strconv.FormatUint(hash, 36)
}

// AppendKeyedLine writes the request as JSON with nginx's variable names, its key and its plan.
func (r Request) AppendKeyedLine(line []byte) []byte {
	kind := r.Caller.kind
	line = Start.Add(time.Duration(r.AtMs)*time.Millisecond).AppendFormat(append(line, `{"time":"`...), "2006-01-02T15:04:05.000Z")
	line = append(line, `","remote_addr":"`+r.Caller.Address+`","request":"`+kind.routes[r.item%int64(len(kind.routes))]...)
	if line[len(line)-1] == '/' {
		line = strconv.AppendInt(line, r.item, 10)
	}
	return append(line, ` HTTP/1.1","status":200,"http_user_agent":"`+kind.agent+`","http_x_api_key":"`+r.Caller.Key()+
		`","plan":"`+r.Caller.Plan()+"\"}\n"...)
}

// Policy is a scenario with the three plans, and with so many requests a minute for anonymous callers and for pro.
func Policy(anonymous, pro int) string {
	return fmt.Sprintf(`version: 1
servers:
  - caller: { key: { header: X-API-Key } }
    plans:
      - { name: pro, when: { key: { prefix: pro_ } } }
      - { name: free, when: { key: { present: true } } }
      - { name: anonymous }
    limits:
      - { plans: [pro], algorithm: token_bucket, limit: %d, period: 1m }
      - { plans: [free], algorithm: token_bucket, limit: 50, period: 1m }
      - { plans: [anonymous], scope: ip, algorithm: token_bucket, limit: %d, period: 1m }
      - { routes: [POST /v1/login], scope: ip, algorithm: fixed_window, limit: 5, period: 1m }
`, pro, anonymous)
}
