package match

// Goal is something about which requests differ: whether a check holds and, where it does, some values.
type Goal struct {
	Program *Program
	Check   *Check
	// Counters are values that name a counter, so that examples have them both present and absent.
	Counters []*Expression
	// Also is a value whose every outcome is wanted, such as the plan.
	Also *Expression
}

// Example is a request that stands for all that the goals treat alike.
type Example struct {
	Request Request
	// Facts has one for each part that mattered, in the order host, path, method, and then the others.
	Facts []Fact
	// IsEdge marks a near miss: it is treated as another example is, but lies just beside a condition.
	IsEdge bool
}

// UsualAddress sends a request that no policy is likely to single out, and otherAddress is a second such.
// Both are from the ranges that are kept for documentation.
const (
	UsualAddress = "203.0.113.9"
	otherAddress = "198.51.100.77"
)

var usualRequest = Request{Method: "GET", Host: "api.example.com", Path: "/", Peer: UsualAddress}

// Fact says how a request stands to a policy in one of its parts: which test its text was made for.
type Fact struct {
	Part Part `json:"part"`
	// Value is the reference that was tested. It may be worked out from the part, as key and address are.
	Value string   `json:"value,omitempty"`
	Kind  FactKind `json:"kind"`
	// Texts are alternatives, as the test lists them. They may be keys.
	Texts []string `json:"texts,omitempty"`
}

// FactKind is a field of a Test, or one of the constants.
type FactKind string

// The kinds that are no field of a Test.
const (
	// OnRoute is for a route that takes in what is below it. An exact one is "is".
	OnRoute FactKind = "route"
	// Other and Absent are for text that no test singles out, and for none at all.
	Other  FactKind = "other"
	Absent FactKind = "absent"
	// Incidental is for text that stands for itself: another spelling, or one that passes two tests at once.
	Incidental FactKind = "incidental"
)
