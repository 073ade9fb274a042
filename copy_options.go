package shufsql

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/folder"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/sql"
)

// A copyTarget is what the path and the options of a COPY ask for.
type copyTarget struct {
	output   arrowio.Output
	isFolder bool
	layout   folder.Layout

	columns                                []plan.Column
	inArray, perThread, overwrite, appends bool
}

func newCopyTarget(command *sql.Copy, threads int) (t *copyTarget, err error) {
	t = &copyTarget{output: arrowio.Output{Threads: threads}, columns: command.Query.Root.Columns()}
	if err := t.chooseFormat(command); err != nil {
		return nil, err
	}
	for _, option := range command.Options {
		if err := t.apply(option); err != nil {
			return nil, err
		}
	}
	if t.inArray {
		t.output.Format = arrowio.JSONOutput
	}
	if t.perThread {
		t.layout.Files = threads
	}
	switch {
	case t.overwrite && t.appends:
		return nil, errors.New("COPY takes OVERWRITE or APPEND, not both")
	case t.overwrite:
		t.layout.Existing = folder.Overwrite
	case t.appends:
		t.layout.Existing = folder.Append
	}
	t.isFolder = len(t.layout.Keys) > 0 || t.layout.Files > 0 || t.layout.FileBytes > 0 || os.IsPathSeparator(command.Path[len(command.Path)-1])
	if t.appends && !t.isFolder {
		return nil, errors.New("APPEND adds files to a folder; give PARTITION_BY, or end the path with /")
	}
	return t, t.output.Check()
}

func (t *copyTarget) chooseFormat(command *sql.Copy) (err error) {
	extension, codec := arrowio.SplitExtension(command.Path)
	if t.output.Format, err = arrowio.ParseOutputFormat(extension); err != nil || t.output.Format == arrowio.TableOutput {
		t.output.Format = arrowio.CSVOutput
	}
	for _, option := range command.Options {
		if option.Name == "FORMAT" {
			if t.output.Format, err = arrowio.ParseOutputFormat(strings.Join(option.Values, ", ")); err != nil {
				return err
			}
		}
	}
	switch t.output.Format {
	case arrowio.TableOutput:
		return errors.New("COPY does not write the table format, which leaves rows out")
	case arrowio.JSONOutput:
		t.output.Format = arrowio.JSONLinesOutput // as in DuckDB, until ARRAY says otherwise
	}
	t.output.Codec = codec
	return nil
}

func (t *copyTarget) apply(option sql.CopyOption) error {
	o, style := &t.output, &t.output.CSV
	isCSV, isParquet := o.Format == arrowio.CSVOutput || o.Format == arrowio.TSVOutput, o.Format == arrowio.ParquetOutput
	text, on := strings.Join(option.Values, ", "), "true"
	if len(option.Values) > 0 {
		on = text
	}
	var expected error
	switch name := option.Name; {
	case name == "FORMAT":
	case name == "COMPRESSION" || name == "CODEC":
		aliases := map[string]arrowio.Codec{"none": arrowio.Uncompressed, "lz4_raw": arrowio.LZ4, "auto": o.Codec}
		if codec, ok := aliases[strings.ToLower(text)]; ok {
			o.Codec = codec
		} else if o.Codec = arrowio.Codec(strings.ToLower(text)); text == "" {
			expected = errors.New("a codec, such as zstd")
		}
	case name == "COMPRESSION_LEVEL":
		o.Level, expected = positive(text)
	case name == "PARTITION_BY":
		return t.partitionBy(option.Values)
	case name == "WRITE_PARTITION_COLUMNS":
		t.layout.KeepKeys, expected = isOn(on)
	case name == "OVERWRITE":
		t.overwrite, expected = isOn(on)
	case name == "APPEND":
		t.appends, expected = isOn(on)
	case name == "OVERWRITE_OR_IGNORE":
		return fmt.Errorf("OVERWRITE_OR_IGNORE is %w, since it can leave old rows among the new; give OVERWRITE or APPEND", ErrUnsupported)
	case name == "PER_THREAD_OUTPUT":
		t.perThread, expected = isOn(on)
	case name == "FILE_SIZE_BYTES":
		t.layout.FileBytes, expected = positiveSize(text)
	case name == "ROW_GROUP_SIZE" && isParquet:
		o.RowGroupRows, expected = positive(text)
	case name == "ROW_GROUP_SIZE_BYTES" && isParquet:
		o.RowGroupBytes, expected = positiveSize(text)
	case name == "ARRAY" && o.Format == arrowio.JSONLinesOutput:
		t.inArray, expected = isOn(on)
	case name == "HEADER" && isCSV:
		style.NoHeader, expected = isOff(on)
	case slices.Contains([]string{"DELIMITER", "DELIM", "SEP", "SEPARATOR"}, name) && isCSV:
		if style.Delimiter = strings.ReplaceAll(text, `\t`, "\t"); text == "" {
			expected = errors.New("some text")
		}
	case name == "QUOTE" && isCSV:
		style.Quote, expected = oneByte(text)
	case name == "ESCAPE" && isCSV:
		style.Escape, expected = oneByte(text)
	case (name == "NULL" || name == "NULLSTR") && isCSV:
		style.Null = text
	case name == "FORCE_QUOTE" && isCSV:
		if style.QuoteAll = true; text != "*" {
			expected = errors.New("*")
		}
	default:
		return fmt.Errorf("the COPY option %s is %w for the %s format", name, ErrUnsupported, o.Format)
	}
	if expected != nil {
		return fmt.Errorf("the COPY option %s is %q, but must be %w", option.Name, text, expected)
	}
	return nil
}

func (t *copyTarget) partitionBy(names []string) error {
	for _, name := range names {
		at := slices.IndexFunc(t.columns, func(c plan.Column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return fmt.Errorf("PARTITION_BY names %q, which is not a column of the result", name)
		} else if slices.Contains(t.layout.Keys, at) {
			return fmt.Errorf("PARTITION_BY names %q twice", name)
		}
		t.layout.Keys = append(t.layout.Keys, at)
	}
	if len(names) == 0 {
		return errors.New("PARTITION_BY needs the names of columns")
	}
	return nil
}

func positive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > math.MaxInt32 {
		return 0, fmt.Errorf("a whole number from 1 to %d", math.MaxInt32)
	}
	return n, nil
}

func positiveSize(text string) (int64, error) {
	const most = 1 << 40
	size, err := parseSize(text)
	if err != nil || size < 1 || size > most {
		return 0, errors.New("a size up to 1TiB, such as '128MB'")
	}
	return size, nil
}

func oneByte(text string) (byte, error) {
	if len(text) != 1 || text[0] == 0 || text[0] >= utf8.RuneSelf {
		return 0, errors.New("one ASCII character")
	}
	return text[0], nil
}
