package cli

import "testing"

func TestAccountsReplaceOnlyTheirOwnKind(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "query", "COPY (SELECT 1 AS seconds) TO 'in.json'; COPY (SELECT 1 AS n) TO 'in.csv'")
	for flag, earlier := range map[string]string{"--profile": tempFile(t, "p.json", ""), "--report": "r.html"} {
		for _, input := range []string{"in.json", "in.csv"} {
			before := read(t, input)
			refuse(t, exitUsage, "is not replaced", "query", "FROM '"+input+"'", flag, input)
			refuse(t, exitUsage, "is not replaced", "query", "--dir", ".", `FROM "in"`, flag, input)
			equal(t, read(t, input), before)
		}
		refuse(t, exitUsage, "is not replaced", "query", "COPY (SELECT 1 AS n) TO 'new"+flag+".csv'", flag, "new"+flag+".csv")
		equal(t, read(t, "new"+flag+".csv"), "n\n1\n")
		for range 2 {
			succeed(t, "query", "SELECT 1", flag, earlier)
		}
	}
}
