package cli

import (
	"cmp"
	"context"
	"io"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/collector"
	"github.com/shufsql/shufsql/internal/report"
	"github.com/shufsql/shufsql/profile"
)

// sessionFlags are the flags of a command that has one engine, and its process to itself.
type sessionFlags struct {
	engineFlags
	noProgress bool
	cluster    shufsql.Cluster // nil to run queries in this process
}

func (f *sessionFlags) add(command *cobra.Command) {
	f.addProcessLimits(command)
	command.Flags().BoolVar(&f.noProgress, "no-progress", false, "draw no progress bar on a terminal")
}

// A session runs scripts on one engine, and prints their results.
type session struct {
	engine   *shufsql.Engine
	printer  *printer
	progress *progressBar
	// ended, if it is set, hears of each statement that succeeds.
	ended func(result *shufsql.Result, seconds float64)

	latest report.Query // the latest that had rows to read or write
}

func limitOrDefault(limitBytes int64) int64 {
	if limitBytes == 0 {
		return shufsql.MachineMemory() / 4 * 3
	}
	return limitBytes
}

func (f *sessionFlags) open(std Streams, p *printer) (*session, error) {
	options, err := f.parse()
	if err != nil {
		return nil, err
	}
	options.MemoryLimit, options.Cluster = p.reserve(limitOrDefault(options.MemoryLimit), options.Threads), f.cluster
	collector.Tune(options.MemoryLimit)
	engine, err := shufsql.Open(options)
	if err != nil {
		return nil, blameSettings(err)
	}
	if f.noProgress {
		std.err = io.Discard
	}
	return &session{engine: engine, printer: p, progress: newProgressBar(std.err), latest: withoutStages("")}, nil
}

func withoutStages(script string) report.Query {
	return report.Query{SQL: script, Profile: &profile.Profile{Stages: []*profile.Stage{}}}
}

// run runs a script until a statement fails.
func (s *session) run(ctx context.Context, w io.Writer, script string, args ...any) error {
	return s.print(ctx, w, script, func(ctx context.Context) results { return s.engine.Run(ctx, script, args...) })
}

type results = iter.Seq2[*shufsql.Result, error]

// print prints and accounts for the results of a script, which begin starts under the context that it is given.
func (s *session) print(ctx context.Context, w io.Writer, script string, begin func(context.Context) results) (err error) {
	ctx, stop := s.progress.watch(ctx)
	defer stop()
	start := time.Now()
	defer func() {
		if err != nil {
			s.latest.Seconds, s.latest.Profile.Error = time.Since(start).Seconds(), err.Error()
		}
	}()
	for result, err := range begin(ctx) {
		if err != nil {
			s.latest = withoutStages(script)
			return err
		}
		if result.IsQuery() {
			err = s.printer.print(w, result)
		}
		err = cmp.Or(err, result.Close(), result.Err())
		seconds := time.Since(start).Seconds()
		if result.IsQuery() || len(result.Profile().Stages) > 0 || err != nil {
			s.latest = report.Query{SQL: script, Seconds: seconds, Profile: result.Profile()}
		}
		if err != nil {
			return err
		}
		if s.ended != nil {
			s.ended(result, seconds)
		}
		start = time.Now()
		s.progress.restart()
	}
	return nil
}
