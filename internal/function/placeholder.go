package function

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A placeholder is the place of one value in a template, and the text before it.
type placeholder struct {
	prefix string
	arg    int
	verb   byte // or 0 for the type's usual form
	fill   string
	align  byte // <, >, ^, = for after the sign, or 0
	sign   byte // what marks a number that is not negative, or 0
	// grouping separates thousands, unless it is 0.
	grouping         byte
	alternate        bool
	width, precision amount
	likeC            bool
}

// An amount is a number in a template, or the argument that gives it.
type amount struct {
	given  bool
	n, arg int
}

// maxAmount bounds a width or a precision.
const maxAmount = 1 << 20

var errAmount = fmt.Errorf("a width or a precision must be an integer from 0 to %d", maxAmount)

func (a amount) at(args []*vector.Vector, row int) (int, error) {
	n := types.Wide(int64(a.n))
	if a.arg > 0 {
		n = exactAt(args[a.arg], row)
	}
	if n.Hi != 0 || n.Lo > maxAmount {
		return 0, errAmount
	}
	return int(n.Lo), nil
}

// check holds a placeholder against the types of the arguments, and settles its defaults.
func (h *placeholder) check(args []*plan.Expr) error {
	if h.arg < 1 || max(h.arg, h.width.arg, h.precision.arg) >= len(args) {
		return errors.New("there are more placeholders than values")
	}
	for _, a := range []amount{h.width, h.precision} {
		if a.arg > 0 && !args[a.arg].Type.IsInteger() {
			return errAmount
		}
	}
	t, verbs := args[h.arg].Type, "cdiubBoxX"
	isText := t == types.Varchar || t == types.Boolean && (h.verb == 0 || h.verb == 's')
	switch {
	case isText:
		verbs = "s"
	case t == types.Double:
		verbs = "eEfFgG"
	}
	switch {
	case h.verb != 0 && strings.IndexByte(verbs, h.verb) < 0:
		return fmt.Errorf("%c does not suit a value of type %s", h.verb, t)
	case !h.likeC && (isText && (h.align == '=' || h.sign != 0) || t.IsInteger() && h.precision.given):
		return fmt.Errorf("a sign, zeros or a precision does not suit a value of type %s", t)
	case isText && h.likeC:
		h.verb, h.fill = 's', " "
	case isText:
		h.verb = 's'
	case h.likeC && h.fill == "0":
		h.align = '='
	case h.align == 0:
		h.align = '>'
	}
	return nil
}

func (h *placeholder) write(w *textWriter, buf []byte, t types.Type, args []*vector.Vector, row int) ([]byte, error) {
	width, err := h.width.at(args, row)
	if err != nil {
		return buf, err
	}
	precision, err := h.precision.at(args, row)
	if err != nil {
		return buf, err
	}
	v, body, lead := args[h.arg], "", 0 // lead is the bytes of the sign and the base
	switch {
	case t == types.Varchar:
		body = v.Strings()[row]
	case h.verb == 's':
		body = strconv.FormatBool(v.Ints[row] != 0)
	case h.verb == 'c':
		buf = utf8.AppendRune(buf, rune(exactAt(v, row).Lo))
	case t == types.Double:
		buf, lead = h.appendFloat(buf, v.Floats()[row], precision)
	default:
		buf, lead = h.appendInteger(buf, exactAt(v, row), precision)
	}
	if h.verb != 's' {
		body = h.grouped(&buf, lead)
	} else if h.precision.given {
		body = body[:offsetOf(body, int64(precision))]
	}
	w.write(h.prefix)
	if width == 0 {
		w.write(body)
		return buf, nil
	}
	missing, before := int64(width)-characterCount(body), int64(0)
	switch h.align {
	case '=':
		w.write(body[:lead])
		body, before = body[lead:], missing
	case '>':
		before = missing
	case '^':
		before = missing / 2
	}
	w.repeat(h.fill, before)
	w.write(body)
	w.repeat(h.fill, missing-before)
	return buf, nil
}

func (h *placeholder) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case h.sign == '+' || h.sign == ' ':
		return append(dst, h.sign)
	}
	return dst
}

func (h *placeholder) appendInteger(dst []byte, v types.Int128, digits int) (_ []byte, lead int) {
	base := 10
	switch h.verb | 0x20 {
	case 'b':
		base = 2
	case 'o':
		base = 8
	case 'x':
		base = 16
	}
	small, fits := v.Int64()
	unsigned := h.likeC && (base != 10 || h.verb == 'u') && fits
	if dst = h.appendSign(dst, v.Hi < 0 && !unsigned); h.alternate && base != 10 && (v != types.Int128{} || base != 8 && !h.likeC) {
		if dst = append(dst, '0'); base != 8 {
			dst = append(dst, h.verb)
		}
	}
	lead = len(dst)
	switch abs, _ := magnitude(small); {
	case unsigned:
		dst = strconv.AppendUint(dst, v.Lo, base)
	case fits:
		dst = strconv.AppendUint(dst, abs, base)
	default:
		big := v.Big()
		dst = big.Abs(big).Append(dst, base)
	}
	if missing := digits - len(dst[lead:]); missing > 0 {
		dst = slices.Insert(dst, lead, bytes.Repeat([]byte{'0'}, missing)...)
	}
	return dst, lead
}

func (h *placeholder) appendFloat(dst []byte, f float64, precision int) (_ []byte, lead int) {
	dst = h.appendSign(dst, math.Signbit(f) && !math.IsNaN(f))
	lead, f = len(dst), math.Abs(f)
	if !h.precision.given {
		precision = 6
	}
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0) || h.verb == 0 && !h.precision.given:
		return types.Double.Append(dst, types.FloatValue(f)), lead
	case h.verb != 0 && h.verb|0x20 != 'g':
		return strconv.AppendFloat(dst, f, h.verb|0x20, precision, 64), lead
	}
	precision = max(precision, 1)
	dst = strconv.AppendFloat(dst, f, 'e', precision-1, 64)
	mark := bytes.IndexByte(dst, 'e')
	if exponent, _ := strconv.Atoi(string(dst[mark+1:])); exponent >= -4 && exponent < precision {
		if dst = strconv.AppendFloat(dst[:lead], f, 'f', precision-1-exponent, 64); h.verb == 0 && exponent == precision-1 {
			dst = append(dst, ".0"...)
		}
		mark = len(dst)
	}
	if h.verb != 0 && !h.alternate && bytes.IndexByte(dst, '.') >= 0 {
		dst = slices.Delete(dst, len(bytes.TrimSuffix(bytes.TrimRight(dst[:mark], "0"), []byte("."))), mark)
	}
	return dst, lead
}

// grouped finishes a number, with its thousands apart and its letters in the verb's case.
func (h *placeholder) grouped(buf *[]byte, lead int) string {
	text := *buf
	if h.verb >= 'A' && h.verb <= 'Z' {
		for i, c := range text {
			text[i] = byte(unicode.ToUpper(rune(c)))
		}
	}
	if h.grouping != 0 {
		end := len(text) - len(bytes.TrimLeft(text[lead:], "0123456789"))
		for end -= 3; end > lead; end -= 3 {
			text = slices.Insert(text, end, h.grouping)
		}
	}
	*buf = text
	return memory.String(text)
}
