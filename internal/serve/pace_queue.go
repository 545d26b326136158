package serve

import (
	"context"
	"sync"
	"time"

	"ratescope/internal/pacer"
	"ratescope/internal/response"
)

// paceQueue shares one pacer among goroutines, and keeps its clock.
type paceQueue struct {
	mutex   sync.Mutex
	pacer   *pacer.Pacer
	started time.Time
	timer   *time.Timer
}

func newPaceQueue(settings pacer.Settings) *paceQueue {
	q := &paceQueue{started: time.Now()}
	q.pacer = pacer.New(q.now(), settings)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.timer = time.AfterFunc(0, func() { q.step(func(int64) {}) })
	return q
}

// now never runs backwards, whatever is done to the machine's clock.
func (q *paceQueue) now() int64 { return q.started.UnixNano() + int64(time.Since(q.started)) }

// step tells the pacer of an event, and wakes the requests that are then due.
func (q *paceQueue) step(event func(now int64)) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	now := q.now()
	event(now)
	due, wakeAt := q.pacer.Due(now)
	for _, ticket := range due {
		ticket.Owner.(chan struct{}) <- struct{}{}
	}
	if wakeAt != 0 {
		q.timer.Reset(time.Duration(wakeAt - now))
	}
}

func (q *paceQueue) status() (status PaceStatus) {
	q.step(func(now int64) { status = PaceStatus{q.pacer.Tally, q.pacer.Status(now)} })
	return status
}

// paceTurn is one request's place in the queue.
type paceTurn struct {
	queue  *paceQueue
	ticket *pacer.Ticket
	due    chan struct{}
}

func (q *paceQueue) join(request pacer.Request) *paceTurn {
	t := &paceTurn{queue: q, due: make(chan struct{}, 1)}
	q.step(func(int64) { t.ticket = q.pacer.Add(request, t.due) })
	return t
}

// wait returns when the request may go, or with the pacer's own refusal.
func (t *paceTurn) wait(ctx context.Context) (*response.Response, error) {
	select {
	case <-t.due:
		return t.ticket.Refusal, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *paceTurn) answer(r *response.Response, hasBody bool) (verdict pacer.Verdict) {
	t.queue.step(func(now int64) { verdict = t.queue.pacer.Answer(now, t.ticket, r, hasBody) })
	return verdict
}

// leave does nothing to a request that has had its answer.
func (t *paceTurn) leave() { t.queue.step(func(int64) { t.queue.pacer.Cancel(t.ticket) }) }
