package csvfile

// chunkBytes is how much text the index takes at a time.
const chunkBytes = 64

// indexSlack is how many more items than it returns the index may write.
const indexSlack = 16

// indexPortable finds the delimiters and line ends that are outside quotes, in whole chunks of text that starts a row.
// For each it appends base plus the position after it to marks, and for a line end also the count of marks so far to lines.
// It stops before a chunk in which a quote is not at the edge of a cell or doubled, and returns the two counts.
func indexPortable(text []byte, delimiter, quote byte, base uint32, marks, lines []uint32) (markCount, lineCount int) {
	inQuotes, mayOpen, justClosed := false, true, false
	for chunk := 0; chunk < len(text); chunk += chunkBytes {
		m, l := markCount, lineCount
		for i, c := range text[chunk : chunk+chunkBytes] {
			switch {
			case c == quote:
				if !inQuotes && !mayOpen {
					return markCount, lineCount
				}
				inQuotes, mayOpen, justClosed = !inQuotes, inQuotes, inQuotes
			case inQuotes:
			case c == delimiter || c == '\n' || c == '\r':
				marks[m], mayOpen, justClosed = base+uint32(chunk+i+1), true, false
				if m++; c != delimiter {
					lines[l] = uint32(m)
					l++
				}
			case justClosed:
				return markCount, lineCount
			default:
				mayOpen = false
			}
		}
		markCount, lineCount = m, l
	}
	return markCount, lineCount
}
