// Package aqe holds the adaptive rules. Each takes what exchanges measured and returns a decision
// with its figures, also when it declines. None does I/O or knows an operator.
package aqe

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/profile"
)

// A Rule is named as in its setting, aqe_<rule>_enabled.
type Rule string

// The rules.
const (
	EmptyRule         Rule = "empty"
	RuntimeFilterRule Rule = "runtime_filter"
	RebalanceRule     Rule = "rebalance"
	BroadcastRule     Rule = "broadcast"
	NullKeysRule      Rule = "null_keys"
	SaltRule          Rule = "salt"
	SplitRule         Rule = "split"
	CoalesceRule      Rule = "coalesce"
	CombineRule       Rule = "combine"
)

// Rules lists them in the order that a join meets them. The first four see only the build side, and
// so come before the probe side runs, which each may make cheaper or needless. Rebalance precedes
// broadcast because it can overrule it. Salt and split cut what is too large, and coalesce packs the rest.
var Rules = []Rule{EmptyRule, RuntimeFilterRule, RebalanceRule, BroadcastRule, NullKeysRule, SaltRule, SplitRule, CoalesceRule, CombineRule}

// A Decision is a rule's verdict.
type Decision = profile.Decision

// Settings is all that rules know besides measurements.
type Settings struct {
	Disabled    []Rule
	Parallelism int   // task slots to plan for
	MemoryBytes int64 // the query's limit
	TaskBytes   int64 // the most that one task's table should take
	Partitions  int   // fixes the fan-out of hash exchanges, unless it is zero
	ForceSplit  bool  // for tests: shuffle every join, and cut every partition
}

// Allows reports whether a rule is enabled.
func (s Settings) Allows(r Rule) bool { return !slices.Contains(s.Disabled, r) }

func (r Rule) decide(applied bool, format string, args ...any) Decision {
	return Decision{Rule: string(r), Applied: applied, Why: fmt.Sprintf(format, args...)}
}

func (r Rule) disabled() Decision { return r.decide(false, "it is disabled") }

// WasDisabled reports whether d is what the rule decides when settings turn it off.
func (r Rule) WasDisabled(d Decision) bool { return d == r.disabled() }

func bytesOf[T int64 | float64](n T) string { return humanize.IBytes(uint64(n)) }

func countOf[T int | int64 | float64](n T) string {
	return humanize.Comma(int64(min(float64(n), 1<<62)))
}

func percent[T int64 | float64](part, whole T) float64 {
	return 100 * float64(part) / max(float64(whole), 1)
}
