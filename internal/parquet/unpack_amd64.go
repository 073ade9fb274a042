package parquet

import "golang.org/x/sys/cpu"

// maxVectorWidth is the widest value that, at any bit offset, lies within four bytes.
const maxVectorWidth = 25

// A groupLayout says where each of eight values lies. The first four are taken from the 16 bytes
// at the start of the group, and the others from those at upperByte.
type groupLayout struct {
	shuffle   [32]byte
	shifts    [8]uint32
	mask      uint32
	upperByte uint32
}

var groupLayouts = func() (layouts [maxVectorWidth + 1]groupLayout) {
	for width := range layouts {
		l := &layouts[width]
		l.mask, l.upperByte = 1<<width-1, uint32(width/2)
		for i := range l.shifts {
			bit := i*width - i/4*8*int(l.upperByte)
			l.shifts[i] = uint32(bit % 8)
			for b := range 4 {
				l.shuffle[4*i+b] = byte(bit/8 + b)
			}
		}
	}
	return layouts
}()

// unpackGroups unpacks groups of eight values, and returns the greatest. It reads up to 32 bytes from the start of each.
//
//go:noescape
func unpackGroups(dst *int32, packed *byte, groups, width int, layout *groupLayout) uint32

func unpack(dst []int32, packed []byte, first, width int) uint32 {
	head := -first & 7
	if !cpu.X86.HasAVX2 || width == 0 || width > maxVectorWidth || len(dst) < head+8 {
		return unpackPortable(dst, packed, first, width)
	}
	start := (first + head) / 8 * width
	groups := min((len(dst)-head)/8, (len(packed)-start-32)/width)
	if groups <= 0 {
		return unpackPortable(dst, packed, first, width)
	}
	done := head + 8*groups
	return max(
		unpackPortable(dst[:head], packed, first, width),
		unpackGroups(&dst[head], &packed[start], groups, width, &groupLayouts[width]),
		unpackPortable(dst[done:], packed, first+done, width))
}

// spreadGroups spreads groups of eight rows, and returns how many values they took. It reads eight values for each.
//
//go:noescape
func spreadGroups(dst, values *int32, present *byte, groups int, fill int32, table *[256]uint64) int

// spread is spreadPortable, for values that have as much capacity as dst has rows.
func spread(dst, values []int32, present []byte, fill int32) {
	if groups := len(dst) / 8; cpu.X86.HasAVX2 && groups > 0 {
		taken := spreadGroups(&dst[0], &values[:len(dst)][0], &present[:groups][0], groups, fill, &spreads)
		dst, values, present = dst[8*groups:], values[taken:], present[groups:]
	}
	spreadPortable(dst, values, present, fill)
}
