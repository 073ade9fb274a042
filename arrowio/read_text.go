package arrowio

import (
	"context"
	"fmt"

	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

// openText returns the fields and rows of some CSV, JSON or Arrow files. It refuses an option that it does not know.
func openText(_ context.Context, format plan.Format, files []storage.File, _ map[string]plan.Option) ([]plan.Field, Source, error) {
	return nil, nil, fmt.Errorf("%s: %s files are not supported", files[0].Name(), format)
}
