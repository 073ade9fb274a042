package aqe

// Combine reports what a stage's combiners did. They decide for themselves as rows arrive, and
// passedRows is those that they let by without a table.
func Combine(rowsIn, rowsOut, passedRows int64, s Settings) Decision {
	if !s.Allows(CombineRule) {
		return CombineRule.decide(false, "it is disabled, so all %s rows went through the table and %s came out", countOf(rowsIn), countOf(rowsOut))
	}
	return CombineRule.decide(rowsOut < rowsIn || passedRows > 0, "%s rows became %s; %s skipped the table because it did not reduce them",
		countOf(rowsIn), countOf(rowsOut), countOf(passedRows))
}
