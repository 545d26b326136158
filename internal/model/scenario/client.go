package scenario

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/model/match"
)

// Client is one caller, or a fleet of alike ones.
type Client struct {
	Name          string            `json:"name,omitempty" title:"Name" doc:"Shown in results."`
	Count         int64             `json:"count,omitempty" range:"1 10000" default:"1" title:"How many" doc:"The size of the fleet. Each member has this traffic."`
	Key           string            `json:"key,omitempty" is:"advanced" title:"Key" doc:"A label, never a real key. Clients with the same label share a key; without one, each has its own."`
	Account       string            `json:"account,omitempty" is:"advanced" title:"Account" doc:"Shared or own, like the key."`
	IP            string            `json:"ip,omitempty" is:"advanced" title:"Address" doc:"One shared address, or a range such as 192.0.2.0/24 to deal out. Without one, each has its own network."`
	Route         string            `json:"route,omitempty" is:"advanced" default:"/" title:"Route" doc:"What it calls, such as /items or POST /login?next=1."`
	Plan          string            `json:"plan,omitempty" is:"advanced" title:"Plan" doc:"Puts it on this plan, whatever its key."`
	Host          string            `json:"host,omitempty" is:"advanced" title:"Host" doc:"The host that it calls."`
	Headers       map[string]string `json:"headers,omitempty" is:"nested" range:"0 100" title:"Headers" doc:"Sent with each request. Here, in its key and in its route, {n} is a member's number."`
	Cost          int64             `json:"cost,omitempty" is:"advanced" range:"1 1e12" title:"Cost" doc:"What each request spends, instead of the route's cost."`
	Costs         []Cost            `json:"costs,omitempty" is:"advanced" range:"0 8" title:"Cost in a unit" doc:"Each job's size, for limits that count a unit. Without one, they count its cost."`
	Spent         []Spending        `json:"spent,omitempty" is:"advanced" range:"0 8" title:"Already spent" doc:"What it has taken from its quotas, the limits over more than an hour, before the run starts."`
	CacheHitRate  float64           `json:"cache_hit_rate,omitempty" is:"advanced" range:"0 1" title:"Cache hit rate" doc:"The share of jobs done without a request."`
	KeyState      string            `json:"key_state,omitempty" is:"advanced" enum:"valid missing invalid forbidden" default:"valid" title:"Key is" doc:"An invalid key gets 401, and a forbidden one 403."`
	Credit        float64           `json:"credit,omitempty" is:"advanced" range:"0 1e9" title:"Prepaid credit" doc:"The key's balance at the start."`
	FlatPlan      bool              `json:"flat_plan,omitempty" is:"advanced" title:"Flat plan" doc:"The key pays the flat price instead of credit."`
	MaxConcurrent int64             `json:"max_concurrent_requests,omitempty" is:"advanced" range:"1 1e6" title:"Key's own concurrency" doc:"Replaces the server's concurrency limit of scope key, for this key."`
	BodyBytes     int64             `json:"body_bytes,omitempty" is:"advanced" range:"0 1e12" title:"Body size (bytes)" doc:"The size of each request."`
	PageSize      int64             `json:"page_size,omitempty" is:"advanced" range:"0 1e12" title:"Page size" doc:"The items that each request asks for."`
	RepeatShare   float64           `json:"repeat_share,omitempty" is:"advanced" range:"0 1" title:"Share of repeats" doc:"The share of jobs that repeat the one before, with its Idempotency-Key."`
	ConflictShare float64           `json:"conflict_share,omitempty" is:"advanced" range:"0 1" title:"Share of reused keys" doc:"The share of jobs that reuse the last Idempotency-Key with other parameters."`
	Traffic       Traffic           `json:"traffic" is:"required" title:"Traffic" doc:"When its jobs arrive."`
	Strategy      Strategy          `json:"strategy,omitzero" title:"Strategy" doc:"How it sends them, and what it does when refused."`
}

// Cost gives each of a client's jobs a size in one unit.
type Cost struct {
	Unit     string    `json:"unit" is:"required" title:"Unit" doc:"Such as tokens or points."`
	Sizes    string    `json:"sizes,omitempty" is:"selector" enum:"fixed uniform exponential listed" default:"fixed" title:"Sizes" doc:"All the same; evenly from the amount to the most; many small and a few large, around the amount; or listed."`
	Amount   int64     `json:"amount,omitempty" is:"required" when:"fixed uniform exponential" range:"1 1e12" title:"Amount" doc:"The size, the least size, or the mean size."`
	Max      int64     `json:"max,omitempty" is:"required" when:"uniform exponential" range:"1 1e12" title:"At most" doc:"The largest size."`
	Amounts  []float64 `json:"amounts,omitempty" is:"required" when:"listed" range:"1 2e7" title:"Amounts" doc:"Dealt out to a fleet's jobs in turn, starting again at the end. Each is rounded up."`
	Estimate int64     `json:"estimate,omitempty" is:"advanced" range:"1 1e12" title:"Estimate" doc:"What a request declares beforehand, such as max_tokens. Never less than its size."`
}

// Spending is an amount in one unit.
type Spending struct {
	Amount int64  `json:"amount" is:"required" range:"1 1e12" title:"Amount" doc:"How much is spent."`
	Unit   string `json:"unit,omitempty" title:"Unit" doc:"Such as tokens. Requests unless given."`
}

// SpentIn is 0 for a unit that the list lacks.
func SpentIn(spent []Spending, unit string) (amount int64) {
	for _, one := range spent {
		if SameUnit(one.Unit, unit) {
			amount += one.Amount
		}
	}
	return amount
}

// Traffic says when jobs arrive.
type Traffic struct {
	Pattern  string    `json:"pattern" is:"required selector" enum:"steady poisson bursts batch boundary trace" title:"Traffic" doc:"Evenly; at random; in repeated bursts; all at once; a burst on each side of a window boundary; or at listed times."`
	RatePerS *float64  `json:"rate_per_s,omitempty" is:"required" when:"steady poisson" range:"0 1e7" title:"Jobs per second" doc:"The mean rate."`
	Size     *int64    `json:"size,omitempty" is:"required" when:"bursts batch boundary" range:"0 2e7" title:"Jobs" doc:"The jobs in each burst, or in the batch."`
	Every    Duration  `json:"every,omitempty" is:"required" when:"bursts" range:"1ms 3650d" title:"Every" doc:"From the start of one burst to the next."`
	Spread   Duration  `json:"spread,omitempty" when:"bursts batch boundary" range:"0s 3650d" title:"Spread over" doc:"How long one burst takes."`
	AtMs     []float64 `json:"at_ms,omitempty" when:"trace" range:"0 1e6" title:"Times (ms)" doc:"Milliseconds from the start."`
	From     Duration  `json:"from,omitempty" is:"advanced" range:"0s 3650d" title:"From" doc:"When the traffic begins. boundary takes the first window boundary after this."`
	Until    Duration  `json:"until,omitempty" is:"advanced" range:"1ms 3650d" title:"Until" doc:"When it ends, if before the run does."`
	Stagger  bool      `json:"stagger,omitempty" is:"advanced" when:"steady bursts" title:"Stagger the fleet" doc:"Starts each member at a random point of the cycle."`
}

// Strategy picks a way to wait; the other fields pace it and say when it gives up.
type Strategy struct {
	Kind        StrategyKind `json:"kind,omitempty" is:"selector" default:"none" title:"Strategy" doc:"What the client does about limits."`
	MaxAttempts int64        `json:"max_attempts,omitempty" when:"retries" range:"1 1e6" default:"3" title:"Tries" doc:"Tries for each job, counting the first."`
	MaxInFlight int64        `json:"max_in_flight,omitempty" range:"1 1e6" title:"At once" doc:"Jobs under way at once, waiting ones included. 1 is a serial client. No cap unless given."`
	Interval    Duration     `json:"interval,omitempty" when:"spaced" range:"0s 1d" title:"Gap between requests" doc:"Spaces requests evenly. Without it, paced keeps to the server's slowest rate limit."`
	Delay       Duration     `json:"delay,omitempty" when:"waits" range:"1ms 3650d" title:"Delay" doc:"The fixed or first wait, and the wait when the response gives none: 1s, or 1m for queue."`
	Jitter      string       `json:"jitter,omitempty" when:"waits" enum:"none full equal decorrelated upward" default:"none" title:"Jitter" doc:"Randomises waits. A wait that the server stated only ever grows, by up to a quarter."`
	MaxDelay    Duration     `json:"max_delay,omitempty" is:"advanced" when:"grows" range:"1ms 3650d" title:"Longest backoff" doc:"Where backoff stops growing. 1d unless given."`
	MaxWait     Duration     `json:"max_wait,omitempty" is:"advanced" range:"1ms 3650d" title:"Give up past" doc:"Gives a job up instead of waiting longer than this for a retry."`
	Use         float64      `json:"use,omitempty" is:"advanced" when:"budgets" range:"0.01 1" default:"0.99" title:"Share of each limit" doc:"How much of each limit's rate it plans to use."`
	CatchUp     Duration     `json:"catch_up,omitempty" is:"advanced" when:"budgets" range:"0s 1h" title:"Catch up by" doc:"How much lost time it may make up by sending faster than its even pace."`
	ResetZone   string       `json:"reset_zone,omitempty" when:"codes" default:"UTC" title:"Daily reset's zone" doc:"Where the API's docs say that the day ends, for when the response does not."`
}

// Addresses deals a fleet its addresses, starting again when its range runs out. It is nil if none was given.
func (client *Client) Addresses() []netip.Addr {
	prefix, given := match.ParseRange(client.IP)
	if !given {
		return nil
	}
	addresses, next := make([]netip.Addr, client.Count), prefix.Addr()
	for i := range addresses {
		addresses[i] = next
		next = next.Next()
		if !prefix.Contains(next) {
			next = prefix.Addr()
		}
	}
	return addresses
}

// FirstAddress is that of the fleet's first member, or "" if none was given.
func (client *Client) FirstAddress() string {
	if prefix, given := match.ParseRange(client.IP); given {
		return prefix.Addr().String()
	}
	return ""
}

// Numbered fills in a member's number, for its place in the fleet from 0.
func Numbered(text string, place int) string {
	return strings.ReplaceAll(text, "{n}", strconv.Itoa(place+1))
}

// Request is what the fleet's member at a place sends, without its key and address.
func (client *Client) Request(place int) match.Request {
	route := match.ParseRoute(Numbered(client.Route, place))
	r := match.Request{Method: "GET", Host: client.Host, Plan: client.Plan}.With(match.PathPart, cmp.Or(route.Path, "/"))
	if route.Methods != nil {
		r.Method = route.Methods[0]
	}
	for _, name := range slices.Sorted(maps.Keys(client.Headers)) {
		r = r.With(match.HeaderPart(name), Numbered(client.Headers[name], place))
	}
	return r
}
