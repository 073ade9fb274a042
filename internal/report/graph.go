package report

import (
	"fmt"
	"slices"

	"github.com/shufsql/shufsql/profile"
)

const (
	pageWidth          = 1040
	nodeHeight, rowGap = 84, 18
	columnGap          = 36
)

// A graph runs from the scans on the left to the result on the right.
type graph struct {
	Width, Height px
	Nodes         []*node
	Edges         []edge
}

type node struct {
	*stage
	X, Y, Width px

	depth, row int // the depth is the longest way to a stage that nothing reads
	placed     bool
	parent     *node // the reader on that way
}

type edge struct {
	Path string
	Role profile.Role
}

// drawGraph takes stages in the order that they ran, which puts each after its sources.
func drawGraph(stages []*stage) (g graph) {
	nodes, columns := map[*stage]*node{}, 0
	for _, s := range stages {
		nodes[s] = &node{stage: s}
		g.Nodes = append(g.Nodes, nodes[s])
	}
	for _, n := range slices.Backward(g.Nodes) {
		columns = max(columns, n.depth+1)
		for _, source := range n.sources {
			if from := nodes[source.stage]; from != nil && from.depth <= n.depth {
				from.depth, from.parent = n.depth+1, n
			}
		}
	}
	rows := 0
	for _, n := range g.Nodes {
		if n.parent == nil {
			rows = n.place(rows, nodes)
		}
	}
	pitch := min(max((pageWidth+columnGap)/px(max(columns, 1)), 150), 240)
	g.Width, g.Height = max(px(columns)*pitch-columnGap, 0), px(rows*(nodeHeight+rowGap))
	for _, n := range g.Nodes {
		n.X, n.Y, n.Width = px(columns-1-n.depth)*pitch, px(n.row*(nodeHeight+rowGap)), pitch-columnGap
		for _, source := range n.sources {
			if from := nodes[source.stage]; from != nil {
				g.Edges = append(g.Edges, edge{route(from, n), source.role})
			}
		}
	}
	return g
}

// place gives n the row, and the stages that it is the parent of that row and later ones. It returns the next free row.
func (n *node) place(row int, nodes map[*stage]*node) (next int) {
	n.row, n.placed, next = row, true, row
	for _, source := range n.sources {
		if from := nodes[source.stage]; from != nil && from.parent == n && !from.placed {
			next = from.place(next, nodes)
		}
	}
	return max(next, row+1)
}

// route passes the columns between two nodes in the gap under the first one's row, so that it crosses no node.
func route(from, to *node) string {
	curve := func(x, y, toX, toY px) string {
		return fmt.Sprintf("C%v %v %[1]v %[4]v %[3]v %[4]v", (x+toX)/2, y, toX, toY)
	}
	x, y, endX, endY := from.X+from.Width, from.Y+nodeHeight/2, to.X-5, to.Y+nodeHeight/2
	if from.depth == to.depth+1 {
		return fmt.Sprintf("M%v %v%sh4", x, y, curve(x, y, endX, endY))
	}
	y, endY = y+20, endY+20
	lane, turn := from.Y+nodeHeight+rowGap/2, to.X-columnGap
	return fmt.Sprintf("M%v %v%sH%v%sh4", x, y, curve(x, y, x+columnGap, lane), turn, curve(turn, lane, endX, endY))
}

// Marks returns what happened in the stage that its box should show.
func (n *node) Marks() (marks []string) {
	if len(n.HotKeys) > 0 {
		marks = append(marks, "hot key")
	}
	if n.SpillBytes > 0 {
		marks = append(marks, "spilled")
	}
	return marks
}

func (n *node) BarWidth() px { return px(100 * n.TimeShare) }
