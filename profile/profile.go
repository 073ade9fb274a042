// Package profile describes how a query ran.
package profile

// A Profile is what a query did, as far as it got.
type Profile struct {
	Seconds         float64  `json:"seconds"`
	Threads         int      `json:"threads"`
	PeakMemoryBytes int64    `json:"peak_memory_bytes"`
	PoolBytes       int64    `json:"pool_bytes"` // the part of the memory limit that it could hold
	SpillBytes      int64    `json:"spill_bytes"`
	Stages          []*Stage `json:"stages"` // in the order that they ran
	// OmittedStages is how many more ran, in the late rounds of recursive queries.
	OmittedStages int `json:"omitted_stages,omitempty"`
	// Usage has at most a few hundred samples, however long the query ran.
	Usage []Usage `json:"usage,omitempty"`
	Error string  `json:"error,omitempty"`
}

// Usage is the most that a query was seen to hold from one moment until the next sample.
type Usage struct {
	StartSeconds float64 `json:"start_seconds"` // all starts count from the query's
	MemoryBytes  int64   `json:"memory_bytes"`
	SpillBytes   int64   `json:"spill_bytes"` // written so far
}

// A Stage is tasks that ran the same operators, between two barriers.
type Stage struct {
	ID        int        `json:"id"` // the rounds of a recursive query reuse them
	Inputs    []Input    `json:"inputs,omitempty"`
	Operators []string   `json:"operators"` // from the source up
	Tables    []string   `json:"tables,omitempty"`
	Keys      []string   `json:"keys,omitempty"` // that its output is partitioned by
	Tasks     []Task     `json:"tasks"`
	Decisions []Decision `json:"decisions"`
	Phases    Phases     `json:"phase_seconds"`

	// CombinedRows is how many rows its partial aggregate took, which after a join may be far more than it read or wrote.
	CombinedRows int64 `json:"combined_rows,omitempty"`

	// What it wrote to its exchange.
	ShuffleRows  int64    `json:"shuffle_rows"`
	ShuffleBytes int64    `json:"shuffle_bytes"`
	SpillRows    int64    `json:"spill_rows"`
	SpillBytes   int64    `json:"spill_bytes"` // compressed
	HotKeys      []HotKey `json:"hot_keys,omitempty"`
	// PartitionRows is how its keys divided the rows, before any rule cut or packed the partitions.
	PartitionRows []int64 `json:"partition_rows,omitempty"`
}

// An Input is what a stage takes from the latest earlier one with an ID.
type Input struct {
	Stage int  `json:"stage"`
	Role  Role `json:"role"`
}

// A Role is what a stage does with an input.
type Role string

// The roles.
const (
	Streamed  Role = "streamed"  // its rows are the stage's source
	Built     Role = "built"     // a join builds tables of its partitions
	Broadcast Role = "broadcast" // a join probes the one table that it built
	Filter    Role = "filter"    // a scan tests the keys that it summarised
	Consulted Role = "consulted" // any other use, such as a window's of the summaries of its ranges
)

// A Task is one unit of a stage's work.
type Task struct {
	RowsIn       int64   `json:"rows_in"`
	BytesIn      int64   `json:"bytes_in"` // read from exchanges; zero for a scan
	RowsOut      int64   `json:"rows_out"`
	StartSeconds float64 `json:"start_seconds"`
	Seconds      float64 `json:"seconds"` // running, not queueing
	Worker       int     `json:"worker"`
	// Wave orders a stage's tasks: one starts only when those of earlier waves have ended.
	Wave int `json:"wave"`
	// Flush marks the task in which one worker hands over what it has buffered. It reads no input.
	Flush bool `json:"flush,omitempty"`
}

// A Decision is an adaptive rule's verdict, with its figures.
type Decision struct {
	Rule    string `json:"rule"`
	Applied bool   `json:"applied"`
	Why     string `json:"why"`
	// Key is the one value from the data that Why may quote, after the word "key".
	Key string `json:"key,omitempty"`
}

// Phases is a stage's task time in seconds, by what it was spent on.
// Compress and Write are those of the spills that happened while it ran, whichever stage wrote the rows.
type Phases struct {
	Scan      float64 `json:"scan"`
	Partition float64 `json:"partition"`
	Compress  float64 `json:"compress"`
	Write     float64 `json:"write"`
	Stall     float64 `json:"stall"` // waiting for memory while a spill goes on
	Read      float64 `json:"read"`
	Compute   float64 `json:"compute"`
	Output    float64 `json:"output"` // handing rows to the result's reader, and waiting for it
}

// A HotKey is a frequent key, spelled as a result would be.
type HotKey struct {
	Value string `json:"value"`
	Rows  int64  `json:"rows"` // estimated
}
