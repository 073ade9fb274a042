package function

import (
	"errors"
	"math/bits"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// similarityFunctions compare bytes, not characters, as DuckDB's do.
func similarityFunctions() []definition {
	text := types.Varchar
	jaro := func(prefixWeight float64) []overload {
		return optional(func(_ *plan.Expr, mem memory.Allocator) Kernel { return cutOff(jaroKernel(mem, prefixWeight)) }, 2, types.Double, text, text, types.Double)
	}
	return []definition{
		{names: "levenshtein editdist3", usage: "a, b", about: "The fewest bytes to insert, delete or replace to turn one into the other.", example: "levenshtein('kitten', 'sitting')",
			overloads: []overload{{takes(types.BigInt, text, text), levenshteinKernel}}},
		{names: "damerau_levenshtein", usage: "a, b", about: "The same, where two neighbours may also be swapped.", example: "damerau_levenshtein('duck', 'udck')",
			overloads: []overload{{takes(types.BigInt, text, text), damerauKernel}}},
		{names: "hamming mismatches", usage: "a, b", about: "The number of places at which texts of one length differ.", example: "hamming('duck', 'luck')", overloads: only(try2(hamming), types.BigInt, text, text)},
		{names: "jaccard", usage: "a, b", about: "The share of their distinct bytes that both have.", example: "jaccard('duck', 'luck')", overloads: only(try2(jaccard), types.Double, text, text)},
		{names: "jaro_similarity", usage: "a, b[, cutoff]", about: "Jaro's similarity, from 0 to 1, or 0 if it is below the cutoff.", example: "round(jaro_similarity('duck', 'ducks'), 3)", overloads: jaro(0)},
		{names: "jaro_winkler_similarity", usage: "a, b[, cutoff]", about: "The same, with a bonus for a common start.", example: "round(jaro_winkler_similarity('duck', 'ducks'), 3)", overloads: jaro(0.1)},
	}
}

func levenshteinKernel(_ *plan.Expr, mem memory.Allocator) Kernel {
	var places [256]uint64
	var scratch memory.Array[int8]
	return try2(func(a, b string) (int64, error) {
		if len(a) > len(b) {
			a, b = b, a
		}
		steps, err := scratch.Scratch(mem, len(b))
		if err != nil {
			return 0, err
		}
		// steps holds the differences along one row of the table of distances, which moves down 64 rows at a time.
		vector.Fill(steps, 1)
		distance := int64(len(a))
		for ; a != ""; a = a[min(len(a), 64):] {
			advanceBand(&places, steps, a[:min(len(a), 64)], b)
		}
		for _, step := range steps {
			distance += int64(step)
		}
		return distance, nil
	})
}

// advanceBand is Myers' bit-parallel algorithm, for a band of up to 64 rows. It leaves places zero.
func advanceBand(places *[256]uint64, steps []int8, band, b string) {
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
	return try2(func(a, b string) (int64, error) {
		width := len(b) + 1
		table, err := scratch.Scratch(mem, (len(a)+1)*width)
		if err != nil {
			return 0, err
		}
		for j := range width {
			table[j] = int32(j)
		}
		var lastRow [256]int // that had each byte
		for i := 1; i <= len(a); i++ {
			above, row, lastMatch := table[(i-1)*width:], table[i*width:], 0
			row[0] = int32(i)
			for j := 1; j < width; j++ {
				row[j] = min(above[j]+1, row[j-1]+1, above[j-1]+int32(truth(a[i-1] != b[j-1])))
				if k := lastRow[b[j-1]]; k > 0 && lastMatch > 0 {
					row[j] = min(row[j], table[(k-1)*width+lastMatch-1]+int32(i-k+j-lastMatch-1))
				}
				if a[i-1] == b[j-1] {
					lastMatch = j
				}
			}
			lastRow[a[i-1]] = i
		}
		return int64(table[len(table)-1]), nil
	})
}

func hamming(a, b string) (count int64, _ error) {
	if len(a) != len(b) || a == "" {
		return 0, errors.New("hamming needs texts of the same length, which are not empty")
	}
	for i := range len(a) {
		count += truth(a[i] != b[i])
	}
	return count, nil
}

func jaccard(a, b string) (float64, error) {
	if a == "" || b == "" {
		return 0, errors.New("jaccard needs texts that are not empty")
	}
	var sets [2][4]uint64
	for i, s := range [2]string{a, b} {
		for _, c := range bytesOf(s) {
			sets[i][c/64] |= 1 << (c % 64)
		}
	}
	both, either := 0, 0
	for i := range sets[0] {
		both += bits.OnesCount64(sets[0][i] & sets[1][i])
		either += bits.OnesCount64(sets[0][i] | sets[1][i])
	}
	return float64(both) / float64(either), nil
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
	var scratch memory.Array[byte]
	return try2(func(a, b string) (float64, error) {
		buf, err := scratch.Scratch(mem, len(a)+len(b))
		if err != nil {
			return 0, err
		}
		clear(buf)
		taken, matched := buf[:len(a)], buf[len(a):len(a)]
		reach := max(max(len(a), len(b))/2-1, 0)
		for j, c := range bytesOf(b) {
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
