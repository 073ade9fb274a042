package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/arrowio"
)

const shellHelp = `A statement may take several lines, and ends with a semicolon.

  Tab            complete a table, column, function, keyword or path
  Up, Ctrl-R     recall or search earlier statements
  Ctrl-C         cancel the statement that is running or being typed
  Ctrl-D         leave

  .tables        list the tables; DESCRIBE lists a table's columns
  .format NAME   print as table, csv, tsv, json, jsonl or markdown
  .rows N        show up to N rows in a table; 0 for a screenful
  .report FILE   draw where the last query's time went, as an HTML page
  .quit          leave
`

const dotCommands = ".format .help .quit .report .rows .tables"

// splitDotCommand also knows what people type out of habit to get help or to leave.
func splitDotCommand(line string) (command, argument string, ok bool) {
	line = strings.TrimSuffix(strings.TrimSpace(line), ";")
	switch strings.ToLower(line) {
	case "exit", "quit", ".exit", `\q`:
		line = ".quit"
	case "help", `\?`:
		line = ".help"
	}
	command, argument, _ = strings.Cut(line, " ")
	return command, strings.TrimSpace(argument), strings.HasPrefix(command, ".")
}

func (s *shell) runDotCommand(ctx context.Context, command, argument string) error {
	switch command {
	case ".quit":
		return errQuit
	case ".help":
		_, err := fmt.Fprint(s.std.out, shellHelp)
		return err
	case ".tables":
		return s.execute(ctx, s.catalog, "SHOW TABLES")
	case ".format":
		return s.setFormat(argument)
	case ".rows":
		const most = 100_000 // a table is held in memory until it is drawn
		rows, err := strconv.Atoi(argument)
		if err != nil || rows < 0 || rows > most {
			return fmt.Errorf(".rows takes a number up to %d; .format csv prints any number", most)
		}
		s.rows = rows
		return nil
	case ".report":
		return s.writeReport(strings.Trim(argument, `'"`))
	}
	return fmt.Errorf("there is no command %s; there are %s", command, dotCommands)
}

func (s *shell) setFormat(name string) error {
	format, err := arrowio.ParseOutputFormat(cmp.Or(name, string(arrowio.TableOutput)))
	switch {
	case err != nil:
		return err
	case !format.IsText():
		return fmt.Errorf("a terminal cannot show the %s format; COPY writes it to a file", format)
	}
	s.printer.Format, s.printer.asked = format, format != arrowio.TableOutput
	return nil
}

func (s *shell) writeReport(path string) error {
	switch {
	case path == "":
		return errors.New(".report takes the path of an HTML file")
	case s.latest.SQL == "":
		return errors.New("no query has run yet")
	}
	return reportAccount.write(path, s.latest.Write)
}
