//go:build integration && linux

package cluster

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

func temporalCommand(t testing.TB, args ...string) []byte {
	t.Helper()
	var messages strings.Builder
	command := exec.CommandContext(t.Context(), "temporal", append(args, "--address", temporalAddress, "--disable-config-file", "--disable-config-env")...)
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("temporal %q: %v\n%s", args, err, &messages)
	}
	return output
}

// history returns how many events a workflow has, and their text followed by that of their payloads.
func history(t testing.TB, workflow string) (events int, text string) {
	raw := temporalCommand(t, "workflow", "show", "--workflow-id", workflow, "--output", "json", "--no-json-shorthand-payloads")
	var parsed struct{ Events []json.RawMessage }
	must(t, json.Unmarshal(raw, &parsed))
	for _, match := range regexp.MustCompile(`"data":\s*"([^"]*)"`).FindAllStringSubmatch(string(raw), -1) {
		payload, err := base64.StdEncoding.DecodeString(match[1])
		must(t, err)
		raw = append(raw, payload...)
	}
	return len(parsed.Events), string(raw)
}

func TestAHistoryHoldsNoData(t *testing.T) {
	t.Parallel()
	f, j := newFarm(t), skewJob(t, "agg_zipf")
	// One attempt fails with an error of the store's, which names the bucket and the endpoint.
	var refused atomic.Bool
	f.inject(func(_ *process, method, key string) int {
		if method == http.MethodPut && segmentKey.MatchString(key) && !refused.Swap(true) {
			return http.StatusForbidden
		}
		return 0
	})
	const grouped = "(SELECT 'classified' || tenant_id AS covert, count(*) AS n FROM events GROUP BY ALL)"
	for sql, status := range map[string]int{"FROM " + grouped: 0, "SELECT covert::INT FROM " + grouped: 1} {
		j.SQL = sql
		client, _ := f.query(t, j, forcedSplit...)
		client.expect(status, strings.Repeat("classified", status))
		_, text := history(t, "shufsql/"+client.queryID())
		if !strings.Contains(text, `"Task":0`) {
			t.Fatalf("the payloads are missing from:\n%s", text)
		}
		for _, secret := range []string{"classified", "covert", "tenant_id", "SELECT", j.dir, f.store, "127.0.0.1", os.Getenv("AWS_SECRET_ACCESS_KEY")} {
			if strings.Contains(text, secret) {
				t.Errorf("the history of %s holds %q", sql, secret)
			}
		}
	}
}

// Package cluster's test at 100,000 tasks counts calls, and takes each to cost at most six events.
func TestALargeStepGoesToChildWorkflows(t *testing.T) {
	t.Parallel()
	f, j := newEmptyFarm(t), skewJob(t, "agg_uniform")
	f.hire(3)
	client, path := f.query(t, j, "--set", "exchange_partitions=512", "--set", "parallelism=512", "--set", "aqe_coalesce_enabled=false", "--worker-timeout", "10s")
	client.expect(0, "")
	j.verify(t, path)
	_, parent := history(t, "shufsql/"+client.queryID())
	child := regexp.MustCompile(`shufsql/[^/"]+/\d+/0`).FindString(parent)
	if child == "" {
		t.Fatal("there is no child workflow")
	}
	events, text := history(t, child)
	activities := strings.Count(text, "EVENT_TYPE_ACTIVITY_TASK_SCHEDULED")
	if t.Logf("%d activities made %d events", activities, events); activities < 400 || events > 6*activities+20 {
		t.Error("want at least 400, and at most six events for each")
	}
}
