package profile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Redacted returns a copy that holds no value from the data or the SQL, and no path. Keys become #1, #2 and so on,
// and operators keep only their kind. Figures stay, as do the names of tables and columns that are plain identifiers.
func (p *Profile) Redacted() *Profile {
	aliases := map[string]string{}
	alias := func(key string) string {
		if aliases[key] == "" {
			aliases[key] = fmt.Sprintf("#%d", len(aliases)+1)
		}
		return aliases[key]
	}
	redacted := *p
	if p.Error != "" {
		redacted.Error = "(the message is left out)"
	}
	redacted.Stages = mapped(p.Stages, func(original *Stage) *Stage {
		s := *original
		s.Operators, s.Tables, s.Keys = mapped(s.Operators, Kind), mapped(s.Tables, plainName), mapped(s.Keys, plainName)
		s.HotKeys = mapped(s.HotKeys, func(k HotKey) HotKey { return HotKey{alias(k.Value), k.Rows} })
		s.Decisions = mapped(s.Decisions, func(d Decision) Decision {
			switch {
			case d.Key != "":
				d.Why, d.Key = strings.Replace(d.Why, "key "+d.Key, "key "+alias(d.Key), 1), alias(d.Key)
			case d.Rule == "hint":
				// The hint is quoted before a colon.
				d.Why = strings.TrimSpace(d.Why[strings.LastIndexByte(d.Why, ':')+1:])
			}
			return d
		})
		return &s
	})
	return &redacted
}

func mapped[T any](items []T, f func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = f(item)
	}
	return items
}

// Both patterns say what may stay. Looking for the values instead would fail on a name with a quote in it.
var (
	kindPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(Join (null-aware |right )?\w+|Read stage \d+|Build a (filter|shared table)|Exchange: (collect|partition by \w+)|\w+)`)
	})
	namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_]*( DESC)?( NULLS FIRST)?$`) })
)

// Kind returns the words at the start of one of a stage's Operators that say what it is, such as "Join left".
func Kind(operator string) string { return kindPattern().FindString(operator) }

func plainName(name string) string {
	if namePattern().MatchString(name) {
		return name
	}
	return "…"
}
