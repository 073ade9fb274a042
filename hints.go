package shufsql

import (
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

// explainHints says, in the last stage, why each hint that no join has answered for was not followed.
func explainHints(p *Profile, hints []sql.Hint) {
	for _, h := range hints {
		why := "it is not one of BROADCAST and SHUFFLE_HASH; every join here is a hash join"
		switch {
		case len(p.Stages) == 0 || h.Bound:
			continue
		case h.IsJoinHint():
			why = "it names no Parquet table in FROM; use the alias if the table has one"
		case h.Name == "REPARTITION" || h.Name == "REPARTITION_BY_RANGE" || h.Name == "REBALANCE" || h.Name == "COALESCE":
			why = "a result is one stream, and each stage's tasks are sized from measurements; exchange_partitions fixes the fan-out"
		}
		last := p.Stages[len(p.Stages)-1]
		last.Decisions = append(last.Decisions, profile.Decision{Rule: "hint", Why: h.String() + ": " + why})
	}
}
