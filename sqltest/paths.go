package sqltest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pathLiteral matches a string with a dot or a slash, in a place where a table may stand.
var pathLiteral = regexp.MustCompile(`(?i)((?:\bfrom|\bjoin|\bdescribe|\bsummarize|[,(\[])\s*')([^']*[./]\**\w[^']*|[^']*\w/\**)'`)

// anchorPaths makes the paths in SQL that exist relative to dir reachable from the working
// directory. Changing directory instead would disturb the other tests of the process.
func anchorPaths(sql, dir string) string {
	return pathLiteral.ReplaceAllStringFunc(sql, func(match string) string {
		parts := pathLiteral.FindStringSubmatch(match)
		path := filepath.Join(dir, parts[2])
		if filepath.IsAbs(parts[2]) || !exists(path) {
			return match
		}
		return parts[1] + strings.ReplaceAll(path, "'", "''") + "'"
	})
}

func exists(pathOrGlob string) bool {
	if _, err := os.Stat(pathOrGlob); err == nil {
		return true
	}
	matches, _ := doublestar.FilepathGlob(pathOrGlob)
	return len(matches) > 0
}
