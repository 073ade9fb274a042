package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestJoinedErrorsReadAsOneLine(t *testing.T) {
	read, remove := errors.New("cannot read"), errors.New("cannot remove")
	for want, err := range map[string]error{
		"cannot read; cannot remove":   errors.Join(errors.Join(read, remove), nil),
		"cannot read: cannot remove":   fmt.Errorf("%w: %w", read, remove),
		`"a\nb" is bad; cannot remove`: errors.Join(errors.New("\"a\nb\" is bad"), remove),
	} {
		var stderr strings.Builder
		if explain(&stderr, err); stderr.String() != "shufsql: "+want+"\n" {
			t.Errorf("got %q, want %q", &stderr, want)
		}
	}
}
