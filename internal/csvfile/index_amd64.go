package csvfile

import "golang.org/x/sys/cpu"

//go:noescape
func indexChunks(text *byte, chunks int, delimiter, quote byte, base uint32, marks, lines *uint32) (markCount, lineCount int)

func index(text []byte, delimiter, quote byte, base uint32, marks, lines []uint32) (markCount, lineCount int) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasPCLMULQDQ || len(text) == 0 {
		return indexPortable(text, delimiter, quote, base, marks, lines)
	}
	room := len(text) + indexSlack
	return indexChunks(&text[0], len(text)/chunkBytes, delimiter, quote, base, &marks[:room][0], &lines[:room][0])
}
