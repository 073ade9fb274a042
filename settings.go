package shufsql

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// settings is what SET changes. Its zero value is the defaults, and a copy shares nothing that changes.
type settings struct {
	noAdaptivity, noPruning bool
	disabledRules           [32]bool // for each of aqe.Rules
	forceSplit, forceSpill  bool
	roundTrip               bool

	partitions, parallelism, batchRows int
	compression                        exchange.Compression
	maxSpillBytes                      int64
	seed                               uint64
	zone                               *types.Zone
	variables                          sql.Arguments
}

// A setting is one field of the settings.
type setting struct {
	set  func(s *settings, text string) (expected error)
	copy func(to, from *settings)
}

func field[T any](of func(*settings) *T, parse func(text string) (T, error)) setting {
	return setting{
		set: func(s *settings, text string) error {
			value, expected := parse(text)
			if expected == nil {
				*of(s) = value
			}
			return expected
		},
		copy: func(to, from *settings) { *of(to) = *of(from) },
	}
}

var settingsByKey = sync.OnceValue(func() map[string]setting {
	byKey := map[string]setting{
		"aqe_enabled":          field(func(s *settings) *bool { return &s.noAdaptivity }, isOff),
		"aqe_force_split":      field(func(s *settings) *bool { return &s.forceSplit }, isOn),
		"exchange_force_spill": field(func(s *settings) *bool { return &s.forceSpill }, isOn),
		"scan_pruning_enabled": field(func(s *settings) *bool { return &s.noPruning }, isOff),
		"task_round_trip":      field(func(s *settings) *bool { return &s.roundTrip }, isOn),
		"exchange_partitions":  field(func(s *settings) *int { return &s.partitions }, countUpTo(exchange.MaxPartitions)),
		"parallelism":          field(func(s *settings) *int { return &s.parallelism }, countUpTo(1<<16)),
		"batch_rows":           field(func(s *settings) *int { return &s.batchRows }, countUpTo(vector.MaxRows)),
		"exchange_compression": field(func(s *settings) *exchange.Compression { return &s.compression }, parseCodec),
		"spill_max_bytes":      field(func(s *settings) *int64 { return &s.maxSpillBytes }, parseSize),
		"hash_seed":            field(func(s *settings) *uint64 { return &s.seed }, parseSeed),
		"timezone":             field(func(s *settings) **types.Zone { return &s.zone }, parseZone),
	}
	// DuckDB's scripts often give up the order of rows to save memory. Here the limit holds either way.
	byKey["preserve_insertion_order"] = field(func(*settings) *bool { return new(bool) }, isOn)
	byKey["enable_progress_bar"] = byKey["preserve_insertion_order"]
	for i, rule := range aqe.Rules {
		byKey["aqe_"+string(rule)+"_enabled"] = field(func(s *settings) *bool { return &s.disabledRules[i] }, isOff)
	}
	return byKey
})

func isOn(text string) (bool, error) {
	v, ok := types.Boolean.Parse(text)
	if !ok {
		return false, errors.New("true or false")
	}
	return v.Int != 0, nil
}

func isOff(text string) (bool, error) {
	on, err := isOn(text)
	return !on, err
}

func parseZone(text string) (*types.Zone, error) {
	zone, err := types.LoadZone(text)
	if err != nil {
		return nil, errors.New("the name of a time zone, such as Europe/Paris")
	}
	return zone, nil
}

func countUpTo(most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n > most {
			return 0, fmt.Errorf("a whole number up to %d, or 0 for the default", most)
		}
		return n, nil
	}
}

func parseCodec(text string) (exchange.Compression, error) {
	codec, known := map[string]exchange.Compression{"lz4": exchange.LZ4, "zstd": exchange.Zstd, "none": exchange.Uncompressed}[strings.ToLower(text)]
	if !known {
		return codec, errors.New("lz4, zstd or none")
	}
	return codec, nil
}

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return 0, errors.New("a size, such as 10GiB")
	}
	return int64(size), nil
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("a whole number that is not negative")
	}
	return seed, nil
}

// fixedSettings are DuckDB's names for what is chosen when the engine opens.
var fixedSettings = map[string]string{
	"threads":        "--threads or Options.Threads",
	"memory_limit":   "--memory-limit or Options.MemoryLimit",
	"temp_directory": "--spill-dir or Options.SpillDirs",
}

func findSetting(key string) (setting, error) {
	found, known := settingsByKey()[strings.ToLower(key)]
	if option, fixed := fixedSettings[strings.ToLower(key)]; fixed {
		return found, fmt.Errorf("%w: %s is fixed when the engine opens; give %s", ErrSetting, key, option)
	} else if !known {
		return found, fmt.Errorf("%w: %q is unknown; the settings are %s", ErrSetting, key, strings.Join(slices.Sorted(maps.Keys(settingsByKey())), ", "))
	}
	return found, nil
}

func (s *settings) set(key, value string) error {
	found, err := findSetting(key)
	if err != nil {
		return err
	}
	if expected := found.set(s, value); expected != nil {
		return fmt.Errorf("%w: %s is %q, but must be %w", ErrSetting, key, value, expected)
	}
	return nil
}

func (s *settings) reset(key string, initial *settings) error {
	found, err := findSetting(key)
	if err == nil {
		found.copy(s, initial)
	}
	return err
}

func (s *settings) disabled() (rules []aqe.Rule) {
	for i, rule := range aqe.Rules {
		if s.noAdaptivity || s.disabledRules[i] {
			rules = append(rules, rule)
		}
	}
	return rules
}
