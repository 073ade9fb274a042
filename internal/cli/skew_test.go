package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestSkewOfAJoin(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "query", `COPY (SELECT CASE WHEN range < 50 THEN 7 WHEN range >= 70 THEN range END AS "n" FROM range(100)) TO 'a.parquet';
		COPY (SELECT unnest([7, 7, 7, 70, 71, 5, NULL]) AS "order") TO 'b.csv'`)
	got := succeed(t, "skew", "a.parquet", "b.csv", "--key", "n", "--key", "order", "--top", "2", "--partitions", "1000")
	equal(t, got, `a.parquet: 100 rows, 31 keys

  n            rows  share
  7              50    50%  █████████████████████████▌
  70              1     1%  ▋
  (29 others)    29    29%
  (NULL)         20    20%  ██████████▎

  Hashed into 1,000 partitions, the largest is 500× the mean:
  largest   50   50%  █████████████████████████████████████████████████████████
  second    20   20%  ██████████████████████▉
  mean     0.1  0.1%  ▏
  median     0    0%

b.csv: 7 rows, 4 keys

  order       rows  share
  7              3    43%  ██████████████████████▍
  5              1    14%  ███████▌
  (2 others)     2    29%
  (NULL)         1    14%  ███████▌

  Hashed into 1,000 partitions, the largest is 429× the mean:
  largest      3   43%  ███████████████████████████████████████████████████████
  second       1   14%  ██████████████████▍
  mean     0.007  0.1%  ▎
  median       0    0%

Their inner join: 152 rows, from 3 keys in both

  n          left  right  rows  share
  7            50      3   150    99%  ███████████████████████████████████████▌
  70            1      1     1   0.7%  ▍
  (1 other)                  1   0.7%

  Hashed into 1,000 partitions, the largest is 987× the mean:
  largest    150   99%  ███████████████████████████████████████████████████████
  second       1  0.7%  ▍
  mean     0.152  0.1%  ▏
  median       0    0%
`)
}

func TestSkewAgreesWithTheJoin(t *testing.T) {
	got := succeed(t, "skew", demo+"/events.parquet", demo+"/events.parquet", "-k", "user_id, kind")
	want := succeed(t, "query", "--dir", demo, "SELECT count(*) AS n FROM events a JOIN events b USING (user_id, kind)")
	if !strings.Contains(strings.ReplaceAll(got, ",", ""), fmt.Sprintf("inner join: %s rows", strings.Fields(want)[1])) {
		t.Errorf("the join has %s rows, but the survey is\n%s", want, got)
	}
}

func TestSkewOfAwkwardTables(t *testing.T) {
	t.Chdir(t.TempDir())
	const name, column = `it's "a".jsonl`, `a"; DROP, b`
	if err := os.WriteFile(name, []byte(`{"a\"; DROP, b": "\u001b[2J"}`+"\n"+`{"a\"; DROP, b": ""}`+"\n"+`{"a\"; DROP, b": "NULL"}`+"\n"+`{"a\"; DROP, b": "(NULL)"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	got := succeed(t, "skew", name, "-k", `"`+strings.ReplaceAll(column, `"`, `""`)+`"`)
	for _, want := range []string{`  \x1b[2J `, "  '' ", "  'NULL' ", "  '(NULL)' ", "4 rows, 4 keys"} {
		if !strings.Contains(got, want) {
			t.Errorf("there is no %q in\n%s", want, got)
		}
	}
	succeed(t, "query", "COPY (SELECT 1 AS k, today() AS d LIMIT 0) TO 'empty.parquet'")
	equal(t, succeed(t, "skew", "empty.parquet", "-k", "k"), "empty.parquet: 0 rows, 0 keys\n")
	refuse(t, exitFailed, `shufsql: unknown column "nope"`, "skew", "empty.parquet", "-k", "nope")
	refuse(t, exitFailed, "shufsql: no.csv: file does not exist", "skew", "no.csv", "-k", "k")
	refuse(t, exitUsage, "cannot mix INTEGER and DATE", "skew", "empty.parquet", "empty.parquet", "-k", "k", "-k", "d")
}
