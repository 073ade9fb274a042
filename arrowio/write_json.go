package arrowio

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// jsonLayout gives each row a line with an object, alone or in one array.
func jsonLayout(schema *arrow.Schema, columns []types.Type, inArray bool) textLayout {
	layout := textLayout{before: separators(len(columns), "{", ",", "}\n"), null: "null", speller: func(column int) speller {
		if t := columns[column]; t != types.Varchar {
			return spellerOf(t, t.AppendJSON)
		}
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.AppendJSONString(dst, v.Strings()[row])
		}
	}}
	if inArray {
		layout.head, layout.before, layout.between, layout.foot = "[", separators(len(columns), "\n\t{", ",", "}"), ",", "\n]\n"
	}
	for i, name := range UniqueNames(schema) {
		layout.before[i] += string(types.AppendJSONString(nil, name)) + ":"
	}
	return layout
}
