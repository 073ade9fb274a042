package arrowio

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// fileOptions are the named arguments of read_parquet, and those that the other formats share with it.
type fileOptions struct {
	filename                   string // the name of the column, if it was asked for
	hive                       hiveOptions
	binaryAsString, rowNumbers bool
	opensAll                   bool                   // so that the columns are those of every partition
	rest                       map[string]plan.Option // for a text format
}

func parseFileOptions(format plan.Format, given map[string]plan.Option, zone *types.Zone) (o fileOptions, err error) {
	o.rest = map[string]plan.Option{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		option := given[name]
		value, isFlag := types.Boolean.Parse(option.Text)
		on, wantsFlag := value.Int == 1, true
		switch {
		case name == "filename" && !isFlag && option.Text != "":
			o.filename, wantsFlag = option.Text, false
		case name == "filename":
			if on {
				o.filename = name
			}
		case name == "hive_partitioning":
			o.hive.required, o.hive.off = on, !on
		case name == "hive_types_autocast":
			o.hive.keepText = !on
		case name == "hive_types":
			if option.Keys == nil || o.hive.off || slices.ContainsFunc(option.Items, func(item plan.Option) bool { return item.Nested }) {
				return o, fmt.Errorf("the option %s takes a struct of types, such as {'year': 'INTEGER'}, and needs hive_partitioning", name)
			}
			o.hive.required, o.hive.types, wantsFlag = true, map[string]types.Type{}, false
			for i, key := range option.Keys {
				o.hive.types[strings.ToLower(key)] = option.Items[i].Type.In(zone)
			}
		case name == "union_by_name": // files are matched by name in any case
			o.opensAll = on
		case format != plan.Parquet:
			o.rest[name], wantsFlag = option, false
		case name == "binary_as_string":
			o.binaryAsString = on
		case name == "file_row_number":
			o.rowNumbers = on
		default:
			return o, fmt.Errorf("the option %s is not supported for Parquet", name)
		}
		if wantsFlag && !isFlag {
			return o, fmt.Errorf("the option %s takes true or false", name)
		}
	}
	return o, nil
}
