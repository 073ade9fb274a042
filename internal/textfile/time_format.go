package textfile

import "errors"

// A TimeFormat is a compiled format of strptime.
type TimeFormat interface {
	Parse(text string) (micros int64, ok bool)
	HasZone() bool
}

func CompileTimeFormat(string) (TimeFormat, error) { return nil, errors.New("only 'iso' is supported") }
