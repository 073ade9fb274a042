package textfile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

const (
	defaultRecordBytes = 16 << 20
	mostRecordBytes    = 1 << 30
	// MaxColumns is the most columns that a text file may have.
	MaxColumns = 20_000
)

// Options are those that CSV and JSON share.
type Options struct {
	Style Style
	// Columns, if there are any, are the table's.
	Columns      []types.Field
	AutoDetect   bool
	IgnoreErrors bool

	charset        encoding.Encoding
	maxRecordBytes int
	limitOption    string
}

// Arguments are the named arguments of a table function. Each getter takes an option under any of
// its names, and leaves its destination alone if the option is absent.
type Arguments struct {
	function string
	left     map[string]plan.Option
	known    []string
	last     string // the name of the option that was last taken
	err      error
}

// NewArguments returns the arguments of a function.
func NewArguments(function string, options map[string]plan.Option) *Arguments {
	return &Arguments{function: function, left: maps.Clone(options)}
}

// Take returns an option, if it was given.
func (a *Arguments) Take(names ...string) (option plan.Option, found bool) {
	a.known = append(a.known, names[0])
	for _, name := range names {
		if given, ok := a.left[name]; ok {
			earlier := a.last
			a.last = name
			a.Require(!found, "means the same as "+earlier+"; give only one")
			option, found = given, true
			delete(a.left, name)
		}
	}
	return option, found
}

// Require records what is wrong with the option that was last taken, unless ok.
func (a *Arguments) Require(ok bool, problem string) {
	if !ok && a.err == nil {
		a.err = fmt.Errorf("%s: the option %s %s", a.function, a.last, problem)
	}
}

// Text gets a scalar. If there are choices, it must be one of them, and is put in lower case.
func (a *Arguments) Text(dst *string, choices []string, names ...string) bool {
	option, found := a.Take(names...)
	if !found {
		return false
	}
	a.Require(!option.Nested, "takes one value")
	if *dst = option.Text; choices != nil {
		*dst = strings.ToLower(*dst)
		a.Require(slices.Contains(choices, *dst), fmt.Sprintf("must be one of %q", choices))
	}
	return true
}

// Texts gets a list, or one scalar.
func (a *Arguments) Texts(dst *[]string, names ...string) {
	option, found := a.Take(names...)
	if !found {
		return
	}
	if !option.Nested {
		option.Items = []plan.Option{option}
	}
	*dst = nil
	for _, item := range option.Items {
		a.Require(!item.Nested && option.Keys == nil, "takes a list of strings")
		*dst = append(*dst, item.Text)
	}
}

// Bool gets a boolean.
func (a *Arguments) Bool(dst *bool, names ...string) bool {
	var text string
	if !a.Text(&text, nil, names...) {
		return false
	}
	v, ok := types.Boolean.Parse(text)
	a.Require(ok, "must be true or false")
	*dst = v.Int != 0
	return true
}

// Int gets an integer between two bounds.
func (a *Arguments) Int(dst *int, least, greatest int, names ...string) bool {
	var text string
	if !a.Text(&text, nil, names...) {
		return false
	}
	v, err := strconv.Atoi(text)
	a.Require(err == nil && least <= v && v <= greatest, fmt.Sprintf("must be a whole number from %d to %d", least, greatest))
	*dst = v
	return true
}

// Fields gets a struct of types or, if names are not needed, a list of them.
func (a *Arguments) Fields(dst *[]types.Field, needNames bool, names ...string) {
	option, found := a.Take(names...)
	if !found {
		return
	}
	a.Require(len(option.Items) > 0 && (option.Keys != nil || !needNames), "takes names and types, as in {'id': 'BIGINT'}")
	for i, item := range option.Items {
		field := types.Field{Type: item.Type}
		a.Require(item.Type != types.Null, "takes the names of types")
		if option.Keys != nil {
			field.Name = option.Keys[i]
		}
		*dst = append(*dst, field)
	}
}

// Err returns the first fault, or else an error that names an option which was not taken.
func (a *Arguments) Err() error {
	if a.err != nil || len(a.left) == 0 {
		return a.err
	}
	return fmt.Errorf("%s: the option %s is not supported; the options are %s",
		a.function, slices.Min(slices.Collect(maps.Keys(a.left))), strings.Join(slices.Sorted(slices.Values(a.known)), ", "))
}

// Options takes the shared options. limitNames are those of the limit on a record's size.
func (a *Arguments) Options(limitNames ...string) Options {
	o := Options{AutoDetect: true, maxRecordBytes: defaultRecordBytes, limitOption: limitNames[0]}
	a.Int(&o.maxRecordBytes, 1, mostRecordBytes, limitNames...)
	a.Fields(&o.Columns, true, "columns")
	a.Bool(&o.AutoDetect, "auto_detect")
	a.Require(o.AutoDetect || o.Columns != nil, "may be false only when columns is given")
	a.Bool(&o.IgnoreErrors, "ignore_errors")
	o.Style.DateFormat = a.timeFormat("dateformat", "date_format")
	o.Style.TimestampFormat = a.timeFormat("timestampformat", "timestamp_format")
	var name string
	if a.Text(&name, nil, "encoding") {
		var known bool
		o.charset, known = charsetNamed(name)
		a.Require(known, "must be utf-8, utf-16, utf-16be, latin-1, or a code page such as windows-1252 or iso-8859-2")
	}
	if a.Text(&name, nil, "timezone") {
		var err error
		o.Style.Zone, err = types.LoadZone(name)
		a.Require(err == nil, "must name a time zone, such as Europe/Paris")
	}
	// Every sample is within the whole file, and a file's first bytes tell how it is compressed.
	a.Int(new(int), -1, 1<<31-1, "sample_size")
	a.Text(&name, []string{"auto", "auto_detect", "gzip", "zstd", "none", "uncompressed"}, "compression")
	return o
}

func (a *Arguments) timeFormat(names ...string) *types.TimeFormat {
	var text string
	if !a.Text(&text, nil, names...) || strings.EqualFold(text, "iso") {
		return nil
	}
	format, err := types.CompileTimeFormat(text)
	a.Require(err == nil, fmt.Sprint("is not a format: ", err))
	return format
}

// charsetNamed returns nil for UTF-8.
func charsetNamed(name string) (encoding.Encoding, bool) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "", "cp", "windows")
	switch name = plain.Replace(strings.ToLower(name)); name {
	case "utf8":
		return nil, true
	case "utf16", "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), true
	case "latin1":
		return charmap.ISO8859_1, true
	}
	for _, charset := range charmap.All {
		if plain.Replace(strings.ToLower(fmt.Sprint(charset))) == name {
			return charset, true
		}
	}
	return nil, false
}

// UniqueNames gives a suffix to each name that an earlier one has, in any case.
func UniqueNames(names []string) {
	repeats := make(map[string]int, len(names))
	for i, name := range names {
		for key := strings.ToLower(name); repeats[key] > 0; key = strings.ToLower(names[i]) {
			names[i] += "_" + strconv.Itoa(repeats[key])
			repeats[key]++
		}
		repeats[strings.ToLower(names[i])]++
	}
}

// MaxRecordBytes returns the limit on a record's size.
func (o *Options) MaxRecordBytes() int { return o.maxRecordBytes }
