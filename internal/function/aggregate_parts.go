package function

// aggregateParts are the functions that finish aggregates. Their names are in capitals, so SQL cannot call them.
func aggregateParts() []definition { return nil }
