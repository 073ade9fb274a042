package remote

// A query's objects are in one folder, named by its id. One that is written again means the same as before.
//
//	job                         the plan, the tables and the settings
//	tTABLE-HASH.segment         rows of a table that only the client could read
//	STEP-step                   a fragment with its tasks and inputs, or the result's place and the profile
//	STEP-TASK-HASH.segment      a task's rows, named by their bytes, so that a second run replaces the first or stands beside it
//	STEP-TASK-ATTEMPT-receipt   which segments an attempt wrote, and what it measured
//	STEP-mFIRST-HASH.segment    the rows of some neighbouring tasks, merged
//	STEP-merge-FIRST            which segments those are, and what they were made of
//	STEP-commit-FIRST           the segments and measurements that count, for a range of tasks
//	failure                     why the query failed

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"time"
)

const (
	queryPrefix = "q-"
	timeLayout  = "20060102T150405"
	jobName     = "job"
	failureName = "failure"
)

var queryID = regexp.MustCompile(`^` + queryPrefix + `(\d{8}T\d{6})-[0-9a-f]{16}$`)

func newQueryID(now time.Time) string {
	return fmt.Sprintf("%s%s-%016x", queryPrefix, now.UTC().Format(timeLayout), rand.Uint64())
}

// submittedAt also checks an id, so that one can never lead to another's objects.
func submittedAt(query string) (time.Time, error) {
	if parts := queryID.FindStringSubmatch(query); parts != nil {
		if submitted, err := time.Parse(timeLayout, parts[1]); err == nil {
			return submitted, nil
		}
	}
	return time.Time{}, public("%w: %q is not an id, which looks like q-20250131T235959-0123456789abcdef", ErrGone, query)
}

func stepName(step int) string { return fmt.Sprintf("%d-step", step) }
func receiptName(step, task, attempt int) string {
	return fmt.Sprintf("%d-%d-%d-receipt", step, task, attempt)
}
func mergePrefix(step int) string       { return fmt.Sprintf("%d-merge-", step) }
func mergeName(step, first int) string  { return fmt.Sprint(mergePrefix(step), first) }
func commitName(step, first int) string { return fmt.Sprintf("%d-commit-%d", step, first) }

// How the names of segments start.
const (
	tableSegments  = "t%d-"
	taskSegments   = "%d-%d-"
	mergedSegments = "%d-m%d-"
)

// lossOf returns the error for a segment that is missing or corrupt.
func lossOf(segment string) error {
	var step, task int
	if _, err := fmt.Sscanf(segment, taskSegments, &step, &task); err == nil {
		return &LostError{step, task}
	}
	if _, err := fmt.Sscanf(segment, mergedSegments, &step, &task); err == nil {
		return lostMerge{step, task}
	}
	return damaged(segment)
}

// A lostMerge is the error for a merged segment, whose rows are also in those that it was made of.
type lostMerge struct{ step, first int }

func (m lostMerge) Error() string {
	return fmt.Sprintf("a merged segment of step %d is missing or corrupt", m.step)
}

func gone(query string) error {
	return public("%w %s: it has ended or been removed, or the client and the workers have different stores", ErrGone, query)
}

func damaged(name string) error {
	return public("%w: its object %s is missing or corrupt; run it again", ErrGone, name)
}
