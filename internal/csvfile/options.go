package csvfile

import (
	"math"
	"strings"

	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// options are read_csv's. What they leave open is detected for each file.
type options struct {
	textfile.Options
	dialect

	header, nullPadding, allVarchar bool
	skip                            int
	totalRow                        string // keep, skip, or empty to ask
	names                           []string
	types                           []types.Field // by name, or by position if they have none

	hasHeader, hasEscape, hasTrim, hasSkipEmptyRows bool // whether each was given
	findsTitle                                      bool
}

func parseOptions(given map[string]plan.Option) (options, error) {
	a := textfile.NewArguments("read_csv", given)
	o := options{Options: a.Options("max_line_size", "maximum_line_size"), quote: '"', comment: none, quotedNulls: true}
	character(a, &o.quote, "quote")
	if o.hasEscape = character(a, &o.escape, "escape"); !o.hasEscape {
		o.escape = o.quote
	}
	character(a, &o.comment, "comment")
	a.Require(o.comment == none || o.comment != o.quote, "must differ from the quote")
	if a.Text(&o.delimiter, nil, "delim", "sep", "delimiter", "separator") {
		o.delimiter = strings.ReplaceAll(o.delimiter, `\t`, "\t")
		a.Require(o.delimiter != "" && len(o.delimiter) <= 4 && !strings.ContainsAny(o.delimiter, "\r\n\x00"), "must be one to four bytes, and no line end")
		a.Require(strings.IndexByte(o.delimiter, o.quote) < 0 && strings.IndexByte(o.delimiter, o.comment) < 0, "must differ from quote and comment")
	}
	a.Text(new(string), []string{`\n`, `\r`, `\r\n`, "\n", "\r", "\r\n"}, "new_line") // each ends a line in any case
	a.Bool(new(bool), "parallel")                                                     // the rows and their order are the same either way
	o.hasHeader = a.Bool(&o.header, "header")
	hasSkip := a.Int(&o.skip, 0, math.MaxInt32, "skip")
	a.Texts(&o.nulls, "nullstr", "null")
	a.Bool(&o.quotedNulls, "allow_quoted_nulls")
	a.Bool(&o.nullPadding, "null_padding")
	o.hasTrim = a.Bool(&o.trim, "trim")
	o.hasSkipEmptyRows = a.Bool(&o.skipEmptyRows, "skip_empty_rows")
	a.Text(&o.totalRow, []string{"keep", "skip"}, "total_row")
	a.Bool(&o.allVarchar, "all_varchar")
	a.Texts(&o.names, "names", "column_names")
	a.Fields(&o.types, false, "types", "dtypes", "column_types")
	a.Require(o.Columns == nil || o.names == nil && o.types == nil, "cannot be combined with columns")
	var mark string
	if a.Text(&mark, []string{".", ","}, "decimal_separator") && mark != "" {
		o.Style.DecimalMark = mark[0]
	}
	if a.Text(&o.Style.Thousands, nil, "thousands") {
		a.Require(o.Style.Thousands != mark && !strings.ContainsAny(o.Style.Thousands, "0123456789-"), "must differ from decimal_separator and the digits")
	}
	if !o.AutoDetect {
		o.hasHeader, o.hasTrim, o.hasSkipEmptyRows = true, true, true
	}
	o.findsTitle = !hasSkip && o.Columns == nil && !o.nullPadding && (o.header || !o.hasHeader)
	return o, a.Err()
}

// character gets an option that is one ASCII character, or empty for none.
func character(a *textfile.Arguments, dst *byte, name string) bool {
	var text string
	if !a.Text(&text, nil, name) {
		return false
	}
	a.Require(len(text) <= 1 && !strings.ContainsAny(text, " \r\n\x00"), "must be one ASCII character other than a space, or empty")
	if *dst = none; text != "" {
		*dst = text[0]
	}
	return true
}
