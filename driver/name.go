package driver

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql"
)

// A config is what a data source name says.
type config struct {
	options shufsql.Options
	dirs    []string
	tables  map[string][]string
}

func parseName(name string) (*config, error) {
	path, query, _ := strings.Cut(name, "?")
	if path != "" {
		return nil, fmt.Errorf("%w: there is no database file, so the data source name is empty or starts with ?, as in ?dir=/data", shufsql.ErrSetting)
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("%w: the data source name: %w", shufsql.ErrSetting, err)
	}
	c := &config{options: shufsql.Options{Settings: map[string]string{}}, tables: map[string][]string{}}
	for key, texts := range values {
		for _, text := range texts {
			if err := c.set(key, text); err != nil {
				return nil, fmt.Errorf("%w: %s in the data source name: %w", shufsql.ErrSetting, key, err)
			}
		}
	}
	return c, nil
}

func (c *config) set(key, text string) (err error) {
	switch o := &c.options; key {
	case "dir":
		c.dirs = append(c.dirs, text)
	case "table":
		name, path, _ := strings.Cut(text, "=")
		if name == "" || path == "" {
			return errors.New("it takes NAME=PATH")
		}
		c.tables[name] = append(c.tables[name], path)
	case "memory_limit":
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return fmt.Errorf("it takes a size such as 1GiB, not %q", text)
		}
		o.MemoryLimit = int64(size)
	case "threads":
		o.Threads, err = strconv.Atoi(text)
	case "spill_dir":
		o.SpillDirs = append(o.SpillDirs, text)
	case "dialect":
		o.Dialect = shufsql.Dialect(text)
	case "allow_dir":
		o.AllowDirs = append(o.AllowDirs, text)
	case "allow_any_path":
		o.AllowAnyPath, err = strconv.ParseBool(text)
	case "allow_writes":
		o.AllowWrites, err = strconv.ParseBool(text)
	case "allow_raising_limits":
		o.AllowRaisingLimits, err = strconv.ParseBool(text)
	default:
		o.Settings[key] = text
	}
	return err
}
