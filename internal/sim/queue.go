package sim

// event is something due. Its order breaks ties and also says what it is about:
// from the top bit down, the phase, the member, the job's number and the job's slot.
type event struct {
	at    int64
	order uint64
}

const (
	slotBits   = 20
	numberBits = 26
	memberBits = 14
	// attemptPhase puts attempts after the responses due at the same instant.
	attemptPhase = 1 << (slotBits + numberBits + memberBits)
	// wakeUp stands for a job number, and puts a member's new jobs after its retries.
	wakeUp = 1<<numberBits - 1
)

func newEvent(at int64, phase uint64, member int, number int64, slot int32) event {
	return event{at, phase | uint64(member)<<(slotBits+numberBits) | uint64(number)<<slotBits | uint64(slot)}
}

func (e event) member() int { return int(e.order >> (slotBits + numberBits) & (1<<memberBits - 1)) }

func (e event) slot() int32 { return int32(e.order & (1<<slotBits - 1)) }

func (e event) before(other event) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// lead is 1 if e comes before other, or else 0. Which of two siblings is first cannot be predicted,
// so the sign of their difference is cheaper than a branch.
func (e event) lead(other event) int {
	gap := uint64(e.at - other.at)
	if gap == 0 {
		gap = e.order - other.order
	}
	return int(gap >> 63)
}

// queue is a binary heap. container/heap is four times slower in WebAssembly.
type queue []event

func (q *queue) push(e event) {
	*q = append(*q, e)
	heap := *q
	i := len(heap) - 1
	for ; i > 0 && e.before(heap[(i-1)>>1]); i = (i - 1) >> 1 {
		heap[i] = heap[(i-1)>>1]
	}
	heap[i] = e
}

func (q *queue) pop() event {
	heap := *q
	size := len(heap) - 1
	first, last := heap[0], heap[size]
	i := 0
	for child := 1; child < size; child = 2*i + 1 {
		// The last event still lies at heap[size], so a lone child has a neighbour to compare with.
		child += heap[child+1].lead(heap[child])
		if !heap[child].before(last) {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = last
	*q = (*q)[:size]
	return first
}
