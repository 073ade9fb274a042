// Package cli is the shufsql command, and what shufsql-cluster shares with it.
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
	"github.com/shufsql/shufsql/internal/version"
	_ "github.com/shufsql/shufsql/sql/preload" // nearly every command parses SQL
)

// Exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// A Program returns a root command. Its ctx ends when the process is told to end, but not on an interrupt.
type Program func(ctx context.Context, std Streams) *cobra.Command

func shufsqlProgram(_ context.Context, std Streams) *cobra.Command {
	root := rootCommand(std)
	root.AddCommand(queryCommand(std), skewCommand(std), genCommand(), testCommand())
	return root
}

// Main is that of the shufsql command.
func Main() int { return Program(shufsqlProgram).Main() }

// Main runs the program with the process's arguments, streams and signals, and returns its exit status.
func (p Program) Main() int {
	ctx, stop := untilSignal(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must be an error from Write, so that spill files are still removed.
	signal.Ignore(syscall.SIGPIPE)
	return p.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// untilSignal returns a context that the first of some signals cancels. A second ends the process at once.
func untilSignal(ctx context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// Run runs the program and returns its exit status. Cancelling ctx interrupts it.
func (p Program) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	std := Streams{stdin, stdout, stderr}
	root := p(ctx, std)
	root.SilenceErrors, root.SilenceUsage, root.Version = true, true, version.String()
	root.AddCommand(versionCommand())
	// Whatever cobra refuses before a command starts is wrong usage.
	started, stop := false, func() {}
	defer func() { stop() }()
	root.PersistentPreRun = func(command *cobra.Command, _ []string) {
		// In the shell, an interrupt is for the statement alone.
		if started = true; command != root || !std.isInteractive() {
			ctx, stop = untilSignal(ctx, os.Interrupt)
			command.SetContext(ctx)
		}
	}
	root.SetArgs(shieldComments(args))
	root.SetOut(outputStream{ctx, stdout})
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
	explain(stderr, err)
	return exitFailed
}

// explain prints an error, and where in the SQL it is.
func explain(stderr io.Writer, err error) {
	complain(stderr, inOneLine(err))
	if located, ok := errors.AsType[*shufsql.SQLError](err); ok {
		fmt.Fprintln(stderr, located.Excerpt())
	}
}

// inOneLine puts semicolons where errors.Join puts line breaks, which would be escaped like those in a value.
func inOneLine(err error) string {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return err.Error()
	}
	var messages []string
	for _, part := range joined.Unwrap() {
		messages = append(messages, inOneLine(part))
	}
	return strings.Join(messages, "; ")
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
