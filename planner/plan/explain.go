package plan

import (
	"fmt"
	"strings"
)

// Explain lists a physical plan's stages, each before those that read it.
func Explain(root Node) (lines []string) {
	listed := map[int]bool{}
	var stage func(title string, top Node)
	stage = func(title string, top Node) {
		own := []string{title}
		var visit func(n Node, indent string)
		visit = func(n Node, indent string) {
			if shared, ok := n.(*Shared); ok {
				n = shared.Rows
			}
			if x, ok := n.(*Exchange); ok {
				if !listed[x.ID] {
					listed[x.ID] = true
					stage(fmt.Sprintf("Stage %d: %s", x.ID, x), x.Input)
				}
				own = append(own, fmt.Sprintf("%sRead stage %d", indent, x.ID))
				return
			}
			own = append(own, indent+n.String())
			for _, input := range n.Inputs() {
				visit(input, indent+"  ")
			}
		}
		visit(top, "  ")
		lines = append(lines, own...)
	}
	stage("Result", root)
	return lines
}

func list[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}

// clause returns the items after a keyword, or nothing if there are none.
func clause[T any](keyword string, items []T) string {
	if len(items) == 0 {
		return ""
	}
	return " " + keyword + " " + list(items)
}

func (c Column) String() string { return c.Name }

func (k JoinKey) String() string { return k.Left.Name + " = " + k.Right.Name }

func (k SortKey) String() string {
	text := k.Column.Name
	if k.Descending {
		text += " DESC"
	}
	if k.NullsFirst {
		text += " NULLS FIRST"
	}
	return text
}

func (n *Build) String() string {
	if n.Filter {
		return "Build a filter" + clause("of", n.Keys)
	}
	return "Build a shared table" + clause("on", n.Keys)
}

func (n *Values) String() string {
	return fmt.Sprintf("Values (%s), %d rows", list(n.Output), len(n.Rows))
}
func (n *Series) String() string    { return fmt.Sprintf("Series of %d rows", n.Rows) }
func (n *Shuffled) String() string  { return fmt.Sprintf("Read stage %d", n.ID) }
func (n *Broadcast) String() string { return fmt.Sprintf("Broadcast stage %d", n.ID) }
func (n *Draw) String() string      { return "Draw a random number" }
func (n *Filter) String() string    { return "Filter " + list(n.Conditions) }
func (n *Project) String() string   { return "Project " + list(n.Exprs) }
func (n *Expand) String() string    { return "Expand " + list(n.Branches) }

func (n *Join) String() string {
	if n.NullAware {
		return "Join null-aware anti" + clause("on", n.Keys)
	}
	return "Join " + n.Kind.String() + clause("on", n.Keys) + clause("where", n.Conditions)
}

func (n *Aggregate) String() string {
	name := "Aggregate"
	if n.Partial {
		name = "Combine"
	}
	return strings.TrimSpace(name+" "+list(n.Calls)) + clause("by", n.Keys)
}

func (n *Sort) String() string {
	if n.Limit > 0 {
		return fmt.Sprintf("Top %d by %s", n.Limit, list(n.Keys))
	}
	if n.Ranks != nil {
		return "Sort by " + list(n.Keys) + ", and flag quantiles"
	}
	return "Sort by " + list(n.Keys)
}

func (n *Limit) String() string {
	if n.Count == NoLimit {
		return fmt.Sprintf("Offset %d", n.Offset)
	}
	return fmt.Sprintf("Limit %d offset %d", n.Count, n.Offset)
}

func (n *Exchange) String() string {
	route := "collect"
	switch {
	case n.Route == InOrder:
		route = "collect in order"
	case n.Route == Sampled:
		route = "collect and sample"
	case n.Route == ByRange:
		route = "partition by range of " + list(n.Order)
	case len(n.Keys) > 0:
		route = "partition by hash of " + list(n.Keys)
	}
	return fmt.Sprintf("%s, about %.0f rows", route, n.Rows)
}
