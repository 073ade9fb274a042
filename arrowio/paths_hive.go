package arrowio

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// A pathColumn is a column whose value in each file follows from the file's path.
type pathColumn struct {
	plan.Field
	values []types.Value // for each file
}

// hiveOptions say how folders named key=value become columns.
type hiveOptions struct {
	required, off bool
	keepText      bool
	types         map[string]types.Type // by lower-case key
}

// partitionsIn returns the keys and values of a path's folders. The innermost of two with one key counts.
func partitionsIn(path string) map[string]string {
	var partitions map[string]string
	names := strings.Split(filepath.ToSlash(path), "/")
	for _, name := range names[:len(names)-1] {
		if key, value, found := strings.Cut(name, "="); found && key != "" {
			if partitions == nil {
				partitions = map[string]string{}
			}
			partitions[unescape(key)] = unescape(value)
		}
	}
	return partitions
}

// unescape undoes a writer's percent signs, and leaves those that cannot be a writer's.
func unescape(name string) string {
	if plain, err := url.PathUnescape(name); err == nil && utf8.ValidString(plain) {
		name = plain
	}
	return strings.ToValidUTF8(name, "\uFFFD")
}

// hiveColumns returns a column for each key, in order of name. Unless they are required, there are none if the files' keys differ.
func hiveColumns(files []storage.File, options hiveOptions) (columns []*pathColumn, err error) {
	if options.off {
		return nil, nil
	}
	keys := slices.Sorted(maps.Keys(partitionsIn(files[0].Name())))
	texts := make([][]string, len(keys))
	for _, file := range files {
		partitions := partitionsIn(file.Name())
		same := len(partitions) == len(keys)
		for i, key := range keys {
			text, found := partitions[key]
			texts[i], same = append(texts[i], text), same && found
		}
		switch {
		case !same && options.required:
			return nil, fmt.Errorf("%s and %s are in Hive partitions with different keys", files[0].Name(), file.Name())
		case !same:
			return nil, nil
		}
	}
	for key := range options.types {
		if !slices.ContainsFunc(keys, func(present string) bool { return strings.EqualFold(present, key) }) {
			return nil, fmt.Errorf("hive_types names %q, which is not a partition key of %s", key, files[0].Name())
		}
	}
	for i, key := range keys {
		t, given := options.types[strings.ToLower(key)]
		if !given {
			if t = types.Varchar; !options.keepText {
				t = partitionType(texts[i])
			}
		}
		column := &pathColumn{Name: key, Type: t.In(nil), values: make([]types.Value, len(files))}
		for file, text := range texts[i] {
			var ok bool
			if column.values[file], ok = partitionValue(t, text); !ok {
				return nil, fmt.Errorf("%s: the partition value %q of %s is not of the type %s", files[file].Name(), text, key, t)
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func isNullPartition(t types.Type, text string) bool {
	return text == hiveNull || t != types.Varchar && (text == "" || strings.EqualFold(text, "NULL"))
}

func partitionValue(t types.Type, text string) (types.Value, bool) {
	if isNullPartition(t, text) {
		return types.Value{Null: true}, true
	}
	return t.Parse(text)
}

// partitionType returns a type that holds every value, keeps them apart, and loses nothing but the zero that pads
// a month, a day or an hour. Longer numbers that start with a zero are codes, such as postal ones.
func partitionType(texts []string) types.Type {
	texts = slices.Compact(slices.Clone(texts))
	texts = slices.DeleteFunc(texts, func(text string) bool { return isNullPartition(types.BigInt, text) })
	spelled := map[string]bool{}
	for _, text := range texts {
		spelled[text] = true
	}
	for _, t := range []types.Type{types.BigInt, types.Date, types.Timestamp} {
		unfit := func(text string) bool {
			v, ok := t.Parse(text)
			switch {
			case !ok:
				return true
			case t == types.BigInt:
				plain := t.Format(v)
				return text != plain && (len(text) != 2 || text != "0"+plain || spelled[plain])
			}
			return !t.IsFinite(v.Int) || t.Format(v) != text
		}
		if len(texts) > 0 && !slices.ContainsFunc(texts, unfit) {
			return t
		}
	}
	return types.Varchar
}

// summarise returns the column's statistics over some files.
func (c *pathColumn) summarise(files []int) (stats plan.Stats) {
	distinct := map[types.Value]bool{}
	for _, file := range files {
		v := c.values[file]
		distinct[v], stats.TextBytes = true, max(stats.TextBytes, int64(len(v.Str)))
		widenBounds(&stats, c.Type.Kind(), plan.Stats{Bounded: !v.Null, Min: v, Max: v})
	}
	stats.Distinct = int64(len(distinct))
	return stats
}
