package profile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/profile"
)

func profileOf(t *testing.T, sql string, settings map[string]string) *profile.Profile {
	t.Helper()
	engine, err := shufsql.Open(shufsql.Options{Threads: 2, SpillDirs: []string{t.TempDir()}, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	var monitor shufsql.Monitor
	if err = engine.RegisterDir("../testdata/demo"); err == nil {
		_, err = engine.Exec(monitor.Watch(t.Context()), sql)
	}
	if closeErr := engine.Close(); err != nil || closeErr != nil {
		t.Fatal(err, closeErr)
	}
	return monitor.Profile()
}

const filteredJoin = "SELECT kind, name FROM events JOIN users USING (user_id) WHERE name LIKE '%7'"

func TestInputsMakeAGraph(t *testing.T) {
	for _, c := range []struct {
		sql      string
		settings map[string]string
		want     string // each stage's inputs, by position
	}{
		{filteredJoin, nil, "[] [streamed 0] [streamed 0] [filter 1, broadcast 2]"},
		{filteredJoin, map[string]string{"aqe_broadcast_enabled": "false"}, "[] [streamed 0] [filter 1] [streamed 2, built 0]"},
		{"WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) FROM t", nil, "[] [streamed 0] [streamed 1] [streamed 2] [streamed 3]"},
	} {
		var stages []string
		positions := map[int]int{}
		for i, s := range profileOf(t, c.sql, c.settings).Stages {
			var inputs []string
			for _, input := range s.Inputs {
				inputs = append(inputs, fmt.Sprint(input.Role, " ", positions[input.Stage]))
			}
			stages, positions[s.ID] = append(stages, "["+strings.Join(inputs, ", ")+"]"), i
		}
		if got := strings.Join(stages, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.sql, got, c.want)
		}
	}
}

func TestFiguresAgree(t *testing.T) {
	p := profileOf(t, filteredJoin, map[string]string{"aqe_broadcast_enabled": "false", "exchange_force_spill": "true"})
	if last := p.Usage[len(p.Usage)-1]; last.SpillBytes == 0 || last.SpillBytes != p.SpillBytes || last.MemoryBytes > p.PeakMemoryBytes {
		t.Errorf("the last sample is %+v, with %d bytes spilled and a peak of %d", last, p.SpillBytes, p.PeakMemoryBytes)
	}
	for _, s := range p.Stages {
		var rows int64
		for _, n := range s.PartitionRows {
			rows += n
		}
		if rows != s.ShuffleRows || (s.Phases.Compress > 0) != (s.SpillBytes > 0) {
			t.Errorf("the partitions hold %d rows in %+v", rows, s)
		}
		if slices.ContainsFunc(s.Tasks, func(task profile.Task) bool {
			return task.Worker >= p.Threads || task.StartSeconds+task.Seconds > p.Seconds
		}) {
			t.Errorf("a task is outside the query: %+v", s.Tasks)
		}
	}
}

func TestALongQueryKeepsASmallProfile(t *testing.T) {
	p := profileOf(t, "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3000) FROM t", nil)
	if len(p.Usage) > 256 || len(p.Stages) != 21 || len(p.Stages)+p.OmittedStages != 3002 {
		t.Errorf("%d samples, %d stages, and %d omitted", len(p.Usage), len(p.Stages), p.OmittedStages)
	}
}
