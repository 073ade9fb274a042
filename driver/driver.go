// Package driver registers shufsql with database/sql, as "shufsql":
//
//	db, err := sql.Open("shufsql", "?dir=/data&memory_limit=1GiB")
//
// One sql.DB is one engine, which closes with it. Its connections share tables and memory, and each has its own settings.
//
// The data source name is a URL's query. Any key but these is a setting, as for SET:
//
//	dir=DIR               make a table of each data file and subfolder of DIR; repeatable
//	table=NAME=PATH       make a table of a file, folder, glob or URL; repeatable
//	memory_limit=1GiB     threads=N     spill_dir=DIR (repeatable)     dialect=mysql
//	allow_dir=DIR         let SQL name files within DIR; repeatable
//	allow_any_path=true   allow_writes=true     allow_raising_limits=true
//
// For functions, sources and all else that an engine offers, give one to [NewConnector].
package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/shufsql/shufsql"
)

func init() { sql.Register("shufsql", Driver{}) }

// Driver is the driver. Its zero value works.
type Driver struct{}

// OpenConnector opens an engine. Closing the connector, as sql.DB does, closes it.
func (Driver) OpenConnector(name string) (driver.Connector, error) {
	engine, err := openEngine(name)
	if err != nil {
		return nil, err
	}
	return owningConnector{connector{engine}}, nil
}

// Open returns a connection to an engine of its own. database/sql does not call it.
func (Driver) Open(name string) (driver.Conn, error) {
	engine, err := openEngine(name)
	if err != nil {
		return nil, err
	}
	return &conn{session: engine.NewSession(), owned: engine}, nil
}

// NewConnector returns a connector for sql.OpenDB. Closing that DB leaves the engine open.
func NewConnector(engine *shufsql.Engine) driver.Connector { return connector{engine} }

type connector struct{ engine *shufsql.Engine }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	return &conn{session: c.engine.NewSession()}, nil
}

func (connector) Driver() driver.Driver { return Driver{} }

type owningConnector struct{ connector }

func (c owningConnector) Close() error { return c.engine.Close() }

func openEngine(name string) (*shufsql.Engine, error) {
	options, err := parseName(name)
	if err != nil {
		return nil, err
	}
	return shufsql.Open(*options)
}
