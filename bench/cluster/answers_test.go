//go:build integration && linux

package cluster

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/shufsql/shufsql/profile"
)

// forcedSplit makes even small tables shuffle, split and salt.
var forcedSplit = []string{"--set", "aqe_force_split=true", "--set", "aqe_broadcast_enabled=false"}

func TestSuitesGiveTheSingleMachineAnswers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		suite string
		flags []string
	}{"skew": {"skew", nil}, "forced_split": {"skew", forcedSplit}, "tpch": {"tpch", nil}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFarm(t)
			for _, j := range suite(t, c.suite) {
				t.Run(j.Name, func(t *testing.T) { f.check(t, j, c.flags...) })
			}
			f.awaitEmptyStore()
		})
	}
}

func TestProfileAndReport(t *testing.T) {
	t.Parallel()
	f, dir := newFarm(t), t.TempDir()
	f.check(t, skewJob(t, "join_zipf_probe"), "--profile", dir+"/profile.json", "--report", dir+"/report.html")
	text, err := os.ReadFile(dir + "/profile.json")
	must(t, err)
	var p profile.Profile
	must(t, json.Unmarshal(text, &p))
	var tasks, decisions int
	for _, stage := range p.Stages {
		tasks, decisions = tasks+len(stage.Tasks), decisions+len(stage.Decisions)
	}
	if ran := f.total(`shufsql_activity_seconds_count{activity="task"`); tasks == 0 || ran == 0 || decisions == 0 || p.Seconds <= 0 {
		t.Errorf("the workers ran %v tasks, and the profile is %s", ran, text)
	}
	if page, err := os.ReadFile(dir + "/report.html"); err != nil || !strings.Contains(string(page), "Scan events") {
		t.Errorf("the report is %.300q, %v", page, err)
	}
}

func TestProgressShowsOnATerminal(t *testing.T) {
	t.Parallel()
	f, j := newFarm(t), skewJob(t, "agg_zipf")
	fault, _, _ := holdAt(t, "2")
	f.inject(fault)
	screen, terminal, err := pty.Open()
	must(t, err)
	f.startOn(t, terminal, "query", "--dir", j.dir, j.SQL)
	must(t, terminal.Close())
	defer time.AfterFunc(patience, func() { _ = screen.Close() }).Stop()
	if !regexp.MustCompile(`stage 2 ░+ 0/\d+ · \d+s · \S+ rows read`).MatchReader(bufio.NewReader(screen)) {
		t.Error("the bar never showed the second stage")
	}
	must(t, screen.Close())
}

func TestWorkersReadOnlyWhatIsAllowed(t *testing.T) {
	t.Parallel()
	f, outside := newFarm(t), t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "t.csv"), []byte("n\n1\n"), 0o600))
	client, _ := f.query(t, job{SQL: "FROM t", dir: outside})
	client.expect(1, "--allow")
	f.awaitEmptyStore()
}

// TestTheManualsCommands runs the two after the one that starts Temporal, with the tests' server and a store of its own.
func TestTheManualsCommands(t *testing.T) {
	t.Chdir("../..")
	page, err := os.ReadFile("docs/cluster.md")
	must(t, err)
	f := newEmptyFarm(t)
	// Of a flag that is given twice, the farm's comes last, and counts.
	commands := regexp.MustCompile(`(?m)^shufsql-cluster (worker .*) &\nshufsql-cluster (query .*) \\\n +"(.*)"$`).FindStringSubmatch(string(page))
	if commands == nil {
		t.Fatal("the manual has no such commands")
	}
	f.start(t, strings.Fields(commands[1])...)
	f.start(t, append(strings.Fields(commands[2]), commands[3])...).expect(0, "country,events\n")
}
