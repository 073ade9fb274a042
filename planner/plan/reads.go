package plan

// Path returns the nodes of a fragment that are compiled for a slice, from the root down.
func (s Slice) Path(fragment Node) (path []Node) {
	for n, branches := fragment, s.Branches; ; {
		path = append(path, n)
		inputs := n.Inputs()
		if _, isUnion := n.(*Union); isUnion {
			if len(branches) == 0 {
				return path
			}
			inputs, branches = inputs[branches[0]:], branches[1:]
		}
		if len(inputs) == 0 {
			return path
		}
		n = inputs[0]
	}
}

// A Read is rows that a slice takes from an exchange.
type Read struct {
	Exchange int
	Span     Span
	// Matched says that the slice records or consults which of the rows have matched.
	Matched bool
}

// Reads returns the rows of exchanges that a slice streams or builds its own table of.
func (s Slice) Reads(fragment Node) (reads []Read) {
	for _, n := range s.Path(fragment) {
		switch n := n.(type) {
		case *Join:
			if build, ok := n.Right.(*Shuffled); ok && (s.Leftovers == 0 || s.Leftovers == n.ID) {
				for _, r := range []Read{
					{n.Left.(*Shuffled).ID, s.Source, s.SharedSource || s.Leftovers != 0}, {build.ID, s.Build, s.SharedBuild || s.Leftovers != 0},
				} {
					if !r.Span.IsEmpty() {
						reads = append(reads, r)
					}
				}
				return reads
			}
		case *Window:
			if len(n.Pages) > 0 && s.Leftovers == 0 {
				for _, page := range n.Pages[s.Source.First:s.Source.End] {
					reads = append(reads, Read{Exchange: page.Exchange, Span: page.Span})
				}
				return reads
			}
		case *Shuffled:
			if s.Leftovers == 0 {
				return []Read{{Exchange: n.ID, Span: s.Source}}
			}
		}
	}
	return nil
}

// A Use is what some nodes need of an exchange besides its rows.
type Use struct{ Filter, Table bool }

// Uses returns the exchanges that some nodes of a fragment name.
func Uses(nodes []Node) map[int]Use {
	uses := map[int]Use{}
	add := func(id int, use Use) { uses[id] = Use{use.Filter || uses[id].Filter, use.Table || uses[id].Table} }
	for _, n := range nodes {
		switch n := n.(type) {
		case *Shuffled:
			add(n.ID, Use{})
		case *Scan:
			for _, filter := range n.KeyFilters {
				add(filter.ID, Use{Filter: true})
			}
		case *Join:
			if shared, ok := n.Right.(*Broadcast); ok {
				add(shared.ID, Use{Table: true})
			} else {
				add(n.Right.(*Shuffled).ID, Use{})
			}
		case *Window:
			for _, page := range n.Pages {
				add(page.Exchange, Use{})
			}
			if n.Summaries != 0 {
				add(n.Summaries, Use{})
			}
		}
	}
	return uses
}
