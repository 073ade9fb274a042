package cli

import (
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
)

var formats = []string{"csv", "parquet", "table"}

func formatNames() string { return strings.Join(formats, ", ") }

// A printer writes a script's results one after another.
type printer struct {
	format  string
	asked   bool // for this format, by flag or extension
	printed int
	groups  arrowio.RowGroups
}

func newPrinter(format, output string, terminal bool) (*printer, error) {
	p := &printer{format: strings.ToLower(format), asked: true}
	switch extension := filepath.Ext(output); {
	case format != "":
		if !slices.Contains(formats, p.format) {
			return nil, usagef("the format %q is not supported; the formats are %s", format, formatNames())
		}
	case extension != "":
		if p.format = strings.ToLower(extension[1:]); !slices.Contains(formats, p.format) {
			return nil, usagef("the extension %s is not that of a supported format; give --format with one of %s", extension, formatNames())
		}
	case terminal && output == "":
		p.format, p.asked = "table", false
	default:
		p.format, p.asked = "csv", false
	}
	if p.format == "parquet" && terminal && output == "" {
		return nil, usagef("a terminal cannot show Parquet; give --output or redirect it")
	}
	return p, nil
}

func (p *printer) print(w io.Writer, result *shufsql.Result) error {
	switch p.printed++; {
	case p.format == "parquet" && p.printed > 1:
		return errors.New("a Parquet file holds one result, but the SQL has several queries")
	case result.IsPlan() && !p.asked:
		return writePlan(w, result)
	case p.format == "parquet":
		return p.groups.WriteParquet(w, result)
	case p.format == "table":
		return arrowio.WriteTable(w, result)
	}
	return arrowio.WriteCSV(w, result)
}

// reserve sizes the printer's buffers for a memory limit, and returns what is left of it for the engine.
func (p *printer) reserve(limitBytes int64) int64 {
	// A row group's pages, its encoders and their garbage take a few times its values.
	const overhead, smallLimitBytes = 6, 32 << 20
	if p.format != "parquet" {
		return limitBytes
	}
	p.groups.Bytes = int(min(limitBytes/4/overhead, arrowio.RowGroupBytes))
	if limitBytes < smallLimitBytes {
		return limitBytes
	}
	return limitBytes - overhead*int64(p.groups.Bytes)
}

func writePlan(w io.Writer, lines array.RecordReader) error {
	var text strings.Builder
	_, err := arrowio.SpellRows(lines, math.MaxInt64, func(row []string) { text.WriteString(arrowio.Printable(row[0]) + "\n") })
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, text.String())
	return err
}
