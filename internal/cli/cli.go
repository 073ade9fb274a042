// Package cli is the shufsql command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/pprof"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
)

// Exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// Main runs the command with the process's arguments, streams and signals, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	// A closed pipe must be an error from Write, so that spill files are still removed.
	signal.Ignore(syscall.SIGPIPE)
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs the command and returns its exit status. Cancelling ctx interrupts it.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "shufsql",
		Short:         "Analytic SQL over Parquet, however skewed the keys",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(queryCommand(), genCommand(), testCommand())
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(shieldComments(args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command := root
	err := withCPUProfile(os.Getenv("SHUFSQL_CPU_PROFILE"), func() (err error) {
		command, err = root.ExecuteContextC(ctx)
		if err != nil && !started {
			return usageError{err}
		}
		return err
	})
	switch _, usage := errors.AsType[usageError](err); {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		complain(stderr, "interrupted")
		return exitInterrupted
	case errors.Is(err, errReaderLeft):
		return exitOK
	case usage:
		complain(stderr, fmt.Sprintf("%s (see %s --help)", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath()))
		return exitUsage
	}
	complain(stderr, err.Error())
	if located, ok := errors.AsType[*shufsql.SQLError](err); ok {
		fmt.Fprintln(stderr, located.Excerpt())
	}
	return exitFailed
}

// shieldComments keeps SQL that starts with a comment from being taken for a flag.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		if shielded[i] = arg; strings.HasPrefix(arg, "-- ") {
			shielded[i] = " " + arg
		}
	}
	return shielded
}

// complain prints one line. A message may quote SQL, a path or a file's contents.
func complain(stderr io.Writer, message string) {
	fmt.Fprintln(stderr, "shufsql:", arrowio.Printable(message))
}

// A usageError is a fault in the command line rather than in a query or its data.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// blameSettings makes the error for a wrong --set a usage error.
func blameSettings(err error) error {
	if errors.Is(err, shufsql.ErrSetting) {
		return usageError{err}
	}
	return err
}

func withCPUProfile(path string, run func() error) error {
	if path == "" {
		return run()
	}
	var runErr error
	err := arrowio.WriteFile(path, func(w io.Writer) error {
		if err := pprof.StartCPUProfile(w); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		runErr = run()
		return nil
	})
	return errors.Join(runErr, err)
}
