// Package shufsql is an analytic SQL engine over Parquet files, in pure Go.
//
// [Open] an [Engine] and register tables. Then read a query's [Result] as Arrow record batches, or as
// Go values with [Rows]. Package driver serves database/sql.
package shufsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/sched"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/internal/vfs"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

// A Dialect is a syntax of SQL.
type Dialect = sql.Dialect

// A Profile is what a query did: its stages, tasks and adaptive decisions.
type Profile = profile.Profile

// Options configure an Engine. The zero value works.
type Options struct {
	// MemoryLimit is the bytes that all queries together may hold. The default is a quarter of MachineMemory.
	MemoryLimit int64
	// Threads is how many tasks run at once. The default is GOMAXPROCS. A small limit may allow fewer.
	Threads int
	// SpillDirs are used in turn for temporary files, and one that fails is passed over. The default is the system's
	// temporary folder, or if that is in memory (tmpfs), /var/tmp or the user's cache folder.
	SpillDirs []string
	// Settings are applied as by Set.
	Settings map[string]string
	// Dialect is the syntax of the SQL: "duckdb", which is the default, or "mysql".
	Dialect Dialect
	// Dirs are registered as by RegisterDir, and then Tables as by Register.
	Dirs   []string
	Tables map[string][]string

	// AllowDirs are folders within which SQL may name files, as in FROM 'path'. No link leads it out of them.
	// Otherwise it reads only registered tables.
	AllowDirs []string
	// AllowAnyPath lets SQL name any file or URL that the process can read.
	AllowAnyPath bool
	// AllowWrites lets COPY write files: within AllowDirs if those are given and AllowAnyPath is not, and otherwise
	// wherever the process may. Without it the engine writes only in its spill folders.
	AllowWrites bool
	// AllowRaisingLimits lets SET raise spill_max_bytes over what Settings or Set made it.
	AllowRaisingLimits bool

	// Cluster, if it is set, runs the queries on other machines. Package cluster makes one.
	Cluster Cluster
}

// An Engine holds tables, functions and memory, and runs statements in a session of its own. It is safe for concurrent use.
type Engine struct {
	session
	options   Options
	budget    sched.Budget
	pool      *memory.Pool
	admission *sched.Admission
	writers   *semaphore.Weighted // bytes that COPY may reserve

	sandbox *storage.Sandbox
	fs      vfs.FS   // of spills and outputs; only tests set it
	initial settings // from the options

	tables      registry
	definitions definitions
	storage     temp.Storage

	closing      context.Context
	close        context.CancelCauseFunc
	running      sync.WaitGroup
	begun, ended atomic.Int64 // statements

	mu        sync.Mutex         // orders closing with what would begin
	functions map[string]*goFunc // by lower-case name; replaced, never changed
}

// MachineMemory returns the bytes of memory in the machine, or in the container if that has a lower limit.
func MachineMemory() int64 {
	const unknown = 4 << 30
	total, err := memlimit.FromSystem()
	if err != nil {
		total = unknown
	}
	if contained, err := memlimit.FromCgroup(); err == nil {
		total = min(total, contained)
	}
	return int64(total)
}

// Open returns an engine, which must be closed.
func Open(options Options) (*Engine, error) {
	if options.MemoryLimit == 0 {
		options.MemoryLimit = MachineMemory() / 4
	}
	if options.Threads == 0 {
		options.Threads = runtime.GOMAXPROCS(0)
	}
	budget, err := sched.Divide(options.MemoryLimit, options.Threads)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetting, err)
	}
	if err := options.Dialect.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetting, err)
	}
	if options.SpillDirs = slices.Clone(options.SpillDirs); len(options.SpillDirs) == 0 {
		options.SpillDirs = []string{storage.DefaultSpillDir()}
	}
	e := &Engine{options: options, budget: budget}
	e.engine = e
	e.pool = memory.NewPool(e.budget.PoolBytes)
	e.pool.Threads = e.budget.Threads
	e.admission = sched.NewAdmission(e.pool, e.budget.Threads)
	e.writers = semaphore.NewWeighted(e.budget.PoolBytes / writersShare)
	for _, key := range slices.Sorted(maps.Keys(options.Settings)) {
		if err := e.Set(key, options.Settings[key]); err != nil {
			return nil, err
		}
	}
	if e.sandbox, err = storage.OpenSandbox(options.AllowDirs); err != nil {
		return nil, fmt.Errorf("%w: AllowDirs: %w", ErrSetting, err)
	}
	e.initial, e.tables.byName, e.definitions.byName = e.hosts, map[string]registration{}, map[string]object{}
	e.storage = temp.Storage{Pool: e.pool, Disk: e.newDisk(e.initial.maxSpillBytes), BufferBytes: e.budget.InsertBytes()}
	e.closing, e.close = context.WithCancelCause(context.Background())
	// Listing a crowded temporary folder need not delay the first statement.
	e.running.Go(func() {
		for _, dir := range options.SpillDirs {
			exchange.RemoveAbandoned(dir)
		}
	})
	for _, dir := range options.Dirs {
		err = cmp.Or(err, e.RegisterDir(dir))
	}
	for name, paths := range options.Tables {
		err = cmp.Or(err, e.Register(name, paths...))
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) newDisk(maxBytes int64) *exchange.Disk {
	disk := exchange.NewDisk(e.options.SpillDirs, maxBytes)
	disk.Fault = e.fs
	return disk
}

// Close stops the running queries, waits for them, and frees the engine's memory and temporary tables.
// Repeated calls are harmless.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.close(ErrClosed)
	e.mu.Unlock()
	e.running.Wait()
	return errors.Join(e.tables.close(), e.definitions.clear(), e.sandbox.Close(), e.storage.Disk.Close(), e.pool.Close())
}
