package classifier

import (
	"strings"
	"sync"
)

// senses groups English words that mean alike, so that what is learnt of one holds for the others. A * ends a stem.
// A sense decides nothing by itself: its weights are learnt. Those that language.Senses also names are shared by all languages.
var senses = map[string]string{
	"many":  "many much unusually excessiv* lot multiple repeated* consecutive",
	"often": "often frequen* freq fast* quickly rapid* throttl* flood* spam* slow* cooldown burst* spike qps tps rps rpm tpm rate ratelimit* toomanyrequests velocity hammer* pace pacing",
	"calls": "requests calls attempts tries queries times hits visits lookups searches logins transactions operations traffic req reqs",
	"acts": "download downloads upload uploads message messages email emails mails sms send sending sent submission* posts tweets comments " +
		"likes views translations generations predictions conversions scans fetches pulls grabs reads writes polling transfer bandwidth egress " +
		"tokens prompts completions invocations executions events actions accesses verification* verifying geocod* lookup call search attempt " +
		"pull poll sync action command commands clicks comment post invitation* invites votes plays refresh refreshes updates scrapes",
	"bytes":  "gb gib tb tib gigabytes terabytes ssd ram inode inodes filesystem tablespace",
	"twice":  "duplicate* already reused",
	"each":   "per each every single",
	"above":  "than above greater beyond",
	"again":  "again retry later wait shortly soon reset* renews refill* resumes temporar* moment replenish*",
	"limit":  "limit* maximum max cap capped threshold allowed allows permitted ceiling",
	"spent":  "exceed* passed reach* exhaust* deplet* hit used consumed spent surpass* over out insufficient enough low empty zero negative left",
	"size":   "size length long large larger big bigger characters chars bytes kb mb mib payload depth complex range context wide narrow smaller shorten shorter longer fewer split",
	"quota":  "quota* allowance allocation allocated allot* usage entitlement volume",
	"money":  "$ balance credit credits funds funded wallet money coins prepaid prepayment deposit budget spend spending afford",
	"unpaid": "unpaid overdue arrear* delinquent owe owed debt recharge topup declined overdrawn",
	"pay":    "pay paid paying payment* billing bill invoice* card charge* purchas* buy checkout",
	"plan":   "plan plans subscri* trial licen* membership premium pro vip enterprise tier contract package",
	"ended":  "expired ended lapsed inactive cancel* suspended disabled deactivated paused frozen terminated revoked closed",
	"parallel": "concurren* simultaneous* parallel* flight inflight running pending outstanding overlapping connections sessions " +
		"threads slots streams active queued session clients finish*",
	"busy": "busy overload* capacity load demand congest* saturat* swamped overwhelm* overcrowd* crowded queue backpressure shed*",
	"rights": "permission* privilege* rights scope* role admin* owner* unauthori* authori* authentic* unauthentic* auth credential* " +
		"forbidden denied signature password login allowlist whitelist*",
	"held": "storage disk space mailbox projects apps members seats users devices domains instances cores cpus vcpu vcpus buckets " +
		"rules records tables databases indexes shards repositories webhooks keys tags contacts contact groups channels addresses " +
		"volumes snapshots functions resources entities workspaces boards collections clusters nodes listeners policies fields " +
		"series region regional tenancy project app member seat device domain instance core bucket rule record table database index " +
		"repository webhook snapshot resource cluster node listener servers network networks vm vms machine machines sites " +
		"zones monitors alerts hosts dashboards cpu gpu gpus ips subnets vpc vpcs gateways routes pods containers droplets " +
		"deployments stacks roles certificates secrets aliases accounts customers subscribers followers friends collaborators teams " +
		"organizations guilds pins emojis stickers playlists folders labels variants products listings workflows triggers hooks " +
		"integrations environments branches topics partitions queues voices assistants licenses activations drive inbox " +
		"disks",
	"lately": "recently lately continuously row period interval window today tomorrow",
	"make":   "create* creating add adding delete* remove* store creation provision* allocate allocating attach* launch*",
	"human":  "captcha recaptcha hcaptcha turnstile robot bot bots human browser javascript js challenge automat* checkpoint",
	"lock":   "lock locked locking deadlock conflict* contention modified modification progress another lease",
	"wrong":  "invalid malformed missing unknown unsupported incorrect must found exist* parameter* param argument syntax illegal validation format bad valid",
	"broke":  "internal timeout timed unavailable maintenance unexpected gateway",
	"wire":   "refused econn* unreachable disconnect* socket eof peer handshake dns aborted",
	"old":    "outdated obsolete deprecat* retired decommission* legacy version update latest newer newest old",
	"odd":    "suspicious unusual abnormal risk firewall detected scrap* vpn",
	"barred": "blocked banned blacklist* blocklist* prohibited restricted flagged",
	"not":    "no not cannot never without",
}

var senseOfWord = sync.OnceValue(func() map[string]string {
	table := map[string]string{}
	for sense, words := range senses {
		for word := range strings.FieldsSeq(words) {
			if table[word] != "" {
				panic("classifier: two senses of " + word)
			}
			table[word] = sense
		}
	}
	return table
})

// senseOf returns the sense of a word or else of its longest stem, or "".
func senseOf(word string) string {
	sense := senseOfWord()[word]
	for end := min(len(word), 12); sense == "" && end >= 3; end-- {
		sense = senseOfWord()[word[:end]+"*"]
	}
	return sense
}
