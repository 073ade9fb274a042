package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/figure"
)

const progressDelay, progressInterval = 500 * time.Millisecond, 100 * time.Millisecond

// A progressBar follows long statements on one line of a terminal, and leaves no trace. On anything else it does nothing.
type progressBar struct {
	terminal io.Writer
	monitor  shufsql.Monitor

	mu         sync.Mutex
	start      time.Time // of the statement
	hidden     bool
	drawnWidth int
}

func newProgressBar(terminal io.Writer) *progressBar { return &progressBar{terminal: terminal} }

// watch follows the statements that run under the returned context, until stop is called.
func (b *progressBar) watch(ctx context.Context) (_ context.Context, stop func()) {
	if !arrowio.IsTerminal(b.terminal) {
		return ctx, func() {}
	}
	b.restart()
	ticker, stopped := time.NewTicker(progressInterval), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-ticker.C:
				b.draw()
			case <-stopped:
				return
			}
		}
	})
	return b.monitor.Watch(ctx), func() {
		ticker.Stop()
		close(stopped)
		drawing.Wait()
		b.hide()
	}
}

// restart begins the wait for another statement.
func (b *progressBar) restart() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.start, b.hidden = time.Now(), false
}

// hide erases the bar for the rest of the statement.
func (b *progressBar) hide() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hidden = true; b.drawnWidth > 0 {
		b.overwrite("")
	}
}

func (b *progressBar) draw() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if elapsed := time.Since(b.start); !b.hidden && elapsed >= progressDelay {
		width, _ := arrowio.TerminalSize(b.terminal)
		// Text in the last column makes some terminals start a new line.
		b.overwrite(runewidth.Truncate(progressLine(b.monitor.Progress(), elapsed), cmp.Or(width, 80)-1, ""))
	}
}

// overwrite needs no escape sequence, so it suits any terminal.
func (b *progressBar) overwrite(line string) {
	fmt.Fprint(b.terminal, "\r", runewidth.FillRight(line, b.drawnWidth), "\r")
	b.drawnWidth = runewidth.StringWidth(line)
}

func progressLine(p shufsql.Progress, elapsed time.Duration) string {
	const width = 20
	parts := []string{"opening files and planning", elapsed.Truncate(time.Second).String()}
	if p.Stage > 0 {
		done := width * p.TasksDone / max(p.Tasks, 1)
		parts[0] = fmt.Sprintf("stage %d %s%s %d/%d", p.Stage, strings.Repeat("█", done), strings.Repeat("░", max(width-done, 0)), p.TasksDone, p.Tasks)
	}
	if p.RowsRead > 0 {
		parts = append(parts, figure.Plural(p.RowsRead, "row")+" read")
	}
	if p.SpilledBytes > 0 {
		parts = append(parts, figure.Size(p.SpilledBytes)+" spilled")
	}
	return strings.Join(parts, " · ")
}

// yieldingTo returns a writer that hides the bar before it writes. Even what goes to a pipe may reach the same terminal.
func (b *progressBar) yieldingTo(w io.Writer) io.Writer {
	if isRegularFile(w) {
		return w
	}
	return yieldingWriter{b, w}
}

type yieldingWriter struct {
	bar *progressBar
	w   io.Writer
}

func (y yieldingWriter) Write(p []byte) (int, error) {
	y.bar.hide()
	return y.w.Write(p)
}
