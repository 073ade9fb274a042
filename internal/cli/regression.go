package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/sqltest"
)

// A regression is one run of the test command.
type regression struct {
	engineFlags
	update bool
}

func testCommand() *cobra.Command {
	var r regression
	command := &cobra.Command{
		Use:     "test [flags] FILE.slt...",
		Short:   "Run sqllogictest files under several configurations of the engine",
		Example: "  shufsql test --dir data tests/*.slt",
		Args:    cobra.MinimumNArgs(1),
		RunE:    r.run,
	}
	r.addLimits(command, "256MiB", "1 in the default configuration, and 2 in the others")
	r.addSQL(command)
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"slt", "test"}, cobra.ShellCompDirectiveFilterFileExt)
	command.Flags().BoolVar(&r.update, "update", false, "replace wrong expected rows with the default configuration's")
	return command
}

func (r *regression) run(command *cobra.Command, paths []string) error {
	engine, err := r.parse()
	if err != nil {
		return err
	}
	options := sqltest.Options{Engine: engine, Update: r.update}
	out, failed := command.OutOrStdout(), 0
	for _, path := range paths {
		report, err := sqltest.RunFile(command.Context(), path, options)
		if err != nil {
			return blameSettings(err)
		}
		verdict := "ok  "
		for _, failure := range report.Failures {
			fmt.Fprintf(out, "%s\n\n", failure)
		}
		if len(report.Failures) > 0 {
			verdict = "FAIL"
			failed++
		}
		fmt.Fprintf(out, "%s %s: %s\n", verdict, arrowio.Printable(path), report)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files failed", failed, len(paths))
	}
	return nil
}
