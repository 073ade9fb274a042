package arrowio

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const maxJSONDoubleDigits, maxJSONPlainScale = 15, 6

// jsonLayout gives each row a line with an object, alone or in one array.
func jsonLayout(schema *arrow.Schema, columns []types.Type, inArray bool) textLayout {
	special := [256]bool{'"': true, '\\': true}
	vector.Fill(special[:' '], true)
	layout := textLayout{before: separators(len(columns), "{", ",", "}\n"), null: "null", field: func(column int) field {
		t := columns[column]
		if t == types.Varchar {
			return textField(&special, `"`, types.AppendJSONString)
		}
		f := plainField(t, t.AppendJSON)
		if f.method == asNumber && t.ID == types.DecimalID && t.Precision <= maxJSONDoubleDigits {
			// DuckDB spells it as the nearest DOUBLE, which takes an exponent when it is tiny.
			if f.method = asShortestDecimal; t.Scale == 0 || t.Scale > maxJSONPlainScale {
				f.method = bySpeller
			}
		}
		return f
	}}
	if inArray {
		layout.head, layout.before, layout.between, layout.foot = "[", separators(len(columns), "\n\t{", ",", "}"), ",", "\n]\n"
	}
	for i, name := range UniqueNames(schema) {
		layout.before[i] += string(types.AppendJSONString(nil, name)) + ":"
	}
	return layout
}
