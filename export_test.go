package shufsql

// PoolBytes returns how much of the engine's pool is allocated.
func (e *Engine) PoolBytes() int64 { return e.pool.UsedBytes() }
