package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/report"
)

// A query is one run of the query command.
type query struct {
	sessionFlags
	std                     Streams
	file, format, output    string
	profilePath, reportPath string
	redact                  bool
	params                  []string
	attaches                bool // to the query whose id is the argument
}

func queryCommand(std Streams) *cobra.Command {
	return (&query{std: std}).command()
}

func (q *query) command() *cobra.Command {
	command := &cobra.Command{
		Use:   `query [flags] ["SQL"]`,
		Short: "Run SQL from the argument, a file or standard input",
		Example: `  shufsql query "SELECT count(*) FROM 'events/*.parquet'"
  cat events.csv | shufsql query -t events=- -p kind=click 'FROM events WHERE kind = $kind'
  shufsql query --dir data --memory-limit 256MiB -f daily.sql -o daily.parquet
  shufsql query --dir data -f slow.sql --report slow.html`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, args []string) error { return q.run(command.Context(), args) },
	}
	q.add(command)
	q.addSQL(command)
	flags := command.Flags()
	flags.StringVarP(&q.file, "file", "f", "", "read the SQL from `FILE`")
	flags.StringArrayVarP(&q.params, "param", "p", nil, "`NAME=TEXT` for the parameter $NAME, or 1=TEXT for the first ?; repeatable")
	q.addOutput(command)
	return command
}

func (q *query) addOutput(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&q.format, "format", "", "`FORMAT` of results, one of: "+strings.Trim(fmt.Sprint(arrowio.OutputFormats), "[]")+" (default table on a terminal, else csv)")
	flags.StringVarP(&q.output, "output", "o", "", "write results to `PATH`, in the format of its extension")
	flags.StringVar(&q.profilePath, "profile", "", "write the last query's profile to `FILE` as JSON, even if it fails")
	flags.StringVar(&q.reportPath, "report", "", "draw where the last query's time went in `FILE`, as one HTML page")
	flags.BoolVar(&q.redact, "redact", false, "leave the SQL and all values out of the report and the profile, for sharing")
	completeWith(command, "format", arrowio.OutputFormats...)
}

func (q *query) run(ctx context.Context, args []string) (err error) {
	if q.output == "-" || q.output == "/dev/stdout" {
		q.output = ""
	}
	printer, err := newPrinter(q.format, q.output, q.std.out)
	if err != nil {
		return err
	}
	if len(args) == 0 && cmp.Or(q.file, "-") == "-" && q.hasTableOnInput() {
		return usagef("standard input cannot be both a table and the SQL; give the SQL as an argument or with --file")
	}
	params, err := q.parameters()
	if err = cmp.Or(err, q.checkAccounts()); err != nil {
		return err
	}
	s, err := q.open(q.std, printer)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.engine.Close()) }()
	script, err := readScript(ctx, args, q.file, q.std.in)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		w = outputStream{ctx, s.progress.yieldingTo(w)}
		if q.attaches {
			return s.attach(ctx, w, script)
		}
		err := s.run(ctx, w, script, params...)
		if err == nil && q.output != "" && printer.printed == 0 {
			return errors.New("the SQL has no query whose result could go to " + q.output)
		}
		return err
	}
	if q.output == "" {
		err = write(arrowio.Harmless(q.std.out))
	} else {
		err = arrowio.WriteFile(q.output, write)
	}
	if accountErr := q.writeAccounts(s.latest, err); err == nil || errors.Is(err, errReaderLeft) {
		return accountErr
	}
	return err
}

func (q *query) parameters() (args []any, _ error) {
	for _, pair := range q.params {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, usagef("--param takes NAME=TEXT, not %q", pair)
		}
		args = append(args, shufsql.Named(name, text))
	}
	return args, nil
}

// checkAccounts finds what is wrong with the paths of the profile and the report before a long query runs.
func (q *query) checkAccounts() error {
	if q.redact && q.profilePath == "" && q.reportPath == "" {
		return usagef("--redact applies to --report and --profile, and not to results")
	}
	taken := []string{filepath.Clean(q.file), filepath.Clean(q.output)}
	for _, table := range q.tables {
		_, path, _ := strings.Cut(table, "=")
		taken = append(taken, filepath.Clean(path))
	}
	for _, path := range []string{q.profilePath, q.reportPath} {
		if path == "" {
			continue
		}
		if slices.Contains(taken, filepath.Clean(path)) {
			return usagef("%s is named by two flags, and one would overwrite the other's", path)
		}
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		taken = append(taken, filepath.Clean(path))
	}
	return cmp.Or(profileAccount.check(q.profilePath), reportAccount.check(q.reportPath))
}

// writeAccounts writes the profile and the report, if they were asked for.
func (q *query) writeAccounts(latest report.Query, failure error) (err error) {
	if failure != nil {
		latest.Profile.Error = failure.Error()
	}
	if q.redact {
		latest = latest.Redacted()
	}
	if q.profilePath != "" {
		err = profileAccount.write(q.profilePath, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", " ")
			return encoder.Encode(latest.Profile)
		})
	}
	if q.reportPath != "" {
		err = errors.Join(err, reportAccount.write(q.reportPath, latest.Write))
	}
	return err
}
