package reader

// phrase gives the sign of any of some English words. They are matched whole, after camel case and punctuation are taken
// apart, so "rate limit" also finds rateLimitExceeded and RATE_LIMIT. A * ends a stem.
type phrase struct {
	sign Sign
	any  string
	// topic phrases need a word of refusal in the text, or a 429: "rate limit rule not found" refuses nothing.
	topic bool
}

// phrases are the standard terms, which make a reading stated. The first that a text holds gives its sign.
// A new wording belongs in the classifier's messages, not here. Other languages are in the package language.
var phrases = []phrase{
	{sign: Challenge, any: "security checkpoint|bot challenge|just a moment|captcha|checking your browser|verify you are human|attention required|" +
		"enable java script and cookies|are you a robot|real human|you are human|you are a human|you are not a robot|you are not a bot"},
	{sign: Challenge, topic: true, any: "challenge"},
	{sign: NoAllowance, any: "unauthenticated use exceeded|limit exceeded unreg|daily limit exceeded please sign up"},
	{sign: TooLarge, any: "request too large|max cost exceeded|max node limit|single query max cost|query is too complex|" +
		"query too complex|larger than max|context length"},
	{sign: Locked, any: "lock timeout|another operation|concurrent modification|optimistic concurrency|concurrency conflict|" +
		"concurrent update*|resource is locked|object is locked|too much contention"},

	{sign: NoCredit, any: "insufficient quota|insufficient credit*|insufficient balance|insufficient funds|credit balance|spend limit|spending limit|spending cap|organization usage limit|" +
		"billing error|billing hard limit|billing not active|billing to be enabled|billing disabled|payment required|out of credit*|no credit*|" +
		"lifetime quota|lifetime allowance|credits balance|more credits|available credits|subscription has expired|trial has expired|past due|please recharge|" +
		"insufficient user quota|arrearage|in arrears|overdue balance|account overdue"},

	{sign: StorageFull, any: "no space left|insufficient storage|out of disk|disk usage|disk full|flood stage"},
	{sign: AccountFull, any: "storage quota*|disk quota*|storage limit*|over storage|account limit exceeded"},
	{sign: TooManyIPs, any: "too many ips|too many ip address*|too many address*|too many different ip*|ip slot*|too many distinct ip*"},
	{sign: SharedSubnet, topic: true, any: "subnet|network quota"},
	{sign: TooManyOpen, topic: true, any: "concurrent|concurrency|concurrently|simultaneous*|in flight|inflight|parallel request*|" +
		"in parallel|open connections|too many connections|connection limit"},
	{sign: Overloaded, any: "overload*|capacity exhausted|reduced capacity|over capacity|at capacity|no capacity|capacity exceeded|busy|" +
		"rejected execution|queue is full|queue full|high demand|high load|heavy load|high traffic|load shed*|circuit breaking"},
	{sign: Banned, any: "ip banned|ip blocked for|address blocked for|banned until|temporarily banned|temporarily blocked|auto banned|abnormal usage"},

	// The draft's problem type says "quota" of any policy, and Google's stock message says it of any limit.
	{sign: Limited, any: "problem types quota exceeded|check quota"},
	{sign: MentionsBilling, any: "plan and billing|billing details"},
	{sign: Limited, any: "rate limited|ratelimited|too many request*|too many call*|too many api|too many attempts|too many failed|" +
		"too many login|too many queries|too many visits|throttled|throttling|slow down|rate exceeded|" +
		"resource exhausted|too fast|too quickly|too frequent*|too often|doing that too much|wait a few minutes before|" +
		"flood wait|flood control|over query limit|over qps|over rate|rate overlimit|spike arrest|enhance your calm|abuse detection|" +
		"throughput exceeded|limit exceeded exception|bandwidth limit exceeded|request rate is large|request rate too large|" +
		"error 1015|code 1015|cooldown|cool down|before requesting|before sending another|can only request"},
	{sign: Limited, topic: true, any: "rate limit*|ratelimit*"},
	{sign: QuotaSpent, topic: true, any: "quota*|usage cap|usage limit*|free usage|usage is over|usage exceeded|allowance|allocation|" +
		"plan limit*|call volume"},
	{sign: Limited, topic: true, any: "request limit*|requests limit*|call limit*|calls limit*|api limit*|query limit*|request rate|" +
		"request weight|frequency|freq|throttle|burst|requests per|calls per|number of request*|number of calls|number of api"},

	{sign: Unauthorised, any: "unauthorized|unauthorised|unauthenticated|invalid auth*|not authed|invalid api key|invalid key|" +
		"invalid token|api key not valid|key invalid|incorrect api key|bad credentials|invalid credentials|token expired|" +
		"expired token|token has expired|permission*|not accessible|access denied|authentication*|insufficient scope*|" +
		"not authorized|invalid access token|invalid grant|invalid client|invalid scope"},
	{sign: Transient, any: "internal error|internal server error|timed out|timeout|temporarily|again later|retry later|try later"},
}

const (
	// refusalWords say that a limit was met, not merely mentioned.
	refusalWords = "exceed exceeds exceeded exceeding reached reach hit hitting exhausted limited spent surpassed violation violated depleted " +
		"triggered"
	// suggestiveWords may say so, and boundWords may beside a number: "only 5 calls per minute".
	suggestiveWords = "over out many much used due because rejected renewed replenished resets"
	boundWords      = "maximum max only"
	// plainLeads may stand before "limit" without saying what it limits.
	plainLeads = "the your its their api error exception over exceeded exceed exceeds reached reach hit usage user access sending messaging"
	// sizeWords show that a limit is on one request.
	sizeWords = "size length characters character chars bytes file memory depth recursion payload"
)

// salesWords start the part of a message that describes other plans.
const salesWords = "upgrade upgrading subscribe unlock"
