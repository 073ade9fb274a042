package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
)

// A printer writes a script's results one after another.
type printer struct {
	arrowio.Output
	asked   bool // for this format, by flag or extension
	printed int
}

func newPrinter(format, path string, stdout io.Writer) (p *printer, err error) {
	terminal := arrowio.IsTerminal(stdout)
	extension, codec := arrowio.SplitExtension(path)
	p = &printer{Format: arrowio.CSVOutput, Codec: codec, asked: format != "" || extension != ""}
	if p.asked {
		if p.Format, err = arrowio.ParseOutputFormat(cmp.Or(format, extension)); err != nil {
			return nil, usagef("%w; choose one with --format", err)
		}
	}
	switch {
	case codec != "" && !p.Format.IsText():
		return nil, usagef("only a text format can be compressed whole; COPY can choose the compression within a %s file", p.Format)
	case path != "":
	case terminal && !p.Format.IsText():
		return nil, usagef("a terminal cannot show the %s format; give --output or redirect it", p.Format)
	case terminal && !p.asked:
		p.Format = arrowio.TableOutput
	case p.Format == arrowio.ArrowOutput:
		// The reader of a pipe cannot seek to a file's footer.
		p.Format = arrowio.ArrowStreamOutput
	}
	if path == "" {
		p.Table.Width, _ = arrowio.TerminalSize(stdout)
	}
	if err := p.Check(); err != nil {
		return nil, usageError{err}
	}
	return p, nil
}

func (p *printer) print(w io.Writer, result *shufsql.Result) error {
	switch p.printed++; {
	case !p.Format.IsText() && p.printed > 1:
		return fmt.Errorf("the %s format holds one result, but the SQL has several queries", p.Format)
	case result.IsPlan() && !p.asked && p.Codec == "":
		return writePlan(w, result)
	case p.Format == arrowio.MarkdownOutput && p.printed > 1 && p.Codec == "":
		// Without a blank line, a table would run on into the next.
		if _, err := io.WriteString(w, "\n"); err != nil {
			return err
		}
	}
	return p.Write(w, arrowio.RowsOf(result))
}

// reserve sizes the printer's buffers for a memory limit, and returns what is left of it for the engine.
func (p *printer) reserve(limitBytes int64, threads int) int64 {
	const threadBytes, smallLimitBytes = 16 << 20, 32 << 20
	p.Threads = int(max(min(int64(cmp.Or(threads, runtime.GOMAXPROCS(0))), limitBytes/threadBytes), 1))
	p.HeapBytes = min(limitBytes/4, p.MaxHeapBytes())
	// Plain text needs only the few records that the engine allows for.
	if limitBytes < smallLimitBytes || p.Format != arrowio.ParquetOutput && p.Codec == "" {
		return limitBytes
	}
	return limitBytes - p.HeapBytes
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
