package sqltest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/shufsql/shufsql"
)

// What would otherwise depend on the machine or on chance.
const (
	pinnedMemoryBytes = 256 << 20
	pinnedParallelism = 8
	pinnedHashSeed    = "1"
)

// A configuration is settings that may change how a query runs, but never its answer.
type configuration struct {
	name     string
	threads  int
	settings map[string]string
}

// configurations starts with the default, which is the one that expect lines and updates apply to.
// It has one thread, since the order in which several finish changes what exchanges sample.
var configurations = []configuration{
	{"default", 1, nil},
	{"adaptivity off", 2, map[string]string{"aqe_enabled": "false"}},
	// A broadcast would leave a small join with no shuffle to spill or split.
	{"forced spill", 2, map[string]string{"exchange_force_spill": "true", "aqe_broadcast_enabled": "false"}},
	{"forced split and salt", 2, map[string]string{"aqe_force_split": "true", "aqe_broadcast_enabled": "false", "task_round_trip": "true"}},
	{"tiny batches", 2, map[string]string{"batch_rows": "3"}},
	{"pruning off", 2, map[string]string{"scan_pruning_enabled": "false", "aqe_runtime_filter_enabled": "false"}},
}

func (c configuration) open(options Options) (*shufsql.Engine, error) {
	o := options.Engine
	o.MemoryLimit, o.Threads, o.AllowAnyPath = cmp.Or(o.MemoryLimit, pinnedMemoryBytes), cmp.Or(o.Threads, c.threads), true
	o.Settings = map[string]string{"hash_seed": pinnedHashSeed, "parallelism": strconv.Itoa(pinnedParallelism)}
	maps.Copy(o.Settings, options.Engine.Settings)
	maps.Copy(o.Settings, c.settings)
	if o.Dirs = slices.Concat(o.Dirs, options.Dirs); options.Tables != nil {
		o.Tables = options.Tables
	}
	return shufsql.Open(o)
}
