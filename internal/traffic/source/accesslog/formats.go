package accesslog

import "time"

// format is a row of facts about one kind of log. What a row leaves out is found by the names in roles.go.
type format struct {
	name string
	// head and tail lay out a text format as nginx's log_format does. A line may lack the tail.
	head, tail string
	// marks are the fields that identify a format of named fields.
	marks []string
	// only is a field that the lines of requests have, and the start of its value there.
	only [2]string
	// listsAddresses is set where the caller's field may be a whole X-Forwarded-For list.
	listsAddresses bool
	// address is the one field that holds the caller, where others could be mistaken for it.
	address string
	// durations are summed. unit is that of a number with no suffix.
	durations []string
	unit      time.Duration
	// timesArrival is set where the line's time is the request's start. Lines are otherwise timed when they are written.
	timesArrival bool
	spaces       spaces
}

const (
	common   = `$remote_addr $ident $remote_user [$time_local] "$request" $status $body_bytes_sent`
	combined = ` "$http_referer" "$http_user_agent"`
	balancer = `$time $elb $client $target $request_processing_time $target_processing_time $response_processing_time ` +
		`$elb_status_code $target_status_code $received_bytes $sent_bytes "$request" "$user_agent"`
	envoyStart = `[$start_time] "$request" $response_code $response_flags `
	envoyEnd   = `$bytes_received $bytes_sent $duration $upstream_service_time "$x_forwarded_for" "$user_agent" "$request_id" ` +
		`"$authority" "$upstream_host"`
)

var balancerDurations = []string{"request_processing_time", "target_processing_time", "response_processing_time"}

// textFormats go from the particular to the general: of two that read as many lines, the first is taken.
var textFormats = []format{
	{
		name: "Traefik", head: common, tail: combined + ` $request_count "$router" "$server" ${duration}ms`,
		durations: []string{"duration"}, unit: time.Millisecond, timesArrival: true,
	},
	{name: "ingress-nginx", head: common, tail: combined + ` $request_length $request_time [$proxy_upstream_name] [`},
	{name: "nginx main", head: common, tail: combined + ` "$http_x_forwarded_for"`},
	{name: "Apache or nginx combined", head: common, tail: combined},
	{name: "Apache or nginx common", head: common},
	{
		name: "HAProxy", head: `$client [$accept_date] $frontend $backend/$server $TR/$Tw/$Tc/$Tr/$Ta $status $details "$request`, tail: `"`,
		durations: []string{"Ta"}, unit: time.Millisecond,
	},
	{
		name: "AWS ALB", head: "$type " + balancer,
		tail: ` $ssl_cipher $ssl_protocol $target_group_arn "$trace_id" "$domain_name" "$chosen_cert_arn" $matched_rule_priority ` +
			`$request_creation_time`,
		durations: balancerDurations, unit: time.Second,
	},
	{name: "AWS classic ELB", head: balancer, durations: balancerDurations, unit: time.Second, timesArrival: true},
	{
		name: "Istio",
		head: envoyStart + `$response_code_details $connection_termination_details "$upstream_transport_failure_reason" ` + envoyEnd +
			` $upstream_cluster $upstream_local_address $downstream_local_address $downstream_remote_address`,
		durations: []string{"duration"}, unit: time.Millisecond,
	},
	{name: "Envoy", head: envoyStart + envoyEnd, durations: []string{"duration"}, unit: time.Millisecond},
}

// namedFormats are written as JSON, logfmt, W3C or CSV. The first whose marks are all present is taken.
var namedFormats = []format{
	{
		name: "Caddy", marks: []string{"logger", "ts", "request.uri"}, only: [2]string{"logger", "http.log.access"},
		durations: []string{"duration"}, unit: time.Second,
	},
	{
		name: "Caddy console", marks: []string{"request.proto", "request.uri", "size"}, only: [2]string{"size", ""},
		durations: []string{"duration"}, unit: time.Second,
	},
	{name: "Traefik JSON", marks: []string{"ClientHost"}, listsAddresses: true, durations: []string{"Duration"}, unit: time.Nanosecond},
	{name: "CloudFront", marks: []string{"x-edge-location"}, durations: []string{"time-taken"}, unit: time.Second, spaces: percentSpaces},
	{name: "IIS", marks: []string{"s-ip", "c-ip"}, durations: []string{"time-taken"}, unit: time.Millisecond, spaces: plusSpaces},
	{name: "AWS ALB", marks: []string{"elb", "elb_status_code"}, durations: balancerDurations, unit: time.Second},
	{
		name: "AWS API Gateway", marks: []string{"requestId", "httpMethod"},
		durations: []string{"responseLatency"}, unit: time.Millisecond, timesArrival: true,
	},
	{name: "Cloudflare", marks: []string{"RayID"}},
	{
		name: "Google Cloud", marks: []string{"httpRequest.remoteIp"},
		durations: []string{"httpRequest.latency"}, unit: time.Second, timesArrival: true,
	},
	{name: "Envoy or Istio JSON", marks: []string{"response_flags"}, durations: []string{"duration"}, unit: time.Millisecond},
	{name: "Kong", marks: []string{"latencies.request"}, durations: []string{"latencies.request"}, unit: time.Millisecond},
	{name: "Heroku router", marks: []string{"fwd", "dyno"}, address: "fwd", durations: []string{"connect", "service"}, unit: time.Millisecond},
	{name: "pino-http", marks: []string{"req.method", "responseTime"}, durations: []string{"responseTime"}, unit: time.Millisecond},
	{name: "lograge", marks: []string{"controller", "action"}, durations: []string{"duration"}, unit: time.Millisecond},
}
