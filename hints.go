package shufsql

import (
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/folder"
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
		case isFileHint(h):
			why = "it shapes only a folder that COPY writes; each stage's tasks are sized from measurements, and exchange_partitions fixes the fan-out"
		}
		last := p.Stages[len(p.Stages)-1]
		last.Decisions = append(last.Decisions, profile.Decision{Rule: "hint", Why: h.String() + ": " + why})
	}
}

func isFileHint(h sql.Hint) bool {
	return slices.Contains([]string{"REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE", "COALESCE"}, h.Name)
}

// followFileHints applies the hints about partitions to the files of a folder, and marks them as answered for.
func followFileHints(hints []sql.Hint, w *folder.Writer) {
	for i, h := range hints {
		if !isFileHint(h) {
			continue
		}
		hints[i].Bound = true
		d := profile.Decision{Rule: "hint", Why: "files are cut evenly by rows; only PARTITION_BY groups them by a column"}
		switch files, err := positive(strings.Join(h.Args, ",")); {
		case w.FileBytes > 0:
			d.Why = "FILE_SIZE_BYTES decides the number of files"
		case err == nil:
			w.Files, d.Applied, d.Why = files, true, "it sets the number of files"
		case len(h.Args) == 0:
			w.Adaptive.Disabled, d.Applied, d.Why = nil, true, "a large partition is cut into files of even size"
		}
		d.Why = h.String() + ": " + d.Why
		w.Stage.Decisions = append(w.Stage.Decisions, d)
	}
}
