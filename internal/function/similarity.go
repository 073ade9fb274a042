package function

import (
	"bytes"
	"cmp"
	"errors"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// similarityFunctions compare code points, as DuckDB's do.
func similarityFunctions() []definition {
	text := types.Varchar
	jaro := func(prefixWeight float64) []overload {
		return optional(func(_ *plan.Expr, mem memory.Allocator) Kernel { return cutOff(jaroKernel(mem, prefixWeight)) }, 2, types.Double, text, text, types.Double)
	}
	return []definition{
		{names: "levenshtein editdist3", usage: "a, b", about: "The fewest characters to insert, delete or replace to turn one into the other.", example: "levenshtein('kitten', 'sitting')",
			overloads: []overload{{takes(types.BigInt, text, text), levenshteinKernel}}},
		{names: "damerau_levenshtein", usage: "a, b", about: "The same, where two neighbours may also be swapped.", example: "damerau_levenshtein('duck', 'udck')",
			overloads: []overload{{takes(types.BigInt, text, text), damerauKernel}}},
		{names: "hamming mismatches", usage: "a, b", about: "The number of places at which texts of one length differ.", example: "hamming('duck', 'luck')", overloads: []overload{{takes(types.BigInt, text, text), hammingKernel}}},
		{names: "jaccard", usage: "a, b", about: "The share of their distinct characters that both have.", example: "jaccard('duck', 'luck')", overloads: []overload{{takes(types.Double, text, text), jaccardKernel}}},
		{names: "jaro_similarity", usage: "a, b[, cutoff]", about: "Jaro's similarity, from 0 to 1, or 0 if it is below the cutoff.", example: "round(jaro_similarity('duck', 'ducks'), 3)", overloads: jaro(0)},
		{names: "jaro_winkler_similarity", usage: "a, b[, cutoff]", about: "The same, with a bonus for a common start.", example: "round(jaro_winkler_similarity('duck', 'ducks'), 3)", overloads: jaro(0.1)},
	}
}

// A symbol stands for a character of two texts. It is small, so that it can index a table.
type symbol = int32

// onSymbols is the kernel of a function of two texts, whose symbols are all below alphabet.
func onSymbols[R stored](mem memory.Allocator, f func(a, b []symbol, alphabet int) (R, error)) Kernel {
	var scratch memory.Array[symbol]
	others := map[rune]symbol{} // ASCII stands for itself
	spell := func(dst []symbol, text string) []symbol {
		for _, r := range text {
			if r >= utf8.RuneSelf {
				if others[r] == 0 {
					others[r] = symbol(utf8.RuneSelf + len(others))
				}
				r = others[r]
			}
			dst = append(dst, r)
		}
		return dst
	}
	return try2(func(a, b string) (none R, _ error) {
		room, err := scratch.Scratch(mem, len(a)+len(b))
		if err != nil {
			return none, err
		}
		clear(others)
		first := spell(room[:0], a)
		second := spell(room[len(first):][:0], b)
		return f(first, second, utf8.RuneSelf+len(others))
	})
}

func levenshteinKernel(_ *plan.Expr, mem memory.Allocator) Kernel {
	var places memory.Array[uint64]
	var scratch memory.Array[int8]
	return onSymbols(mem, func(a, b []symbol, alphabet int) (int64, error) {
		if len(a) > len(b) {
			a, b = b, a
		}
		steps, err := scratch.Scratch(mem, len(b))
		if err = cmp.Or(err, places.Extend(mem, alphabet)); err != nil {
			return 0, err
		}
		// steps holds the differences along one row of the table of distances, which moves down 64 rows at a time.
		vector.Fill(steps, 1)
		distance := int64(len(a))
		for ; len(a) > 0; a = a[min(len(a), 64):] {
			advanceBand(places.Items, steps, a[:min(len(a), 64)], b)
		}
		for _, step := range steps {
			distance += int64(step)
		}
		return distance, nil
	})
}

// advanceBand is Myers' bit-parallel algorithm, for a band of up to 64 rows. It leaves places zero.
func advanceBand(places []uint64, steps []int8, band, b []symbol) {
	for i := range len(band) {
		places[band[i]] |= 1 << i
	}
	last := uint(len(band)-1) & 63
	rises, falls := ^uint64(0), uint64(0)
	for j, step := range steps {
		risesIn, fallsIn := uint64(vector.Bit(step > 0)), uint64(vector.Bit(step < 0))
		equal := places[b[j]]
		vertical := equal | falls
		equal |= fallsIn
		horizontal := (equal&rises + rises) ^ rises | equal
		rightRises, rightFalls := falls|^(horizontal|rises), rises&horizontal
		steps[j] = int8(rightRises>>last&1) - int8(rightFalls>>last&1)
		rightRises, rightFalls = rightRises<<1|risesIn, rightFalls<<1|fallsIn
		rises, falls = rightFalls|^(vertical|rightRises), rightRises&vertical
	}
	for i := range len(band) {
		places[band[i]] = 0
	}
}

// damerauKernel is Lowrance and Wagner's algorithm, which needs the whole table of distances between prefixes.
func damerauKernel(_ *plan.Expr, mem memory.Allocator) Kernel {
	var scratch memory.Array[int32]
	return onSymbols(mem, func(a, b []symbol, alphabet int) (int64, error) {
		width := len(b) + 1
		room, err := scratch.Scratch(mem, alphabet+(len(a)+1)*width)
		if err != nil {
			return 0, err
		}
		lastRow, table := room[:alphabet], room[alphabet:] // the last row that had each symbol
		clear(lastRow)
		for j := range width {
			table[j] = int32(j)
		}
		for i := 1; i <= len(a); i++ {
			above, row, lastMatch := table[(i-1)*width:], table[i*width:], 0
			row[0] = int32(i)
			for j := 1; j < width; j++ {
				row[j] = min(above[j]+1, row[j-1]+1, above[j-1]+int32(truth(a[i-1] != b[j-1])))
				if k := int(lastRow[b[j-1]]); k > 0 && lastMatch > 0 {
					row[j] = min(row[j], table[(k-1)*width+lastMatch-1]+int32(i-k+j-lastMatch-1))
				}
				if a[i-1] == b[j-1] {
					lastMatch = j
				}
			}
			lastRow[a[i-1]] = int32(i)
		}
		return int64(table[len(table)-1]), nil
	})
}

func hammingKernel(_ *plan.Expr, mem memory.Allocator) Kernel {
	return onSymbols(mem, func(a, b []symbol, _ int) (count int64, _ error) {
		if len(a) != len(b) || len(a) == 0 {
			return 0, errors.New("hamming needs texts of the same length, which are not empty")
		}
		for i := range a {
			count += truth(a[i] != b[i])
		}
		return count, nil
	})
}

func jaccardKernel(_ *plan.Expr, mem memory.Allocator) Kernel {
	var scratch memory.Array[uint8]
	return onSymbols(mem, func(a, b []symbol, alphabet int) (float64, error) {
		if len(a) == 0 || len(b) == 0 {
			return 0, errors.New("jaccard needs texts that are not empty")
		}
		sides, err := scratch.Scratch(mem, alphabet) // a bit for each text that has the symbol
		if err != nil {
			return 0, err
		}
		clear(sides)
		for side, text := range [2][]symbol{a, b} {
			for _, s := range text {
				sides[s] |= 1 << side
			}
		}
		return float64(bytes.Count(sides, []byte{0b11})) / float64(alphabet-bytes.Count(sides, []byte{0})), nil
	})
}

// cutOff zeroes the similarities that are below the third argument, if there is one.
func cutOff(similarity Kernel) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		if err := similarity(out, args); err != nil || len(args) < 3 {
			return err
		}
		for i, least := range args[2].Floats() {
			if out.Floats()[i] < least {
				out.Floats()[i] = 0
			}
		}
		return nil
	}
}

func jaroKernel(mem memory.Allocator, prefixWeight float64) Kernel {
	var scratch memory.Array[symbol]
	return onSymbols(mem, func(a, b []symbol, _ int) (float64, error) {
		buf, err := scratch.Scratch(mem, len(a)+len(b))
		if err != nil {
			return 0, err
		}
		clear(buf)
		taken, matched := buf[:len(a)], buf[len(a):len(a)]
		reach := max(max(len(a), len(b))/2-1, 0)
		for j, c := range b {
			for i := max(j-reach, 0); i < min(j+reach+1, len(a)); i++ {
				if a[i] == c && taken[i] == 0 {
					taken[i], matched = 1, append(matched, c)
					break
				}
			}
		}
		matches, misplaced, prefix := float64(len(matched)), 0, 0
		if matches == 0 {
			return 0, nil
		}
		for i, flag := range taken {
			if flag != 0 {
				misplaced, matched = misplaced+vector.Bit(a[i] != matched[0]), matched[1:]
			}
		}
		similarity := (matches/float64(len(a)) + matches/float64(len(b)) + (matches-float64(misplaced/2))/matches) / 3
		for similarity > 0.7 && prefix < min(4, len(a), len(b)) && a[prefix] == b[prefix] {
			prefix++
		}
		return similarity + float64(prefix)*prefixWeight*(1-similarity), nil
	})
}
