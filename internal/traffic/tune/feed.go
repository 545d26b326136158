package tune

import "ratescope/internal/traffic/source/accesslog"

// Feeder reads a log on one core, from text that is pushed to it file after file.
type Feeder struct {
	collector    *Collector
	shard        *Shard
	cutter       *accesslog.Cutter
	file, chunks int
	plain        int64
}

// NewFeeder checks the selection.
func NewFeeder(selection Selection, purpose Purpose) (*Feeder, error) {
	collector, err := NewCollector(selection, purpose)
	return &Feeder{collector: collector, shard: collector.NewShard()}, err
}

// Open begins a file, or with a member's name one inside it.
func (f *Feeder) Open(name, member string) {
	f.file, f.cutter = f.collector.Open(name, member)
	f.plain = 0
}

// Add takes the file's next piece. stored is how many of its bytes, compressed or not, have given the pieces so far.
func (f *Feeder) Add(piece []byte, stored int64, last bool) error {
	f.plain += int64(len(piece))
	err := accesslog.CheckExpansion(stored, f.plain)
	if err == nil {
		err = f.cutter.Feed(piece, last, func(chunk accesslog.Chunk) error {
			f.chunks++
			return f.collector.Add(Place{f.file, f.chunks}, f.shard.Read(chunk))
		})
	}
	return f.Blame(err)
}

// Blame names the open file in an error.
func (f *Feeder) Blame(err error) error { return f.collector.Blame(f.file, err) }

// Finish uses the feeder up.
func (f *Feeder) Finish() (*Log, error) { return f.collector.Finish(InTurn) }
