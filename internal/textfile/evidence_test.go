package textfile

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// blockOf puts digits between the values, which a kernel that reads too far would take in.
func blockOf(values []string) (*Block, []Span) {
	var text []byte
	var spans []Span
	for _, value := range values {
		spans = append(spans, Span{uint32(len(text)), uint32(len(text) + len(value))})
		text = append(append(text, value...), '9')
	}
	return &Block{Text: append(text, make([]byte, Padding)...)[:len(text)]}, spans
}

func detectAndDecode(t rapid.TB, values []string) (types.Type, *vector.Vector) {
	var e Evidence
	var style Style
	b, spans := blockOf(values)
	e.ObserveAll(b, spans, &style)
	d, _ := style.Detect(&e)
	v := new(vector.Vector)
	if bad := d.DecodeAll(v, b.Text, spans); bad >= 0 {
		t.Fatalf("%q is not of the type %s that was detected for %q", values[bad], d.Type, values)
	}
	return d.Type, v
}

func TestDetection(t *testing.T) {
	for values, want := range map[string]string{
		"1|-2| 3 |0": "BIGINT 1|-2|3|0",
		"1|9223372036854775807|-9223372036854775808": "BIGINT 1|9223372036854775807|-9223372036854775808",
		"1|9223372036854775808":                      "HUGEINT 1|9223372036854775808",
		"1|" + strings.Repeat("9", 39):               "VARCHAR",
		"1|\u22122":                                  "BIGINT 1|-2",
		"1|01":                                       "VARCHAR",
		"1|+4912345":                                 "VARCHAR",
		"1|-":                                        "VARCHAR",
		"1.5|.":                                      "VARCHAR",
		"1|1_000":                                    "VARCHAR",
		"1|.5|2.|1e3|-0.0|NaN":                       "DOUBLE 1.0|0.5|2.0|1000.0|-0.0|nan",
		"1.5|0.30000000000000004":                    "DOUBLE 1.5|0.30000000000000004",
		"1.5|1.000000000000000056e-01":               "DOUBLE 1.5|0.1",
		"1.5|99999999999999.99":                      "DECIMAL(38,2) 1.50|99999999999999.99",
		"1.5|1e999":                                  "VARCHAR",
		"1e3|0.12345678901234567891":                 "VARCHAR",
		"1,5|2|1.234,25":                             "DOUBLE 1.5|2.0|1234.25",
		"1,234|1,234,567":                            "BIGINT 1234|1234567",
		"1.234|12.345":                               "DOUBLE 1.234|12.345",
		"192.168.100.200":                            "VARCHAR",
		"1,5|2.5":                                    "VARCHAR",
		"true|FALSE|yes|No|t":                        "BOOLEAN true|false|true|false|true",
		"F|F":                                        "VARCHAR",
		"Nan":                                        "VARCHAR",
		"2024-02-29|2024/1/2|infinity":               "DATE 2024-02-29|2024-01-02|infinity",
		"2024-02-29|2023-02-29":                      "VARCHAR",
		"1/1/2023|2/2/2024":                          "DATE 2023-01-01|2024-02-02",
		"1.2.24":                                     "VARCHAR",
		"1/31/2024 12:05 AM|2/1/69 1:00:01 pm":       "TIMESTAMP 2024-01-31 00:05:00|1969-02-01 13:00:01",
		"2024-01-01|2024-01-01T10:00:00.25":          "TIMESTAMP 2024-01-01 00:00:00|2024-01-01 10:00:00.25",
		"2024-01-01 00:00:00Z|2024-01-01 00:30:00 +0100": "TIMESTAMP WITH TIME ZONE 2024-01-01 00:00:00+00|2023-12-31 23:30:00+00",
		"2024-01-01 00:00:00.123456789":                  "TIMESTAMP_NS 2024-01-01 00:00:00.123456789",
		"2024-01-01 00:00:00.123456789|9999-01-01":       "VARCHAR",
		"9:30|23:59:59.5":                                "TIME 09:30:00|23:59:59.5",
		"9:30|25:00":                                     "VARCHAR",
	} {
		typ, v := detectAndDecode(t, strings.Split(values, "|"))
		var spelled []string
		for row := range v.Len() {
			spelled = append(spelled, typ.Format(v.Value(row)))
		}
		if want == "VARCHAR" {
			want += " " + values
		}
		if got := typ.String() + " " + strings.Join(spelled, "|"); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

func TestShortcutsFindWhatSingleValuesDo(t *testing.T) {
	number := rapid.OneOf(rapid.StringMatching(`-?[1-9][0-9]{0,3}([.,][0-9]{3})?`), rapid.StringMatching(`-?[0-9]{0,19}([.,][0-9]{0,19})?(e-?[0-9]{1,3})?`))
	date := rapid.StringMatching(`(0001|2024)-0[12]-[23][09]( 10:[56]0:00(\.[0-9]{1,10})?(Z|\+00|-02:[36]0)?)?`)
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]*rapid.Generator[string]{number, date}).Draw(t, "kind"), 1, 5).Draw(t, "values")
		b, spans := blockOf(values)
		var style Style
		var merged Evidence
		for i := range spans {
			var single Evidence
			single.ObserveAll(b, spans[i:i+1], &style)
			merged.Merge(&single)
		}
		want, _ := style.Detect(&merged)
		if got, _ := detectAndDecode(t, values); got.ID != want.Type.ID {
			t.Fatalf("%q: %s, but %s one by one", values, got, want.Type)
		}
	})
}

func TestDoublesRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{"9007199254740993", "18446744073709551616.05", "9007199254740992.5", "0.0000000000000000001", "4503599627370497.5"}
	for range 30_000 {
		digits := strconv.FormatUint(random.Uint64N(powersOfTen[1+random.IntN(19)]), 10)
		point := random.IntN(len(digits) + 1)
		values = append(values, digits[:point]+"."+digits[point:], "-0."+digits, "0.00"+digits+"000",
			digits[:1]+"."+digits[1:]+"e"+strconv.Itoa(random.IntN(60)-30))
	}
	b, spans := blockOf(values)
	d, _ := new(Style).Declare(types.Double, &Evidence{})
	var v vector.Vector
	if bad := d.DecodeAll(&v, b.Text, spans); bad >= 0 {
		t.Fatalf("%q was refused", values[bad])
	}
	for i, got := range v.Floats() {
		if want, _ := strconv.ParseFloat(values[i], 64); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s: got %v, want %v", values[i], got, want)
		}
	}
}

func TestPrintedDoublesStayDoubles(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var values []string
	for range 10_000 {
		f := random.NormFloat64() * math.Pow10(random.IntN(30)-15)
		values = append(values, types.Double.Format(types.FloatValue(f)), strconv.FormatFloat(f, 'g', 17, 64))
	}
	if got, _ := detectAndDecode(t, values); got != types.Double {
		t.Errorf("got %s", got)
	}
}

func TestDeclaredTypesReadAsCastsDo(t *testing.T) {
	numbers := []types.Type{types.TinyInt, types.UInteger, types.Integer, types.BigInt, types.UBigInt, types.HugeInt, types.Decimal(5, 2), types.Decimal(38, 20), types.Float}
	rapid.Check(t, func(t *rapid.T) {
		typ := rapid.SampledFrom(append(numbers, types.Date, types.Timestamp, types.TimestampTZ, types.TimestampNS)).Draw(t, "type")
		pattern := `-?[0-9]{1,22}(\.[0-9]{0,22})?`
		if typ.IsInstant() {
			pattern = `(1969|2024)-0[12]-[23][09]([T ][02][03]:[56]0:00(\.[0-9]{1,6})?(Z|\+01|-02:30)?)?`
		}
		text := rapid.StringMatching(pattern).Draw(t, "text")
		b, spans := blockOf([]string{text})
		d, _ := new(Style).Declare(typ, &Evidence{})
		var v vector.Vector
		ok := d.DecodeAll(&v, b.Text, spans) < 0
		if want, wantOK := typ.Parse(text); ok != wantOK || ok && v.Value(0) != want {
			t.Fatalf("%s as %s: got %v, %t; want %v, %t", text, typ, v.Value(0), ok, want, wantOK)
		}
	})
}
