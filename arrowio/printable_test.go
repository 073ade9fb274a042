package arrowio

import (
	"fmt"
	"strings"
	"testing"
)

func TestTerminalGetsOnlyNewlinesAndTabs(t *testing.T) {
	var shown strings.Builder
	fmt.Fprint(harmless{&shown}, "a\tb\x1b[2J\r\né\u009b\xff\u202e")
	if want := "a\tb\\x1b[2J\\r\né\\u009b\\xff\\u202e"; shown.String() != want {
		t.Errorf("got %q, want %q", &shown, want)
	}
}
