package oracle

import (
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
)

const formTables = `WITH l(k, v, s) AS (VALUES (1, 10, 'a'), (1, 11, 'B'), (2, 20, NULL), (NULL, 30, 'a'), (4, NULL, '')),
r(k, w) AS (VALUES (1::BIGINT, 1.5), (3, 2.5), (NULL, 3.5), (4, NULL)) `

// forms holds the ways of naming things that random queries do not reach. Some are mistakes.
const forms = `SELECT * FROM l JOIN r USING (k)
SELECT * FROM l RIGHT JOIN r USING (k)
SELECT *, l.k + 0 AS lk, r.k + 0 AS rk FROM l FULL JOIN r USING (k)
SELECT r.* FROM l FULL JOIN r USING (k)
SELECT * FROM l NATURAL LEFT JOIN r
SELECT * FROM l FULL JOIN r USING (k) FULL JOIN (VALUES (3), (9)) t(k) USING (k)
SELECT k, count(*) FROM l FULL JOIN r USING (k) WHERE k > 1 GROUP BY k
SELECT * FROM l ANTI JOIN r USING (k)
SELECT w FROM l SEMI JOIN r USING (k)
SELECT k FROM l, r
SELECT v FROM l, l
SELECT v, w FROM l CROSS JOIN r WHERE l.k = r.k OR v > 20
SELECT v, w FROM l FULL JOIN r ON false
SELECT v, w FROM l LEFT JOIN r ON true WHERE w IS NULL
SELECT v, w FROM l LEFT JOIN r ON NULL
SELECT l.k FROM l x
SELECT X.K, "V" FROM L x
SELECT * FROM l x(a, b)
SELECT * FROM (SELECT k, k FROM l)
SELECT * FROM (VALUES (1, 'a'), (2.5, NULL))
FROM l
SELECT v + 1 AS x, x * 2 AS y FROM l WHERE x > 11
SELECT v AS k FROM l WHERE k = 1
SELECT -v AS v FROM l ORDER BY v LIMIT 2
SELECT -v AS v FROM l ORDER BY v + 0 LIMIT 2
SELECT s FROM l ORDER BY v DESC LIMIT 2
SELECT v FROM l ORDER BY 2
SELECT v FROM l ORDER BY v NULLS FIRST OFFSET 3
SELECT v FROM l ORDER BY v LIMIT NULL
SELECT v FROM l LIMIT 0
SELECT v FROM l LIMIT -1
SELECT v FROM l ORDER BY v LIMIT 1 + 1
SELECT v FROM l ORDER BY v LIMIT 4000000000 OFFSET 1
SELECT DISTINCT k FROM l ORDER BY k DESC LIMIT 2
SELECT k % 2 AS parity, sum(v) FROM l GROUP BY parity HAVING sum(v) > 20
SELECT k + 1, (k + 1) * 2, count() FROM l GROUP BY k + 1
SELECT k, sum(v) AS v FROM l GROUP BY k HAVING v > 20
SELECT k FROM l GROUP BY k ORDER BY sum(v) DESC LIMIT 1
SELECT v FROM l GROUP BY k
SELECT sum(v) FROM l GROUP BY 1
SELECT sum(count(*)) FROM l
SELECT k FROM l WHERE sum(v) > 0
SELECT 1 FROM l HAVING count(*) > 1
SELECT count(*), sum(v), min(s), avg(v) FROM l WHERE false
SELECT count(*) FROM l WHERE false GROUP BY 'a' || 'b'
SELECT count(NULL), min(NULL), sum(1), count(DISTINCT 1) FROM l
SELECT coalesce(sum(v) FILTER (WHERE v > 99), 0.5), CASE WHEN count(*) > 0 THEN sum(v) ELSE 1.25 END FROM l
SELECT count(*) FROM (SELECT count(*) FROM l WHERE k > 9)
SELECT count(*) FROM (SELECT DISTINCT s FROM l LIMIT 2 OFFSET 1)
SELECT * FROM (SELECT v FROM l ORDER BY v LIMIT 3) WHERE v > 10
SELECT x, w FROM r LEFT JOIN (SELECT k, 7 AS x FROM l) USING (k) WHERE coalesce(x, 0) < 5
SELECT v FROM l WHERE k > ALL (SELECT k FROM r WHERE k < 2)
SELECT v FROM l WHERE k < ANY (SELECT k FROM r)
SELECT v FROM l WHERE k NOT IN (SELECT k FROM r WHERE w > l.v - 9)
SELECT v FROM l WHERE NULL NOT IN (SELECT k FROM r WHERE false)
SELECT v FROM l WHERE EXISTS (SELECT count(*) FROM r WHERE false)
SELECT v FROM l WHERE k IN (SELECT l.k FROM r)
SELECT v FROM l WHERE k IN (SELECT k, w FROM r)
SELECT v FROM l WHERE EXISTS (SELECT * FROM r WHERE r.k = l.k AND k IN (SELECT 1))
SELECT * FROM (WITH l AS (SELECT k + 1 AS k FROM l) SELECT * FROM l)
SELECT * FROM range(5, -5, -4)
SELECT * FROM range(3, 3)
SELECT 1 WHERE NULL
SELECT k::VARCHAR, -v, v BETWEEN 1 AND 15, s LIKE 'a%', k IS NULL, k IN (1, 2), CASE k WHEN 1 THEN s END FROM l`

func TestForms(t *testing.T) {
	db := openDuckDB(t)
	for form := range strings.SplitSeq(forms, "\n") {
		want, wantErr := db.Query(formTables + form)
		got, err := ask(t.Context(), shufsql.Options{}, "", formTables+form)
		if (err == nil) != (wantErr == nil) {
			t.Errorf("%s: the error is %v, want %v", form, err, wantErr)
			continue
		}
		if err != nil {
			continue
		}
		got.Sort()
		want.Sort()
		if err := diff(got, want); err != nil {
			t.Errorf("%s: %v", form, err)
		}
		if !slices.Equal(got.Names, want.Names) {
			t.Errorf("%s: the columns are %q, want %q", form, got.Names, want.Names)
		}
	}
}
