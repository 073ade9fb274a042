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

func parseName(name string) (*shufsql.Options, error) {
	path, query, _ := strings.Cut(name, "?")
	if path != "" {
		return nil, fmt.Errorf("%w: there is no database file, so the data source name is empty or starts with ?, as in ?dir=/data", shufsql.ErrSetting)
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("%w: the data source name: %w", shufsql.ErrSetting, err)
	}
	o := &shufsql.Options{Settings: map[string]string{}, Tables: map[string][]string{}}
	for key, texts := range values {
		for _, text := range texts {
			if err := setOption(o, key, text); err != nil {
				return nil, fmt.Errorf("%w: %s in the data source name: %w", shufsql.ErrSetting, key, err)
			}
		}
	}
	return o, nil
}

func setOption(o *shufsql.Options, key, text string) (err error) {
	switch key {
	case "dir":
		o.Dirs = append(o.Dirs, text)
	case "table":
		name, path, _ := strings.Cut(text, "=")
		if name == "" || path == "" {
			return errors.New("it takes NAME=PATH")
		}
		o.Tables[name] = append(o.Tables[name], path)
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
