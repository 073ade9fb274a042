// Package profile describes how a query ran.
package profile

// A Profile is what a query did, as far as it got.
type Profile struct {
	Seconds         float64  `json:"seconds"`
	PeakMemoryBytes int64    `json:"peak_memory_bytes"`
	SpillBytes      int64    `json:"spill_bytes"`
	Stages          []*Stage `json:"stages"` // in the order that they ran
	Error           string   `json:"error,omitempty"`
}

// A Stage is tasks that ran the same operators, between two barriers.
type Stage struct {
	ID        int        `json:"id"`
	Operators []string   `json:"operators"` // from the source up
	Tables    []string   `json:"tables,omitempty"`
	Keys      []string   `json:"keys,omitempty"` // that its output is partitioned by
	Tasks     []Task     `json:"tasks"`
	Decisions []Decision `json:"decisions"`
	Phases    Phases     `json:"phase_seconds"`

	// What it wrote to its exchange.
	ShuffleRows  int64    `json:"shuffle_rows"`
	ShuffleBytes int64    `json:"shuffle_bytes"`
	SpillRows    int64    `json:"spill_rows"`
	SpillBytes   int64    `json:"spill_bytes"` // compressed
	HotKeys      []HotKey `json:"hot_keys,omitempty"`
}

// A Task is one unit of a stage's work.
type Task struct {
	RowsIn  int64   `json:"rows_in"`
	BytesIn int64   `json:"bytes_in"` // read from exchanges; zero for a scan
	RowsOut int64   `json:"rows_out"`
	Seconds float64 `json:"seconds"` // running, not queueing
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
}

// Phases is a stage's task time in seconds, by what it was spent on.
type Phases struct {
	Scan      float64 `json:"scan"`
	Partition float64 `json:"partition"`
	Compress  float64 `json:"compress"`
	Write     float64 `json:"write"`
	Read      float64 `json:"read"`
	Compute   float64 `json:"compute"`
}

// A HotKey is a frequent key, spelled as a result would be.
type HotKey struct {
	Value string `json:"value"`
	Rows  int64  `json:"rows"` // estimated
}
