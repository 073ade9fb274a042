// Package shufsql is an analytic SQL engine over Parquet files, in pure Go.
//
// Open an Engine, register tables, and read a query's Result as Arrow record batches.
package shufsql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/sched"
	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

// Errors that callers can test for with errors.Is.
var (
	ErrMemoryLimit = memory.ErrLimit
	ErrUnsupported = sql.ErrUnsupported
	ErrSetting     = errors.New("bad setting")
	ErrClosed      = errors.New("the engine is closed")
)

// A SQLError is a fault in SQL text, with its line and column.
type SQLError = sql.Error

// A Dialect is a syntax of SQL.
type Dialect = sql.Dialect

// A Profile is what a query did: its stages, tasks and adaptive decisions.
type Profile = profile.Profile

// Options configure an Engine. The zero value works.
type Options struct {
	// MemoryLimit is the bytes that all queries together may hold. The default is a quarter of MachineMemory.
	MemoryLimit int64
	// Threads is how many tasks a query runs at once. The default is GOMAXPROCS. A small limit may allow fewer.
	Threads int
	// SpillDirs are used in turn for temporary files. The default is the system's temporary folder.
	SpillDirs []string
	// Settings are applied as by Set.
	Settings map[string]string
	// Dialect is the syntax of the SQL: "duckdb", which is the default, or "mysql".
	Dialect Dialect
	// AllowAnyPath lets SQL name files, as in FROM 'path'. Otherwise it reads only registered tables.
	AllowAnyPath bool
	// AllowWrites lets COPY write wherever the process may. Otherwise the engine writes only in its spill folders.
	AllowWrites bool
}

// An Engine runs queries. It is safe for concurrent use.
type Engine struct {
	options   Options
	budget    budget
	pool      *memory.Pool
	admission *sched.Admission
	writers   *semaphore.Weighted // bytes that COPY may reserve

	definitions definitions
	storage     temp.Storage

	closing context.Context
	close   context.CancelCauseFunc
	running sync.WaitGroup

	mu       sync.Mutex
	tables   map[string]registration // by lower-case name
	settings settings
	initial  settings // from the options
}

type registration struct {
	name  string
	paths []string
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
	switch {
	case options.Threads < 0:
		return nil, fmt.Errorf("%w: the number of threads cannot be negative", ErrSetting)
	case options.MemoryLimit < minMemoryBytes:
		return nil, fmt.Errorf("%w: the memory limit must be at least %s", ErrSetting, humanize.IBytes(minMemoryBytes))
	}
	if err := options.Dialect.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetting, err)
	}
	options.SpillDirs = slices.Clone(options.SpillDirs)
	e := &Engine{options: options, budget: divide(options.MemoryLimit, options.Threads), tables: map[string]registration{}}
	e.pool = memory.NewPool(e.budget.poolBytes)
	e.admission = sched.NewAdmission(e.pool, e.budget.threads)
	e.writers = semaphore.NewWeighted(e.budget.poolBytes / writersShare)
	for _, key := range slices.Sorted(maps.Keys(options.Settings)) {
		if err := e.Set(key, options.Settings[key]); err != nil {
			return nil, err
		}
	}
	e.initial, e.definitions.byName = e.settings, map[string]object{}
	e.storage = temp.Storage{Pool: e.pool, Disk: exchange.NewDisk(options.SpillDirs, e.settings.maxSpillBytes), BufferBytes: e.budget.bufferBytes}
	e.closing, e.close = context.WithCancelCause(context.Background())
	return e, nil
}

// Register makes a table of some files, folders, globs and URLs, replacing any that was registered by that name.
// They are listed and opened by each query that uses it.
func (e *Engine) Register(name string, paths ...string) error {
	if name == "" || len(paths) == 0 {
		return errors.New("a table needs a name and a path")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tables[strings.ToLower(name)] = registration{name, slices.Clone(paths)}
	return nil
}

// RegisterDir makes a table of each data file and each subfolder of dir, named after it.
func (e *Engine) RegisterDir(dir string) error {
	tables, err := arrowio.TablesIn(dir)
	if err != nil {
		return err
	}
	for name, paths := range tables {
		if err := e.Register(name, paths...); err != nil {
			return err
		}
	}
	return nil
}

// Set changes a setting for later queries, as SQL's SET does.
func (e *Engine) Set(key, value string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.settings.set(key, value)
}

// Reset gives a setting the value that it had when the engine was opened, as SQL's RESET does.
func (e *Engine) Reset(key string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.settings.reset(key, &e.initial)
}

// Close stops the running queries, waits for them, and frees the engine's memory and temporary tables.
// Repeated calls are harmless.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.close(ErrClosed)
	e.mu.Unlock()
	e.running.Wait()
	return errors.Join(e.definitions.clear(), e.storage.Disk.Close(), e.pool.Close())
}
