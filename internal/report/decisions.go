package report

import (
	"cmp"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/figure"
	"github.com/shufsql/shufsql/profile"
)

// A verdict is a decision, under a heading for someone who does not know the rule's name.
type verdict struct {
	profile.Decision
	Aim string
}

func aimOf(rule string) string {
	return cmp.Or(map[aqe.Rule]string{
		aqe.EmptyRule:         "Skip work that an empty input makes pointless",
		aqe.RuntimeFilterRule: "Drop rows that cannot match, as they are scanned",
		aqe.RebalanceRule:     "Even out the rows first",
		aqe.BroadcastRule:     "Build the smaller side, and share it if it fits",
		aqe.NullKeysRule:      "Keep NULL keys from piling up",
		aqe.SaltRule:          "Spread a hot key over tasks",
		aqe.SplitRule:         "Cut partitions that are too large",
		aqe.CoalesceRule:      "Pack small partitions together",
		aqe.CombineRule:       "Aggregate early",
		"hint":                "Follow a hint",
	}[aqe.Rule(rule)], rule)
}

// Verdicts returns the decisions that were applied, or those that were not.
func (s *stage) Verdicts(applied bool) (verdicts []verdict) {
	for _, d := range s.Decisions {
		if d.Applied == applied {
			verdicts = append(verdicts, verdict{d, aimOf(d.Rule)})
		}
	}
	if extra := len(verdicts) - maxListItems; extra > 0 {
		return append(verdicts[:maxListItems], verdict{Aim: "… and " + figure.Plural(extra, "more decision")})
	}
	return verdicts
}
