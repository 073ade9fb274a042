package cli

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/sql"
)

// engineFlags are the flags of every command that runs SQL.
type engineFlags struct {
	tables, dirs, spillDirs, settings []string
	memoryLimit, dialect              string
	threads                           int
}

func (f *engineFlags) addLimits(command *cobra.Command, defaultMemory, defaultThreads string) {
	flags := command.Flags()
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "a `SIZE` such as 256MiB (default "+defaultMemory+")")
	flags.IntVar(&f.threads, "threads", 0, "run `N` tasks at once (default "+defaultThreads+")")
	flags.StringArrayVar(&f.spillDirs, "spill-dir", nil, "spill to `DIR` rather than the temporary folder; repeatable")
	completeWith(command, "memory-limit", "256MiB", "1GiB", "4GiB")
	must(command.MarkFlagDirname("spill-dir"))
}

// addProcessLimits adds the limits of a command that has its process to itself.
func (f *engineFlags) addProcessLimits(command *cobra.Command) {
	f.addLimits(command, "75% of the machine or container", "all cores")
}

// addSQL adds the flags of a command that runs its user's SQL.
func (f *engineFlags) addSQL(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.tables, "table", "t", nil, "`NAME=PATH` of a file, folder, glob or URL, or - for standard input; repeatable")
	flags.StringArrayVar(&f.dirs, "dir", nil, "make a table of every data file and subfolder of `DIR`; repeatable")
	flags.StringVar(&f.dialect, "dialect", "duckdb", "the `SYNTAX` of the SQL: duckdb or mysql")
	flags.StringArrayVar(&f.settings, "set", nil, "a setting's `KEY=VALUE`, as with SQL's SET; repeatable")
	completeWith(command, "dialect", sql.DuckDB, sql.MySQL)
	must(command.MarkFlagDirname("dir"))
}

// completeWith tells the user's shell the values of a flag.
func completeWith[T ~string](command *cobra.Command, flag string, values ...T) {
	choices := make([]string, len(values))
	for i, value := range values {
		choices[i] = string(value)
	}
	must(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// must is for cobra's errors about a flag that we did not define.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (f *engineFlags) syntax() sql.Dialect { return sql.Dialect(strings.ToLower(f.dialect)) }

func (f *engineFlags) hasTableOnInput() bool {
	return slices.ContainsFunc(f.tables, func(table string) bool {
		return strings.HasSuffix(table, "=-") || strings.HasSuffix(table, "=/dev/stdin")
	})
}

// parse returns the engine's options, zero where no flag was given.
func (f *engineFlags) parse() (options shufsql.Options, err error) {
	options = shufsql.Options{Threads: f.threads, SpillDirs: f.spillDirs, Settings: map[string]string{}, AllowAnyPath: true, AllowWrites: true, AllowRaisingLimits: true, Dialect: f.syntax()}
	if f.threads < 0 {
		return options, usagef("--threads cannot be %d", f.threads)
	}
	if f.memoryLimit != "" {
		limit, err := humanize.ParseBytes(f.memoryLimit)
		if err != nil || limit == 0 || limit > math.MaxInt64 {
			return options, usagef("--memory-limit takes a size such as 256MiB, not %q", f.memoryLimit)
		}
		options.MemoryLimit = int64(limit)
	}
	if err := eachPair("--set takes KEY=VALUE", f.settings, func(key, value string) { options.Settings[key] = value }); err != nil {
		return options, err
	}
	options.Dirs, options.Tables = f.dirs, map[string][]string{}
	err = eachPair("--table takes NAME=PATH", f.tables, func(name, path string) { options.Tables[name] = append(options.Tables[name], path) })
	return options, err
}

func eachPair(usage string, pairs []string, visit func(key, value string)) error {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if key == "" || value == "" {
			return usagef("%s, not %q", usage, pair)
		}
		visit(key, value)
	}
	return nil
}
