package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/profile"
)

// A query is one run of the query command.
type query struct {
	engineFlags
	file, format, output, profilePath string
	params                            []string

	profile *profile.Profile // of the latest query
}

func queryCommand() *cobra.Command {
	var q query
	command := &cobra.Command{
		Use:   `query [flags] ["SQL"]`,
		Short: "Run SQL from the argument, a file or standard input",
		Example: `  shufsql query "SELECT count(*) FROM 'events/*.parquet'"
  cat events.csv | shufsql query -t events=- -p kind=click 'FROM events WHERE kind = $kind'
  shufsql query --dir data --memory-limit 256MiB -f report.sql -o report.parquet`,
		Args: cobra.MaximumNArgs(1),
		RunE: q.run,
	}
	q.add(command, "75% of the machine or container", "all cores")
	flags := command.Flags()
	flags.StringVarP(&q.file, "file", "f", "", "read the SQL from `FILE`")
	flags.StringArrayVarP(&q.params, "param", "p", nil, "`NAME=TEXT` for the parameter $NAME, or 1=TEXT for the first ?; repeatable")
	flags.StringVar(&q.format, "format", "", "`FORMAT` of results, one of: "+strings.Trim(fmt.Sprint(arrowio.OutputFormats), "[]")+" (default table on a terminal, else csv)")
	flags.StringVarP(&q.output, "output", "o", "", "write results to `PATH`, in the format of its extension")
	flags.StringVar(&q.profilePath, "profile", "", "write the last query's profile to `FILE` as JSON, even if it fails")
	return command
}

func (q *query) run(command *cobra.Command, args []string) (err error) {
	ctx, stdout := command.Context(), command.OutOrStdout()
	if q.output == "-" || q.output == "/dev/stdout" {
		q.output = ""
	}
	printer, err := newPrinter(q.format, q.output, arrowio.IsTerminal(stdout))
	if err != nil {
		return err
	}
	readsInput := func(table string) bool {
		return strings.HasSuffix(table, "=-") || strings.HasSuffix(table, "=/dev/stdin")
	}
	if len(args) == 0 && cmp.Or(q.file, "-") == "-" && slices.ContainsFunc(q.tables, readsInput) {
		return usagef("standard input cannot be both a table and the SQL; give the SQL as an argument or with --file")
	}
	engine, err := q.open(printer)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, engine.Close()) }()
	script, err := readScript(ctx, args, q.file, command.InOrStdin())
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return q.runScript(ctx, engine, script, printer, outputStream{ctx, w}) }
	if q.output == "" {
		err = write(arrowio.Harmless(stdout))
	} else {
		err = arrowio.WriteFile(q.output, write)
	}
	if profileErr := q.writeProfile(err); err == nil || errors.Is(err, errReaderLeft) {
		return profileErr
	}
	return err
}

// Under a tight limit the command, which owns its process, lets less garbage build up beside the engine's pool.
const tightMemoryBytes, tightGCPercent = 1 << 30, 50

func (q *query) open(p *printer) (*shufsql.Engine, error) {
	options, tables, err := q.parse()
	if err != nil {
		return nil, err
	}
	if options.MemoryLimit == 0 {
		options.MemoryLimit = shufsql.MachineMemory() / 4 * 3
	}
	options.MemoryLimit = p.reserve(options.MemoryLimit, options.Threads)
	if options.MemoryLimit < tightMemoryBytes {
		debug.SetGCPercent(tightGCPercent)
	}
	engine, err := shufsql.Open(options)
	if err != nil {
		return nil, blameSettings(err)
	}
	for _, dir := range q.dirs {
		err = cmp.Or(err, engine.RegisterDir(dir))
	}
	for name, paths := range tables {
		err = cmp.Or(err, engine.Register(name, paths...))
	}
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}

func (q *query) runScript(ctx context.Context, engine *shufsql.Engine, script string, p *printer, w io.Writer) error {
	var args []any
	for _, pair := range q.params {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return usagef("--param takes NAME=TEXT, not %q", pair)
		}
		args = append(args, shufsql.Named(name, text))
	}
	for result, err := range engine.Run(ctx, script, args...) {
		if err != nil {
			q.profile = nil
			return err
		}
		if result.IsQuery() {
			err = p.print(w, result)
		}
		err = cmp.Or(err, result.Close(), result.Err())
		if result.IsQuery() || len(result.Profile().Stages) > 0 {
			q.profile = result.Profile()
		}
		if err != nil {
			return err
		}
	}
	if q.output != "" && p.printed == 0 {
		return errors.New("the SQL has no query whose result could go to " + q.output)
	}
	return nil
}

func (q *query) writeProfile(failure error) error {
	if q.profilePath == "" {
		return nil
	}
	p := *cmp.Or(q.profile, &profile.Profile{Stages: []*profile.Stage{}})
	if failure != nil {
		p.Error = failure.Error()
	}
	return arrowio.WriteFile(q.profilePath, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", " ")
		return encoder.Encode(p)
	})
}
