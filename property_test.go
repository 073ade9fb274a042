package shufsql_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/profile"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the property test")
	worlds = flag.Int("worlds", 50, "how many pairs of tables the property test draws")
)

// TestRandomQueriesOverSkewedTables compares the engine with a naive reference. To explore:
//
//	go test -run RandomQueries . -seed $RANDOM -worlds 500
func TestRandomQueriesOverSkewedTables(t *testing.T) {
	t.Logf("-seed %d", *seed)
	var applied []profile.Decision
	ran := 0
	for i := range *worlds {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			ran++
			applied = append(applied, checkWorld(t, i)...)
		})
	}
	if ran < *worlds || t.Failed() {
		return
	}
	// Salt has three forms, and split two. Each must have been chosen from measurements, rather than forced.
	reasons := map[aqe.Rule][]string{
		aqe.SaltRule:  {"build chunks", "DISTINCT values", "cut by its values"},
		aqe.SplitRule: {"partitions become", "commonest sort key"},
	}
	for _, rule := range aqe.Rules {
		for _, reason := range append(reasons[rule], "") {
			if !slices.ContainsFunc(applied, func(d profile.Decision) bool { return d.Rule == string(rule) && strings.Contains(d.Why, reason) }) {
				t.Errorf("no query applied %s for a reason like %q", rule, reason)
			}
		}
	}
}

// checkWorld returns the decisions that were applied without being forced.
func checkWorld(t *testing.T, index int) (applied []profile.Decision) {
	rng := rand.New(rand.NewPCG(*seed, uint64(index)))
	w := randomWorld(t, rng, index)
	settings, limitBytes := randomSettings(rng), arrowtest.Pick[int64](rng, 16, 16, 24, 32, 64, 256)*mib
	t.Logf("%d MiB, %v", limitBytes/mib, settings)
	h := open(t, limitBytes, settings...)
	must(t, h.Register("l", writeRows(t, rng, w.l, w.key)))
	must(t, h.Register("r", writeRows(t, rng, w.r, w.key)))

	for _, q := range []question{
		w.joinQuestion(joinKinds[index%len(joinKinds)]), w.joinQuestion(arrowtest.Pick(rng, joinKinds[:6]...)), w.groupQuestion(), w.sortQuestion(),
	} {
		got, p := h.run(q.sql)
		for i := range got {
			// Either zero may stand for a group of both.
			got[i] = strings.ReplaceAll(got[i], "-0.0", "0.0")
		}
		if !q.ordered {
			slices.Sort(got)
			slices.Sort(q.answer)
		}
		if diff := arrowtest.Diff(got, q.answer); diff != "" {
			t.Errorf("%s: %s\n%s", q.sql, diff, strings.Join(p.Lines(), "\n"))
		}
		if !slices.Contains(settings, "aqe_force_split=true") {
			applied = append(applied, slices.DeleteFunc(decisions(p), func(d profile.Decision) bool { return !d.Applied })...)
		}
	}
	return applied
}

func randomWorld(t *testing.T, rng *rand.Rand, index int) *world {
	const maxPairs = 600_000
	w := &world{rng: rng, key: keyTypes[index%len(keyTypes)], composite: rng.IntN(3) == 0}
	keys, left, right := arrowtest.Pick(rng, 2000, 50_000), arrowtest.Pick(rng, skews...), arrowtest.Pick(rng, skews...)
	w.l = randomRows(rng, arrowtest.Pick(rng, 0, 50, 5000, 40_000, 40_000, 70_000), keys, left)
	w.r = randomRows(rng, arrowtest.Pick(rng, 0, 50, 2000, 2000, 30_000, 70_000), keys, right)
	// Where a key is hot on both sides, one of them is shortened until the reference can list the pairs.
	for shortened := arrowtest.Pick(rng, &w.l, &w.r); w.pairCount() > maxPairs; {
		*shortened = (*shortened)[:len(*shortened)/2]
	}
	t.Logf("%s keys, composite %t; l has %d rows, %s; r has %d rows, %s", w.key.arrow, w.composite, len(w.l), left.name, len(w.r), right.name)
	return w
}

func randomSettings(rng *rand.Rand) []string {
	settings := []string{fmt.Sprint("hash_seed=", rng.Uint64()), fmt.Sprint("parallelism=", arrowtest.Pick(rng, 1, 2, 7, 64, 1024))}
	for _, unusual := range []string{
		"aqe_broadcast_enabled=false", "aqe_force_split=true", "exchange_force_spill=true", "task_round_trip=true", "batch_rows=100",
		fmt.Sprint("exchange_partitions=", arrowtest.Pick(rng, 1, 3, 200)),
		arrowtest.Pick(rng, "aqe_enabled=false", fmt.Sprintf("aqe_%s_enabled=false", arrowtest.Pick(rng, aqe.Rules...))),
	} {
		if rng.IntN(5) == 0 {
			settings = append(settings, unusual)
		}
	}
	return settings
}
