// Package exec runs tasks: it compiles a plan fragment into a pipeline of operators, and pushes slices through it.
package exec

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// Config is what operators may be told.
type Config struct {
	Seed        uint64
	BatchRows   int
	TaskBytes   int64 // the most that one operator should hold
	BufferBytes int   // for each exchange writer
	Compression exchange.Compression
	ForceSpill  bool
	Prune       bool // skip row groups by their statistics
	// AlwaysCombine keeps partial aggregation on even when it does not reduce.
	AlwaysCombine bool
	// Repeatable keeps what a task emits from depending on how fast it ran.
	Repeatable bool
}

// forcedSpillBytes is the most that an exchange holds under ForceSpill, which is enough for blocks of a useful size.
const forcedSpillBytes = 32 << 20

// An Env resolves the ids in one query's tasks to things in this process.
// Its methods are called between stages; tasks only read it.
type Env struct {
	Config
	Pool   *memory.Pool
	Memory *memory.Account
	Disk   *exchange.Disk
	Tables []*arrowio.Table
	// RowsRead counts the rows of tables and series as they are read.
	RowsRead *atomic.Int64
	// Fetch reads exchanges that are in a store, WindowBytes at a time.
	Fetch       exchange.Fetch
	WindowBytes int
	// PlansOnly says that tasks run elsewhere, so that what they would share is noted and not allocated.
	PlansOnly bool

	shuffles map[int]*Shuffle
}

// A Shuffle is an exchange, with what tasks share about it.
type Shuffle struct {
	*exchange.Exchange
	Node     *plan.Exchange
	Measured exchange.Stats // once it is sealed

	mem        *memory.Account
	unregister func()
	plansOnly  bool
	sharing    Sharing
	table      *hashTable
	filter     *keyFilter
	ranges     keyRanges
	bounds     *vector.Batch // of a range exchange
	census     *census
	matched    map[int]matchBits // by partition
	matchWords memory.Arena
}

// OpenShuffle creates the exchange that a stage will write.
func (e *Env) OpenShuffle(n *plan.Exchange) (*Shuffle, error) {
	return e.add(e.newShuffle(n, e.Seed))
}

func (e *Env) add(s *Shuffle, err error) (*Shuffle, error) {
	if err != nil {
		return nil, err
	}
	if e.shuffles == nil {
		e.shuffles = map[int]*Shuffle{}
	}
	e.shuffles[s.Node.ID] = s
	return s, nil
}

// Shuffle returns an exchange that was opened.
func (e *Env) Shuffle(id int) *Shuffle { return e.shuffles[id] }

func (e *Env) newShuffle(n *plan.Exchange, seed uint64) (*Shuffle, error) {
	return e.newShuffleWith(n, e.optionsFor(n, seed))
}

func (e *Env) optionsFor(n *plan.Exchange, seed uint64) exchange.Options {
	opts := exchange.Options{
		Schema: storedSchema(n.Columns()), Keys: plan.Positions(n.Columns(), n.Keys), Partitions: n.Partitions, Seed: seed,
		NullKeys:    [...]exchange.NullKeys{plan.HashNulls: exchange.HashNulls, plan.DropNulls: exchange.DropNulls, plan.SetNullsApart: exchange.SetNullsApart}[n.Nulls],
		BufferBytes: e.BufferBytes, Disk: e.Disk, Compression: e.Compression, Fetch: e.Fetch, WindowBytes: e.WindowBytes,
	}
	if e.ForceSpill {
		opts.MaxHeldBytes = forcedSpillBytes
	}
	return opts
}

func (e *Env) newShuffleWith(n *plan.Exchange, opts exchange.Options) (*Shuffle, error) {
	s := &Shuffle{Node: n, mem: e.Memory.Child(), matched: map[int]matchBits{}, plansOnly: e.PlansOnly, unregister: func() {}}
	opts.Memory = s.mem
	if n.Bounds != nil {
		s.bounds = vector.NewBatch(len(n.Order))
		s.bounds.Rows = len(n.Bounds.Rows)
		if err := fillValues(s.bounds, n.Bounds, 0); err != nil {
			return nil, err
		}
		if n.Ranks != nil && !n.Ranks.Apart {
			s.census = newCensus(n, s.bounds)
		}
	}
	var err error
	if s.Exchange, err = exchange.New(opts); err != nil {
		return nil, err
	}
	if !opts.Portable {
		s.unregister = e.Pool.Register(s.Exchange)
	}
	return s, nil
}

// Seal ends the writing of an exchange and measures it.
func (e *Env) Seal(s *Shuffle) error {
	s.Measured = s.Stats()
	if s.Node.Nulls != plan.HashNulls {
		// NULL keys were dropped or set apart, so no hash table needs flags for them.
		for _, key := range plan.Positions(s.Node.Columns(), s.Node.Keys) {
			s.Measured.HasNulls[key] = false
		}
	}
	for e.ForceSpill && s.HeldBytes() > 0 {
		if err := s.Spill(forcedSpillBytes); err != nil {
			return err
		}
	}
	return nil
}

// Stalled returns how long the exchange has waited for memory.
func (s *Shuffle) Stalled() time.Duration { return s.mem.Stalled() }

// Close frees the exchange and all that was built from it. Repeated calls are harmless.
func (s *Shuffle) Close() error {
	s.unregister()
	err := s.Exchange.Close()
	s.mem.Close()
	return err
}

// Close frees all that the query holds. No task may be running.
func (e *Env) Close() error {
	var errs []error
	for _, s := range e.shuffles {
		errs = append(errs, s.Close())
	}
	e.Memory.Close()
	if err := errors.Join(append(errs, e.Disk.Close())...); err != nil {
		return fmt.Errorf("removing spill files: %w", err)
	}
	return nil
}

// storedSchema is the schema of an exchange, in which nested values stay encoded.
func storedSchema(columns []plan.Column) *arrow.Schema {
	stored := slices.Clone(columns)
	for i, c := range stored {
		stored[i].Type = c.Type.Stored()
	}
	return Schema(stored)
}

// Schema returns the Arrow schema of some columns.
func Schema(columns []plan.Column) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: c.Type.Arrow(), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}
