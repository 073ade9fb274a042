package remote

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/sqltest"
)

func TestSQLFiles(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/sql/*.slt")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, nil, 256*mib)
			c.options.Allow = append(c.options.Allow, os.TempDir())
			c.restart()
			sqltest.Run(t, path, sqltest.Options{Dirs: []string{"../../testdata/demo"}, Engine: shufsql.Options{Cluster: &Client{c.store, c}}})
		})
	}
}
