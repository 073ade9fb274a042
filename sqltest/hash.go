package sqltest

import (
	"crypto/md5"
	"fmt"
	"strconv"
	"strings"
)

const hashWords = " values hashing to "

// hashOf returns the line that stands for a result: the number of its values, and the MD5 of them, a line each.
func hashOf(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.ReplaceAll(line, "\t", "\n") + "\n")
	}
	return fmt.Sprintf("%d%s%x", strings.Count(text.String(), "\n"), hashWords, md5.Sum([]byte(text.String())))
}

func isHash(lines []string) bool {
	if len(lines) != 1 {
		return false
	}
	count, sum, _ := strings.Cut(lines[0], hashWords)
	_, err := strconv.Atoi(count)
	return err == nil && len(sum) == 2*md5.Size
}

// round gives the numbers of R columns the three decimals that they have in a hash, which can allow no tolerance.
func (r *record) round(row []string) []string {
	for i, kind := range r.columns {
		if kind != 'R' {
			continue
		}
		if number, err := strconv.ParseFloat(row[i], 64); err == nil {
			row[i] = strconv.FormatFloat(number, 'f', 3, 64)
		}
	}
	return row
}

// toKeep returns what an update writes for a result.
func (r *record) toKeep(got outcome) []string {
	values := len(got.rows)
	if r.order != "valuesort" {
		values *= len(r.columns)
	}
	if r.hashThreshold > 0 && values > r.hashThreshold {
		return []string{got.hash}
	}
	return got.rows
}

// checkLabel compares a result with the first that had its label.
func (r *runner) checkLabel(label, hash string) (expected, actual []string, ok bool) {
	if r.hashes[label] == "" {
		r.hashes[label] = hash
	}
	return []string{r.hashes[label] + ", as the first query labelled " + label + " gave"}, []string{hash}, r.hashes[label] == hash
}
