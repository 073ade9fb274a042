package sql

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/token"

	"github.com/shufsql/shufsql/planner/plan"
)

// A Hint is one of Spark's, from a /*+ ... */ comment. It applies to the whole statement.
type Hint struct {
	Name string // in upper case
	Args []string
	// Bound says that it named a table in FROM, whose scans now carry it.
	Bound bool
}

var joinHints = map[string]plan.JoinHint{
	"BROADCAST": plan.BroadcastHint, "BROADCASTJOIN": plan.BroadcastHint, "MAPJOIN": plan.BroadcastHint,
	"SHUFFLE_HASH": plan.ShuffleHint,
}

// IsJoinHint reports whether h is one that a table can carry.
func (h Hint) IsJoinHint() bool { return joinHints[h.Name] != plan.NoHint }

func (h Hint) String() string { return h.Name + "(" + strings.Join(h.Args, ", ") + ")" }

// hintsIn returns the hints in the gaps between some tokens, since the lexer drops comments.
func hintsIn(text string, tokens []token.Token) (hints []Hint) {
	for i := 1; i < len(tokens); i++ {
		gap := text[min(tokens[i-1].Span.End, tokens[i].Span.Start):tokens[i].Span.Start]
		body, isHint := strings.CutPrefix(strings.TrimSpace(gap), "/*+")
		if !isHint {
			continue
		}
		body, _, _ = strings.Cut(body, "*/")
		for _, match := range regexp.MustCompile(`(\w+)\s*(?:\(([^)]*)\))?`).FindAllStringSubmatch(body, -1) {
			args := strings.FieldsFunc(match[2], func(r rune) bool { return strings.ContainsRune(", \t\r\n\"`", r) })
			hints = append(hints, Hint{Name: strings.ToUpper(match[1]), Args: args})
		}
	}
	return hints
}

// hinted returns a table of FROM with the hint that names it on each of its scans.
func (b *binder) hinted(n plan.Node, name string) plan.Node {
	for i, h := range b.hints {
		if h.IsJoinHint() && slices.ContainsFunc(h.Args, func(arg string) bool { return strings.EqualFold(arg, name) }) {
			n = withHint(n, joinHints[h.Name], &b.hints[i].Bound)
		}
	}
	return n
}

func withHint(n plan.Node, hint plan.JoinHint, bound *bool) plan.Node {
	if scan, ok := n.(*plan.Scan); ok {
		hinted := *scan
		hinted.Hint, *bound = hint, true
		return &hinted
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return withHint(input, hint, bound) })
}
