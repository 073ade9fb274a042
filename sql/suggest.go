package sql

import (
	"fmt"
	"strings"
)

// choices helps with a name that is not among some names.
func choices(_, what string, names []string) string {
	const most = 20
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		return fmt.Sprintf("; the %s are %s and %d more", what, strings.Join(names[:most], ", "), len(names)-most)
	}
	return fmt.Sprintf("; the %s are %s", what, strings.Join(names, ", "))
}
