package function

// nestedFunctions are tried before all others, so an overload that shares a name must insist on a nested argument.
func nestedFunctions() []family { return nil }
