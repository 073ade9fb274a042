package shufsql

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// settings is what SET changes. Its zero value is the defaults, and a copy shares nothing.
type settings struct {
	noAdaptivity, noPruning bool
	disabledRules           uint32 // a bit for each of aqe.Rules
	forceSplit, forceSpill  bool
	roundTrip               bool

	partitions, parallelism, batchRows int
	compression                        exchange.Compression
	maxSpillBytes                      int64
	seed                               uint64
}

func (s *settings) setters() map[string]func(value string) error {
	setters := map[string]func(string) error{
		"aqe_enabled":          flag(func(on bool) { s.noAdaptivity = !on }),
		"aqe_force_split":      flag(func(on bool) { s.forceSplit = on }),
		"exchange_force_spill": flag(func(on bool) { s.forceSpill = on }),
		"scan_pruning_enabled": flag(func(on bool) { s.noPruning = !on }),
		"task_round_trip":      flag(func(on bool) { s.roundTrip = on }),
		"exchange_partitions":  count(&s.partitions, exchange.MaxPartitions),
		"parallelism":          count(&s.parallelism, 1<<16),
		"batch_rows":           count(&s.batchRows, vector.MaxRows),
		"exchange_compression": func(value string) error {
			codec, known := map[string]exchange.Compression{"lz4": exchange.LZ4, "zstd": exchange.Zstd, "none": exchange.Uncompressed}[strings.ToLower(value)]
			if !known {
				return errors.New("lz4, zstd or none")
			}
			s.compression = codec
			return nil
		},
		"spill_max_bytes": func(value string) error {
			size, err := humanize.ParseBytes(value)
			if err != nil || size > math.MaxInt64 {
				return errors.New("a size, such as 10GiB")
			}
			s.maxSpillBytes = int64(size)
			return nil
		},
		"hash_seed": func(value string) error {
			seed, err := strconv.ParseUint(value, 10, 64)
			if err != nil {
				return errors.New("a whole number that is not negative")
			}
			s.seed = seed
			return nil
		},
	}
	for i, rule := range aqe.Rules {
		setters["aqe_"+string(rule)+"_enabled"] = flag(func(on bool) { s.disabledRules = s.disabledRules&^(1<<i) | uint32(vector.Bit(!on))<<i })
	}
	return setters
}

func flag(set func(bool)) func(string) error {
	return func(value string) error {
		v, ok := types.Boolean.Parse(value)
		if !ok {
			return errors.New("true or false")
		}
		set(v.Int != 0)
		return nil
	}
}

func count(target *int, most int) func(string) error {
	return func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < 0 || n > most {
			return fmt.Errorf("a whole number up to %d, or 0 for the default", most)
		}
		*target = n
		return nil
	}
}

func (s *settings) set(key, value string) error {
	setters := s.setters()
	set := setters[strings.ToLower(key)]
	if set == nil {
		return fmt.Errorf("%w: %q is unknown; the settings are %s", ErrSetting, key, strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
	}
	if expected := set(value); expected != nil {
		return fmt.Errorf("%w: %s is %q, but must be %w", ErrSetting, key, value, expected)
	}
	return nil
}

func (s *settings) disabled() (rules []aqe.Rule) {
	for i, rule := range aqe.Rules {
		if s.noAdaptivity || s.disabledRules>>i&1 != 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}
