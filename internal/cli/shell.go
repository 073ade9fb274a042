package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/peterh/liner"
	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/figure"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/internal/version"
	"github.com/shufsql/shufsql/sql"
)

func rootCommand(std Streams) *cobra.Command {
	q := query{std: std}
	command := &cobra.Command{
		Use:  "shufsql",
		Long: "Analytic SQL over Parquet, however skewed the keys.\n\nWith no command, it opens a shell, or runs the SQL that is piped to it.",
		Example: `  shufsql --dir data
  shufsql query "SELECT kind, count(*) FROM 'data/events.parquet' GROUP BY kind"
  shufsql query --dir data -f slow.sql --report slow.html
  shufsql skew data/events.parquet data/users.parquet --key user_id`,
		RunE: func(command *cobra.Command, _ []string) error {
			if !std.isInteractive() {
				return q.run(command.Context(), nil)
			}
			return runShell(command.Context(), std, &q.sessionFlags)
		},
	}
	q.add(command)
	q.addSQL(command)
	return command
}

// A shell reads statements from a terminal.
type shell struct {
	*session
	// catalog is the session, unless its dialect cannot list or describe tables.
	catalog *session
	std     Streams
	dialect sql.Dialect
	editor  *liner.State
	history *history
	names   *completer

	pending []string // the lines of an unfinished statement
	rows    int      // of a table; zero for a screenful
}

func runShell(ctx context.Context, std Streams, flags *sessionFlags) (err error) {
	if flags.hasTableOnInput() {
		return usagef("standard input cannot be a table in the shell")
	}
	session, err := flags.open(std, &printer{Format: arrowio.TableOutput})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, session.engine.Close()) }()
	s := &shell{session: session, catalog: session, std: std, dialect: flags.syntax()}
	if s.dialect == sql.MySQL {
		native := *flags
		native.dialect = string(sql.DuckDB)
		if s.catalog, err = native.open(std, session.printer); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, s.catalog.engine.Close()) }()
	}
	// While this listens, no number of interrupts ends the process, which would leave the terminal raw.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	s.editor, s.names, s.ended = liner.NewLiner(), &completer{engine: s.catalog.engine}, s.printTime
	defer func() { err = cmp.Or(err, s.editor.Close()) }()
	s.editor.SetCtrlCAborts(true)
	s.editor.SetMultiLineMode(true)
	s.editor.SetTabCompletionStyle(liner.TabPrints)
	s.editor.SetWordCompleter(func(line string, position int) (string, []string, string) {
		head, tail := string([]rune(line)[:position]), string([]rune(line)[position:])
		head, words := s.names.complete(ctx, head, strings.Join(s.pending, "\n")+"\n"+line)
		return head, words, tail
	})
	fmt.Fprintf(std.out, "shufsql %s. End a statement with a semicolon. Type .help for help.\n", version.String())
	s.history = openHistory(s.editor, std.err)
	if err := s.loop(ctx); !errors.Is(err, errQuit) {
		return err
	}
	return nil
}

var errQuit = errors.New("the user left the shell")

func (s *shell) loop(ctx context.Context) error {
	for {
		prompt := "shufsql> "
		if len(s.pending) > 0 {
			prompt = "     ... "
		}
		line, err := storage.UntilCancelled(ctx, func() (string, error) { return s.editor.Prompt(prompt) })
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			s.takePending()
		case errors.Is(err, io.EOF):
			if fmt.Fprintln(s.std.out); s.takePending() != "" {
				complain(s.std.err, "the last statement had no semicolon, and did not run")
			}
			return errQuit
		case err != nil:
			return err
		default:
			if err := s.accept(ctx, line); errors.Is(err, errQuit) {
				return err
			} else if err != nil {
				explain(s.std.err, err)
			}
		}
	}
}

// accept takes a line, and runs whatever it completes.
func (s *shell) accept(ctx context.Context, line string) error {
	if len(s.pending) == 0 {
		if text := strings.TrimSpace(line); text == "" || strings.HasPrefix(text, "--") {
			return nil
		}
		if command, argument, ok := splitDotCommand(line); ok {
			s.history.add(line)
			return s.runDotCommand(ctx, command, argument)
		}
	}
	if s.pending = append(s.pending, line); !s.dialect.IsComplete(strings.Join(s.pending, "\n")) {
		return nil
	}
	return s.execute(ctx, s.session, s.takePending())
}

// takePending returns the statement so far, and moves it to the history.
func (s *shell) takePending() string {
	lines := s.pending
	s.pending = nil
	s.history.add(historyEntries(lines, s.dialect)...)
	return strings.Join(lines, "\n")
}

func (s *shell) execute(ctx context.Context, on *session, script string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	defer s.names.forget()
	const otherLines = 9 // the statement, the table's frame and notes, and the next prompt
	width, height := arrowio.TerminalSize(s.std.out)
	s.printer.Table = arrowio.TableStyle{Width: width, Rows: cmp.Or(s.rows, max(height-otherLines, 10))}
	err := on.run(ctx, on.progress.yieldingTo(arrowio.Harmless(s.std.out)), script)
	if err != nil && ctx.Err() != nil {
		return errors.New("cancelled")
	}
	return err
}

func (s *shell) printTime(result *shufsql.Result, seconds float64) {
	note := "Took " + figure.Duration(seconds)
	if rows := result.RowsAffected(); rows > 0 {
		note += " to write " + figure.Plural(rows, "row")
	}
	if spilled := result.Profile().SpillBytes; spilled > 0 {
		note += ", and spilled " + figure.Size(spilled)
	}
	fmt.Fprintln(s.progress.yieldingTo(s.std.out), note)
}
