package shufsql

// SetFault lets a function fail any operation on the engine's spills and outputs. No statement may have run.
func (e *Engine) SetFault(fault func(op, path string) error) {
	e.fs, e.storage.Disk.Fault = fault, fault
}

// PoolBytes returns how much of the engine's pool is allocated.
func (e *Engine) PoolBytes() int64 { return e.pool.UsedBytes() }
