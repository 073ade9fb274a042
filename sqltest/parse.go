package sqltest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// engineName is what skipif and onlyif call this engine.
const engineName = "shufsql"

// errHalt ends a file early.
var errHalt = errors.New("halt")

// A record is one paragraph of a test file: a query, a statement or a dataset.
type record struct {
	line int // of its header, from 1
	sql  string

	dataset *Dataset

	wantsError bool
	errorText  string

	columns, order string // one letter a column, and how to sort; empty for a statement
	label          string // shared by queries that must give the same result
	unchecked      bool   // but for its label
	hashThreshold  int    // the most values that an update writes out, if it is not zero
	expected       []string
	assertions     []assertion
	// The lines, from 0, that hold "----" and the expected rows.
	resultsFrom, resultsTo int
}

// parse splits lines at blank ones into records. It leaves out those meant for other engines.
func parse(path string, lines []string) (records []*record, err error) {
	hashThreshold := 0
	for from := 0; from < len(lines); from++ {
		to := from
		for to < len(lines) && lines[to] != "" {
			to++
		}
		r := &record{hashThreshold: hashThreshold}
		runs, err := r.parse(lines[:to], from)
		if hashThreshold = r.hashThreshold; errors.Is(err, errHalt) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, r.line, err)
		}
		if runs {
			records = append(records, r)
		}
		from = to
	}
	return records, nil
}

// parse reads the paragraph lines[from:], and reports whether it has anything to run.
func (r *record) parse(lines []string, from int) (runs bool, err error) {
	skipped := false
	for at := from; at < len(lines); at++ {
		words := strings.Fields(lines[at])
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		switch r.line = at + 1; {
		case words[0] == "halt" && skipped:
			return false, nil
		case words[0] == "halt":
			return false, errHalt
		case len(words) == 1 && words[0] != "gen":
			return false, fmt.Errorf("%q is not a whole record", words[0])
		case words[0] == "skipif" || words[0] == "onlyif":
			skipped = skipped || (words[1] == engineName) == (words[0] == "skipif")
		case words[0] == "hash-threshold":
			if r.hashThreshold, err = strconv.Atoi(words[1]); err != nil {
				return false, errors.New(`write "hash-threshold NUMBER"`)
			}
			r.line = 0
		case words[0] == "expect":
			a, err := parseAssertion(words)
			if err != nil {
				return false, err
			}
			r.assertions = append(r.assertions, a)
		default:
			return !skipped, r.parseBody(words, lines, at+1)
		}
	}
	if r.line > 0 {
		return false, errors.New("a query must follow on the next line")
	}
	return false, nil
}

func (r *record) parseBody(header, lines []string, from int) error {
	r.resultsFrom, r.resultsTo = len(lines), len(lines)
	if i := slices.Index(lines[from:], "----"); i >= 0 {
		r.resultsFrom, r.expected = from+i, lines[from+i+1:]
	}
	r.sql = strings.Join(lines[from:r.resultsFrom], "\n")
	switch kind := header[0]; {
	case !slices.Contains([]string{"query", "statement", "gen"}, kind):
		return fmt.Errorf("unknown record %q; the records are query, statement and gen", kind)
	case kind != "query" && len(r.assertions) > 0:
		return errors.New("expect applies only to a query")
	case kind == "gen" && from < len(lines):
		return errors.New("a blank line must follow gen")
	case kind == "gen":
		return r.parseGen(header[1:])
	case strings.TrimSpace(r.sql) == "":
		return errors.New("the record has no SQL")
	case kind == "statement":
		return r.parseStatement(header[1:])
	}
	return r.parseQuery(header[1:])
}

func (r *record) parseGen(args []string) error {
	r.dataset = new(DefaultDataset())
	flags := r.dataset.Flags()
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("gen takes only flags, not %q", flags.Arg(0))
	}
	return r.dataset.Validate()
}

func (r *record) parseStatement(args []string) error {
	r.wantsError = args[0] == "error"
	r.errorText = strings.Join(slices.Concat(args[1:], r.expected), " ")
	if !r.wantsError && (args[0] != "ok" || r.errorText != "") {
		return errors.New(`write "statement ok" or "statement error [TEXT]"`)
	}
	return nil
}

func (r *record) parseQuery(args []string) error {
	if len(args) == 3 {
		args, r.label, r.unchecked = args[:2], args[2], r.resultsFrom == r.resultsTo
	}
	r.columns, r.order = args[0], strings.Join(args[1:], " ")
	if strings.Trim(r.columns, "ITR") != "" || !slices.Contains([]string{"", "nosort", "rowsort", "valuesort"}, r.order) {
		return errors.New(`write "query COLUMNS [nosort|rowsort|valuesort [LABEL]]", with I, T or R for each column`)
	}
	return nil
}
