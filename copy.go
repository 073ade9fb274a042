package shufsql

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/folder"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/internal/vfs"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

// writersShare is the part of the pool that all COPY statements together may reserve: a quarter.
const writersShare = 4

// copyTo runs COPY ... TO.
func (x *execution) copyTo(command *sql.Copy) (err error) {
	fsys, err := x.engine.writableFor(command)
	if err != nil {
		return err
	}
	target, err := newCopyTarget(command, x.budget.Threads)
	if err == nil && target.appends {
		err = arrowio.RefuseLog(x.ctx, command.Path)
	}
	if err != nil {
		return err
	}
	release, err := x.reserveFor(&target.output)
	if err != nil {
		return err
	}
	defer release()
	var rows int64
	produce := func(yield sink) error {
		return x.query(command.Query, func(record arrow.RecordBatch) error {
			rows += record.NumRows()
			return yield(record)
		})
	}
	start := time.Now()
	if target.isFolder {
		err = x.writeFolder(fsys, command, target, produce)
	} else {
		err = arrowio.WriteFileIn(fsys, command.Path, func(w io.Writer) error {
			return target.output.Write(w, arrowio.Rows{Schema: exec.Schema(command.Query.Root.Columns()), Each: produce, Zone: x.settings.zone})
		})
	}
	if x.profile.Seconds = time.Since(start).Seconds(); err == nil {
		x.rowsAffected = rows
	}
	return err
}

// writableFor returns the file system through which a COPY may write, and expands its path.
func (e *Engine) writableFor(command *sql.Copy) (_ vfs.FS, err error) {
	switch o := e.options; {
	case !o.AllowWrites:
		return nil, fmt.Errorf("writing %q is %w: SQL may write files only with the option AllowWrites", command.Path, ErrNotAllowed)
	case len(o.AllowDirs) > 0 && !o.AllowAnyPath:
		return e.sandbox.Writable(command.Path)
	}
	command.Path, err = storage.WithHome(command.Path)
	return e.fs, err
}

// reserveFor takes an output's buffers out of the pool, and out of what the statement's query plans with.
// It waits while other copies hold all that they may, since a reservation cannot spill.
func (x *execution) reserveFor(output *arrowio.Output) (release func(), err error) {
	e := x.engine
	output.HeapBytes = min(output.MaxHeapBytes(), e.budget.PoolBytes/writersShare)
	if err := e.writers.Acquire(x.ctx, output.HeapBytes); err != nil {
		return nil, cmp.Or(context.Cause(x.ctx), err)
	}
	unreserve, err := e.pool.NewAccount().Reserve(output.HeapBytes)
	if err != nil {
		e.writers.Release(output.HeapBytes)
		return nil, err
	}
	x.budget = x.budget.WithPool(x.budget.PoolBytes - output.HeapBytes)
	return func() {
		unreserve()
		e.writers.Release(output.HeapBytes)
	}, nil
}

func (x *execution) writeFolder(fsys vfs.FS, command *sql.Copy, target *copyTarget, produce func(sink) error) error {
	disk := x.newDisk()
	w := &folder.Writer{
		FS: fsys, Layout: target.layout, Columns: command.Query.Root.Columns(), Output: target.output, Zone: x.settings.zone, Adaptive: x.adaptive(),
		Storage: temp.Storage{Pool: x.engine.pool, Disk: disk, BufferBytes: x.budget.BufferBytes},
		Stage:   profile.Stage{Operators: []string{"Write " + command.Path}, Tasks: []profile.Task{}, Decisions: []profile.Decision{}},
	}
	followFileHints(command.Query.Hints, w)
	err := cmp.Or(w.Write(x.ctx, command.Path, produce), disk.Close())
	for _, stage := range x.profile.Stages {
		w.Stage.ID, w.Stage.Inputs = max(w.Stage.ID, stage.ID+1), []profile.Input{{Stage: stage.ID, Role: profile.Streamed}}
	}
	w.Stage.SpillBytes = disk.WrittenBytes()
	x.profile.Stages, x.profile.SpillBytes = append(x.profile.Stages, &w.Stage), x.profile.SpillBytes+w.Stage.SpillBytes
	return err
}
