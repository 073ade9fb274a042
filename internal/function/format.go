package function

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func formatFunctions() []definition {
	return []definition{
		{names: "format", usage: "template, a, ...", about: "Fills each `{}` or `{n:spec}`, as Python's `format` does.", example: "format('{} costs {:,.2f}', 'it', 1234.5)",
			overloads: []overload{{templateSignature, compiled(compileTemplate((*templateParser).braces), 0)}}},
		{names: "printf", usage: "template, a, ...", about: "Fills each `%spec`, as C's `printf` does.", example: "printf('%s: %05d', 'id', 42)",
			overloads: []overload{{templateSignature, compiled(compileTemplate((*templateParser).percent), 0)}}},
		{names: "bar", usage: "x, least, greatest[, width]", about: "A bar for a chart, in 80 characters unless a width is given.", example: "bar(7, 0, 10, 5)",
			overloads: optional(writing(barKernel), 3, types.Varchar, types.Double, types.Double, types.Double, types.Double)},
		{names: "format_bytes formatreadablesize", usage: "n", about: "A size in powers of 1,024.", example: "format_bytes(1536)", overloads: byteSizes(1024, "KiB MiB GiB TiB PiB")},
		{names: "formatreadabledecimalsize", usage: "n", about: "A size in powers of 1,000.", example: "formatReadableDecimalSize(1536)", overloads: byteSizes(1000, "kB MB GB TB PB")},
	}
}

func barKernel(_ *plan.Expr, w *textWriter) Kernel {
	return rowFunc(func(args []types.Value) (types.Value, error) {
		x, least, greatest, width := args[0].Float(), args[1].Float(), args[2].Float(), 80.0
		if len(args) == 4 {
			width = args[3].Float()
		}
		if !(width >= 1 && width <= 1000) {
			return types.Value{}, errors.New("the width of a bar must be from 1 to 1000")
		}
		length := width * (x - least) / (greatest - least)
		if x > least && x >= greatest {
			length = width
		} else if !(x > least && length > 0) {
			length = 0
		}
		eighths := int64(8 * length)
		if w.repeat("█", eighths/8); eighths%8 > 0 {
			w.writeRune('█' + 8 - rune(eighths%8))
		}
		w.repeat(" ", int64(width)-(eighths+7)/8)
		return types.Value{Str: w.finish()}, w.err
	}).kernel()
}

func byteSizes(step uint64, names string) []overload {
	return []overload{building(func(w *textWriter, n int64) (string, error) {
		size, sign := magnitude(n)
		w.repeat("-", -sign)
		unit, rest := "", uint64(0)
		for name := range strings.FieldsSeq(names) {
			if size >= step {
				unit, size, rest = name, size/step, size%step
			}
		}
		switch w.write(strconv.FormatUint(size, 10)); {
		case unit != "":
			w.write("." + digitSymbols[rest*10/step:][:1] + " " + unit)
		case size == 1:
			w.write(" byte")
		default:
			w.write(" bytes")
		}
		return w.finish(), w.err
	}, types.Varchar, types.BigInt)}
}

// templateSignature takes each value as a boolean, an integer, a DOUBLE or text.
func templateSignature(args []*plan.Expr) (params []types.Type, _ types.Type, ok bool) {
	for _, arg := range args {
		switch t := arg.Type; {
		case t == types.Boolean || t.IsInteger():
			params = append(params, t)
		case t.IsNumeric():
			params = append(params, types.Double)
		default:
			params = append(params, types.Varchar)
		}
	}
	return params, types.Varchar, len(args) > 0 && convertsImplicitly(args[0], types.Varchar)
}

type templateParser struct {
	rest     string
	lastArg  int
	literal  strings.Builder
	all      []placeholder
	unclosed bool
}

func (p *templateParser) accept(among string) (c byte) {
	if p.rest != "" && strings.IndexByte(among, p.rest[0]) >= 0 {
		c, p.rest = p.rest[0], p.rest[1:]
	}
	return c
}

func (p *templateParser) number() (a amount) {
	for ; p.rest != "" && digitValue(p.rest[0]) < 10; p.rest = p.rest[1:] {
		a.given, a.n = true, min(10*a.n+int(p.rest[0]-'0'), maxAmount+1)
	}
	return a
}

// argument returns the position in the call of a value that is numbered from first, or of the next.
func (p *templateParser) argument(number amount, first int) int {
	if number.given {
		return number.n - first + 1
	}
	p.lastArg++
	return p.lastArg
}

// upTo takes the text before the next of some marks, and returns the mark, or 0 at the end. A doubled mark is text.
func (p *templateParser) upTo(marks string) byte {
	for {
		at := strings.IndexAny(p.rest, marks)
		if at < 0 {
			p.literal.WriteString(p.rest)
			return 0
		}
		mark := p.rest[at : at+1]
		p.literal.WriteString(p.rest[:at])
		if p.rest = p.rest[at+1:]; p.accept(mark) == 0 {
			return mark[0]
		}
		p.literal.WriteString(mark)
	}
}

func (p *templateParser) add(h placeholder) {
	h.prefix = p.literal.String()
	p.literal.Reset()
	p.all = append(p.all, h)
}

// braces reads {[n][:[[fill]align][sign][#][0][width][grouping][.precision][verb]]}.
func (p *templateParser) braces() {
	amountOf := func() amount {
		if p.accept("{") == 0 {
			return p.number()
		}
		a := amount{given: true, arg: p.argument(p.number(), 0)}
		p.unclosed = p.unclosed || p.accept("}") == 0
		return a
	}
	for mark := p.upTo("{}"); mark != 0; mark = p.upTo("{}") {
		h := placeholder{arg: p.argument(p.number(), 0), fill: " "}
		if p.accept(":") != 0 {
			if _, size := utf8.DecodeRuneInString(p.rest); size < len(p.rest) && p.rest[0] != '}' && strings.IndexByte("<>^=", p.rest[size]) >= 0 {
				h.fill, p.rest = p.rest[:size], p.rest[size:]
			}
			h.align, h.sign, h.alternate = p.accept("<>^="), p.accept("+- "), p.accept("#") != 0
			if h.grouping = p.accept(",_'"); p.accept("t") != 0 && p.rest != "" {
				h.grouping = p.accept(p.rest[:1])
			}
			if p.accept("0") != 0 {
				h.fill, h.align = "0", '='
			}
			h.width = amountOf()
			if h.grouping |= p.accept(",_'"); p.accept(".") != 0 {
				h.precision = amountOf()
			}
			h.verb = p.accept("sdbBoxXeEfFgG")
		}
		p.unclosed = p.unclosed || mark != '{' || p.accept("}") == 0
		p.add(h)
	}
}

// percent reads %[n$][flags][width][.precision][size]verb.
func (p *templateParser) percent() {
	amountOf := func() amount {
		if p.accept("*") != 0 {
			return amount{given: true, arg: p.argument(amount{}, 1)}
		}
		return p.number()
	}
	for p.upTo("%") != 0 {
		h, start := placeholder{fill: " ", align: '>', likeC: true}, p.rest
		position := p.number()
		if p.accept("$") == 0 {
			position, p.rest = amount{}, start
		}
		const flags = "-+ #0,_'"
		for flag := p.accept(flags); flag != 0; flag = p.accept(flags) {
			switch flag {
			case '-':
				h.align = '<'
			case '+', ' ':
				h.sign = max(h.sign, flag)
			case '#':
				h.alternate = true
			case '0':
				h.fill = "0"
			default:
				h.grouping = flag
			}
		}
		if h.width = amountOf(); p.accept(".") != 0 {
			if h.precision = amountOf(); !h.precision.given {
				h.grouping = '.'
			}
		}
		for range 2 {
			p.accept("hljztL")
		}
		h.arg, h.verb = p.argument(position, 1), p.accept("scdiubBoxXeEfFgG")
		p.unclosed = p.unclosed || h.verb == 0
		p.add(h)
	}
}

func compileTemplate(parse func(*templateParser)) recipeCompiler {
	return func(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
		p := templateParser{rest: r[0]}
		if parse(&p); p.unclosed {
			return nil, fmt.Errorf("the template %s has a placeholder that %s cannot read", quote(r[0]), call.Name)
		}
		for i := range p.all {
			if err := p.all[i].check(call.Args); err != nil {
				return nil, fmt.Errorf("in the template %s, %w", quote(r[0]), err)
			}
		}
		var scratch []byte
		return func(out *vector.Vector, args []*vector.Vector) (err error) {
			for row := range out.Len() {
				for i := 0; i < len(p.all) && !out.IsNull(row); i++ {
					if scratch, err = p.all[i].write(w, scratch[:0], call.Args[p.all[i].arg].Type, args, row); err != nil {
						return err
					}
				}
				w.write(p.literal.String())
				out.Strings()[row] = w.finish()
			}
			return nil
		}, nil
	}
}
