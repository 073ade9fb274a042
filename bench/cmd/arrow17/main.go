// Command arrow17 prints an Arrow IPC file, or the stream on standard input, as version 17 of Go's Arrow
// library reads it: the type of each column, and then a line of JSON for each row. It is a program of its
// own because that version and the present one do not mix.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

type reader interface {
	Schema() *arrow.Schema
	Read() (arrow.Record, error)
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "arrow17:", err)
		os.Exit(1)
	}
}

func run(paths []string) error {
	records, err := open(paths)
	if err != nil {
		return err
	}
	for _, field := range records.Schema().Fields() {
		fmt.Printf("%s: %s\n", field.Name, field.Type)
	}
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = array.RecordToJSON(record, os.Stdout)
		}
		if err != nil {
			return err
		}
	}
}

func open(paths []string) (reader, error) {
	if len(paths) == 0 {
		return ipc.NewReader(os.Stdin)
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return nil, err
	}
	return ipc.NewFileReader(file)
}
