package exec

import (
	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A prober joins batches of left rows with a hash table of right rows.
type prober struct {
	p     *Pipeline
	node  *plan.Join
	table *hashTable
	next  Consumer
	// onMatched takes over the left leftovers, when these rows meet other tables too.
	onMatched func(matched []bool)

	batchRows int
	keyAt     []int
	condition eval.Selector
	band      *bandSearch
	walksBand bool    // for this batch
	tested    *pairer // the columns of condition
	output    *pairer

	keys        []*vector.Vector
	anyNull     vector.Vector
	hashes      []uint64
	buckets     []bucket
	pending     []bucket
	left, right []int32 // pairs of rows
	differs     []bool
	matched     []bool
	alone       []int32
}

func (p *Pipeline) compileJoin(n *plan.Join, next Consumer) {
	left, right := n.Left.Columns(), n.Right.Columns()
	leftKeys, _ := n.KeyColumns()
	j := &prober{p: p, node: n, next: next, keyAt: plan.Positions(left, leftKeys), output: newPairer(left, right, n.Output)}
	j.batchRows, j.band = vector.RowsFor(len(n.Output)), newBandSearch(left, n.Band())
	if len(n.Conditions) > 0 {
		inputs := plan.Inputs(n.Conditions...)
		j.condition, j.tested = p.compiler(inputs).Selector(plan.AllOf(n.Conditions)), newPairer(left, right, inputs)
	}
	shared, isBroadcast := n.Right.(*plan.Broadcast)
	if !isBroadcast {
		s := p.newShuffledJoin(j)
		p.source, p.leftovers[n.ID] = s.match, entrance{s.emitLeftovers, len(p.sliceEnds)}
		return
	}
	build := p.env.Shuffle(shared.ID)
	j.table = build.table
	unkeyed := p.newSpanReader(build)
	if j.output.useCodes(j.table); j.tested != nil {
		j.tested.useCodes(j.table)
	}
	emitLeftovers := func(s plan.Slice) error {
		if s.Build.First == build.Node.Partitions {
			return unkeyed.read(s.Build, func(b *vector.Batch) error { return j.emitRight(b, vector.AllRows(b.Rows)) })
		}
		first := build.sizeOf(plan.Span{End: s.Build.First}).Rows
		p.RowsIn += build.sizeOf(s.Build).Rows
		return j.emitTableLeftovers(int(first), int(first+build.sizeOf(s.Build).Rows))
	}
	p.leftovers[n.ID] = entrance{emitLeftovers, len(p.sliceEnds)}
	p.compile(n.Left, j.push)
}

func (j *prober) push(b *vector.Batch) (err error) {
	j.keys = b.Pick(j.keys, j.keyAt)
	clear(vector.Sized(&j.matched, b.Rows))
	if j.table.ranks != nil {
		err = j.matchByRank(b)
	} else {
		err = j.matchByHash(b)
	}
	switch leftover := j.node.Kind.LeftLeftover(); {
	case err != nil || leftover == plan.NoRows:
		return err
	case j.onMatched != nil:
		j.onMatched(j.matched)
		return nil
	default:
		return j.emitLeft(b, vector.Where(&j.alone, j.matched, leftover == plan.MatchedRows))
	}
}

func (j *prober) matchByRank(b *vector.Batch) error {
	j.resetPairs()
	n := j.table.ranks.find(j.left, j.right, j.keys[0])
	for from := 0; from < n; from += j.batchRows {
		to := min(from+j.batchRows, n)
		if err := j.accept(b, j.left[from:to], j.right[from:to]); err != nil {
			return err
		}
	}
	return nil
}

func (j *prober) matchByHash(b *vector.Batch) error {
	buckets := j.table.lookup(vector.Sized(&j.buckets, b.Rows), j.table.hash(&j.hashes, j.keys, b.Rows, j.p.env.Seed))
	if nulls := vector.AnyNull(&j.anyNull, j.keys, b.Rows); nulls != nil {
		n := 0
		for _, k := range buckets {
			buckets[n] = k
			n += 1 - vector.Bit(nulls[k.row])
		}
		buckets = buckets[:n]
	}
	j.walksBand = j.band != nil && j.band.narrow(b, buckets, j.table.band.rows.Items)
	switch kind := j.node.Kind; {
	case kind == plan.SemiJoin || kind == plan.AntiJoin:
		return j.findFirstMatches(b, buckets, nil)
	case !kind.EmitsPairs() && j.condition == nil:
		return j.markKeys(b, buckets)
	}
	return j.findAllMatches(b, buckets)
}

// pairSlack lets expand write a few pairs past the end rather than branch.
const pairSlack = 4

func (j *prober) resetPairs() {
	vector.Sized(&j.left, vector.MaxRows+pairSlack)
	vector.Sized(&j.right, vector.MaxRows+pairSlack)
}

func (j *prober) findAllMatches(b *vector.Batch, buckets []bucket) error {
	for len(buckets) > 0 && j.p.ctx.Err() == nil {
		j.resetPairs()
		var n int
		if j.walksBand {
			n, buckets = j.band.expand(j.left[:j.batchRows], j.right, buckets, j.table.band.rows.Items)
		} else {
			n, buckets = expand(j.left, j.right, buckets, j.batchRows)
		}
		if err := j.accept(b, j.left[:n], j.right[:n]); err != nil {
			return err
		}
	}
	return j.p.ctx.Err()
}

// accept marks and emits those of some candidate pairs that match.
func (j *prober) accept(b *vector.Batch, left, right []int32) error {
	left, right, err := j.verify(b, left, right)
	if err != nil || len(left) == 0 {
		return err
	}
	if j.node.Kind.LeftLeftover() != plan.NoRows {
		for _, row := range left {
			j.matched[row] = true
		}
	}
	if j.node.Kind.RightLeftover() != plan.NoRows {
		mark(j.table.matched.Items, right)
	}
	if !j.node.Kind.EmitsPairs() {
		return nil
	}
	return j.next(j.output.pair(b, left, &j.table.rows.Batch, right))
}

// mark only ever sets flags, so tasks that share them need no lock. It reads first, so that a hot key's cache line stays shared.
func mark(flags []bool, rows []int32) {
	for _, row := range rows {
		if !flags[row] {
			flags[row] = true
		}
	}
}

// expand lists up to so many pairs from the first buckets, and returns the buckets that remain.
func expand(left, right []int32, buckets []bucket, most int) (n int, rest []bucket) {
	for i, k := range buckets {
		count := min(int(k.end-k.start), most-n)
		l, r := (*[pairSlack]int32)(left[n:]), (*[pairSlack]int32)(right[n:])
		l[0], l[1], l[2], l[3] = k.row, k.row, k.row, k.row
		r[0], r[1], r[2], r[3] = k.start, k.start+1, k.start+2, k.start+3
		for more := pairSlack; more < count; more++ {
			left[n+more], right[n+more] = k.row, k.start+int32(more)
		}
		if n += count; count < int(k.end-k.start) {
			buckets[i].start += int32(count)
			return n, buckets[i:]
		}
	}
	return n, nil
}

// verify keeps the pairs whose keys are equal and that pass the condition.
func (j *prober) verify(b *vector.Batch, left, right []int32) (_, _ []int32, err error) {
	if !j.table.direct && j.table.ranks == nil && markUnequalKeys(&j.differs, j.keys, left, j.table.keys, right) {
		n := 0
		for i, differs := range j.differs {
			left[n], right[n] = left[i], right[i]
			n += 1 - vector.Bit(differs)
		}
		left, right = left[:n], right[:n]
	}
	if j.condition == nil || len(left) == 0 {
		return left, right, nil
	}
	passed, err := j.condition(j.tested.pair(b, left, &j.table.rows.Batch, right), vector.AllRows(len(left)))
	vector.Gather(left, left, passed)
	vector.Gather(right, right, passed)
	return left[:len(passed)], right[:len(passed)], err
}

// findFirstMatches takes a few candidates from each bucket at a time, and drops a row once it has matched.
func (j *prober) findFirstMatches(b *vector.Batch, buckets []bucket, visit func(left, right []int32)) error {
	for each := 1; len(buckets) > 0 && j.p.ctx.Err() == nil; each = min(4*each, vector.MaxRows) {
		j.resetPairs()
		n, share := 0, int32(min(each, vector.MaxRows/len(buckets)))
		for i := range buckets {
			k := &buckets[i]
			if j.walksBand {
				n += j.band.take(j.left[n:][:share], j.right[n:], k, j.table.band.rows.Items)
				continue
			}
			for end := min(k.start+share, k.end); k.start < end; k.start++ {
				j.left[n], j.right[n] = k.row, k.start
				n++
			}
		}
		left, right, err := j.verify(b, j.left[:n], j.right[:n])
		if err != nil {
			return err
		}
		if mark(j.matched, left); visit != nil {
			visit(left, right)
		}
		open := 0
		for _, k := range buckets {
			buckets[open] = k
			open += vector.Bit(k.start < k.end) &^ vector.Bit(j.matched[k.row])
		}
		buckets = buckets[:open]
	}
	return j.p.ctx.Err()
}

// markKeys marks the right rows that have the key of a left row. If a key's first row is marked
// then so are the others, or soon will be, so a key that is hot on both sides is walked only once.
func (j *prober) markKeys(b *vector.Batch, buckets []bucket) error {
	pending, marked := j.pending[:0], j.table.matched.Items
	err := j.findFirstMatches(b, buckets, func(left, right []int32) {
		for i, first := range right {
			if !marked[first] {
				marked[first] = true
				end := j.table.directory.Items[j.table.slotOf(j.hashes[left[i]])+1] >> 32
				pending = append(pending, bucket{left[i], first + 1, int32(end)})
			}
		}
	})
	if j.pending = pending; err != nil {
		return err
	}
	return j.findAllMatches(b, pending)
}

func (j *prober) emitLeft(b *vector.Batch, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	return j.next(j.output.pair(b, rows, nil, rows))
}

func (j *prober) emitRight(b *vector.Batch, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	return j.next(j.output.pair(nil, rows, b, rows))
}

// emitTableLeftovers emits the right leftovers among rows [from, to) of the table.
func (j *prober) emitTableLeftovers(from, to int) error {
	for ; from < to && j.p.ctx.Err() == nil; from += j.batchRows {
		matched := j.table.matched.Items[from:min(from+j.batchRows, to)]
		rows := vector.Where(&j.alone, matched, j.node.Kind.RightLeftover() == plan.MatchedRows)
		for i := range rows {
			rows[i] += int32(from)
		}
		if err := j.emitRight(&j.table.rows.Batch, rows); err != nil {
			return err
		}
	}
	return j.p.ctx.Err()
}
