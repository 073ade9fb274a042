package aqe

import (
	"math"
	"slices"

	"github.com/shufsql/shufsql/exchange"
)

// Bounds on a file that nobody chose a size for, in the bytes that its rows take as vectors.
const (
	minFileBytes = 32 << 20
	maxFileBytes = 1 << 30
	// mostExtraFiles keeps many tiny partitions from making a huge one into tiny files.
	mostExtraFiles = 64
)

// A FileRequest is what the user asked of the files in a folder. The zero value leaves it to the rule.
type FileRequest struct {
	Files     int   // in all, by a hint
	FileBytes int64 // as vectors
}

// OutputFiles decides how large the files of a folder are to be, given the sizes of its partitions
// and of all rows. A hot partition becomes files about as large as the usual partition, so that they
// can be written, and later read, at once.
func OutputFiles(partitions []exchange.Size, all exchange.Size, request FileRequest, s Settings) (fileBytes float64, _ Decision) {
	sizes := make([]int64, max(len(partitions), 1))
	for i, p := range partitions {
		sizes[i] = p.Bytes
	}
	slices.Sort(sizes)
	usual, largest := sizes[(len(sizes)-1)/2], sizes[len(sizes)-1]
	switch {
	case request.FileBytes > 0:
		return float64(request.FileBytes), RebalanceRule.decide(true, "FILE_SIZE_BYTES asks for files of about %s before encoding", bytesOf(request.FileBytes))
	case request.Files > 0:
		return float64(all.Bytes) / float64(request.Files), RebalanceRule.decide(true, "%s files are asked for, and each partition gets its share", countOf(request.Files))
	case !s.Allows(RebalanceRule):
		return math.Inf(1), RebalanceRule.disabled()
	}
	fileBytes = float64(min(max(usual, all.Bytes/mostExtraFiles, minFileBytes), maxFileBytes))
	if files := math.Round(float64(largest) / fileBytes); files > 1 {
		return fileBytes, RebalanceRule.decide(true, "the largest partition has %s and the usual one %s, so it becomes %s files of even size",
			bytesOf(largest), bytesOf(usual), countOf(files))
	}
	return fileBytes, RebalanceRule.decide(false, "the largest partition has %s and the usual one %s, so each is one file", bytesOf(largest), bytesOf(usual))
}
