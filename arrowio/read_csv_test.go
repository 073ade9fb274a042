package arrowio

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// csvAsPeopleSaveIt is one table in many spellings.
var csvAsPeopleSaveIt = map[string]string{
	"clean":              "id,name,day,amount\n1,Zoë,2024-01-02,1234.5\n2,Li,2024-03-25,-7.25\n",
	"no final line end":  "id,name,day,amount\n1,Zoë,2024-01-02,1234.5\n2,Li,2024-03-25,-7.25",
	"mixed line ends":    "id,name,day,amount\r1,Zoë,2024-01-02,1234.5\r\n2,Li,2024-03-25,-7.25\n",
	"blank lines":        "\nid,name,day,amount\n\n1,Zoë,2024-01-02,1234.5\n  \n2,Li,2024-03-25,-7.25\n\n",
	"empty rows":         "id,name,day,amount\r\n,,,\r\n1,Zoë,2024-01-02,1234.5\r\n2,Li,2024-03-25,-7.25\r\n,,,\r\n",
	"quotes":             `"id","name","day","amount"` + "\n" + `"1","Zoë","2024-01-02","1,234.5"` + "\n" + `"2","Li","2024-03-25","-7.25"`,
	"German":             "\uFEFFid;name;day;amount\r\n1;Zoë;02.01.2024;1.234,5\r\n2;Li;25.03.2024;-7,25\r\n",
	"French":             "id\tname\tday\tamount\n1\tZoë\t02/01/2024\t1\u202f234,5\n2\tLi\t25/03/2024\t-7,25\n",
	"American":           "id|name|day|amount\n1|Zoë|1/2/24|1234.5\n2|Li|3/25/24|-7.25\n",
	"months' names":      "id,name,day,amount\n1,Zoë,2-Jan-2024,1.2345E3\n2,Li,\"March 25, 2024\",-7.25\n",
	"title":              "Sales, first quarter\n\nid,name,day,amount\n1,Zoë,2024/01/02,1234.5\n2,Li,2024/03/25,-7.25\n",
	"title in a sheet":   "Sales,,,\nExported,2024-04-01,,\n,,,\nid,name,day,amount\n1,Zoë,2024-01-02,1234.5\n2,Li,2024-03-25,-7.25\n",
	"line for Excel":     "sep=:\nid:name:day:amount\n1:Zoë:2024-01-02:1234.5\n2:Li:2024-03-25:-7.25\n",
	"spaces after":       "id, name, day, amount\n1, \"Zoë\", 2024-01-02, 1234.5\n2, Li, 2024-03-25, -7.25\n",
	"aligned":            "id ,name ,day        ,amount\n1  ,Zoë  ,2024-01-02 ,1234.5\n2  ,Li   ,2024-03-25 , -7.25\n",
	"trailing delimiter": "id,name,day,amount,\n1,Zoë,2024-01-02,1234.5,\n2,Li,2024-03-25,-7.25,,\n",
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	var cases []textCase
	for name, text := range csvAsPeopleSaveIt {
		cases = append(cases, textCase{name: name, text: text, want: "id BIGINT|name VARCHAR|day DATE|amount DOUBLE / 1|Zoë|2024-01-02|1234.5 / 2|Li|2024-03-25|-7.25"})
	}
	checkTextCases(t, plan.CSV, cases)
}

func TestCSVLosesNothing(t *testing.T) {
	checkTextCases(t, plan.CSV, []textCase{
		{name: "empty", want: "column0 VARCHAR"},
		{name: "only a header", text: "a,b\n", want: "a VARCHAR|b VARCHAR"},
		{name: "no header", text: "x,1\ny,2\n", want: "column0 VARCHAR|column1 BIGINT / x|1 / y|2"},
		{name: "a column for each day", text: "id,2024-01-01,1/22/24\nx,1,2.5\n", want: "id VARCHAR|2024-01-01 BIGINT|1/22/24 DOUBLE / x|1|2.5"},
		{name: "no header, dates", text: "2024-01-01,5\n2024-01-02,6\n", want: "column0 DATE|column1 BIGINT / 2024-01-01|5 / 2024-01-02|6"},
		{name: "no header, decimal commas", text: "1,5;2,5\n3,5;4,5\n", want: "column0 DOUBLE|column1 DOUBLE / 1.5|2.5 / 3.5|4.5"},
		{name: "repeated names", text: "a,a,,A\nx,y,z,w\n", want: "a VARCHAR|a_1 VARCHAR|column2 VARCHAR|A_2 VARCHAR / x|y|z|w"},
		{name: "a frame's index", text: ",a,b\nx,y,n/a\nz,w,1\n", want: "column0 VARCHAR|a VARCHAR|b VARCHAR / x|y|n/a / z|w|1"},
		{name: "totals as a category", text: "a,b\nTotal,1\ny,2\nTotal,3\n", want: "a VARCHAR|b BIGINT / Total|1 / y|2 / Total|3"},
		{name: "one column", text: "a\n1\n\n2\n", want: "a BIGINT / 1 / ∅ / 2"},
		{name: "rows of NULLs", text: "a,b\n1,x\n,\n", want: "a BIGINT|b VARCHAR / 1|x / ∅|∅"},
		{name: "spaces in text", text: "a,b\n 1 , x \n2,y \n", want: "a BIGINT|b VARCHAR / 1| x  / 2|y "},
		{name: "quotes", text: "a,b\n\"x\"\"\r\n,y\",5\" disk\n\"\",z\n", want: "a VARCHAR|b VARCHAR / x\"\r\n,y|5\" disk / ∅|z"},
		{name: "backslashes", text: "a,b\n\"x\\\"y\\\\\",1\n", want: `a VARCHAR|b BIGINT / x"y\|1`},
		{name: "a path that ends in a backslash", text: "a,b\n\"c:\\\",1\n", want: `a VARCHAR|b BIGINT / c:\|1`},
		{name: "lists", text: "a,b\n\"1,10\",x\n", want: "a VARCHAR|b VARCHAR / 1,10|x"},
		{
			name: "late values", text: "a,b,c,d,e\n1,1,1,1.5,2024-01-01\n2,2,2,2.5,2024-01-02\n2.5,007,18446744073709551616,0.12345678901234567891,2024-01-03 04:05:06\n",
			want: "a DOUBLE|b VARCHAR|c HUGEINT|d DECIMAL(38,20)|e TIMESTAMP / 1.0|1|1|1.50000000000000000000|2024-01-01 00:00:00 / " +
				"2.0|2|2|2.50000000000000000000|2024-01-02 00:00:00 / 2.5|007|18446744073709551616|0.12345678901234567891|2024-01-03 04:05:06",
		},
		{name: "files by name", text: "a,b\n1,x\n\f\fc;A\n2024-01-01;2.5\n", want: "a DOUBLE|b VARCHAR|c DATE / 1.0|x|∅ / 2.5|∅|2024-01-01"},
		{name: "another column settles a date", text: "a,b\n01/02/2024,13/02/2024\n", want: "a DATE|b DATE / 2024-02-01|2024-02-13"},
		{name: "another file settles a date", text: "a\n01/02/2024\n\fa\n01/13/2024\n", want: "a DATE / 2024-01-02 / 2024-01-13"},
		{name: "another column settles a comma", text: "a,b\n\"1,234\",1.5\n", want: "a BIGINT|b DOUBLE / 1234|1.5"},
	})
}

func TestCSVErrors(t *testing.T) {
	checkTextCases(t, plan.CSV, []textCase{
		{name: "long row", text: "a,b\n\"x\ny\",2\n3,4,5\n", want: `error: f1: line 4: the row has 3 cells, but the table has 2 columns, separated by ",": "3,4,5"`},
		{name: "short row", text: "a,b\r\n1,2\r\n3\r\n", want: "error: f1: line 3: the row has 1 cell, but"},
		{name: "short header", text: "a,b\n1,2,3\n4,5,6\n", want: "error: f1: line 2: the row has 3 cells"},
		{name: "title or header", text: "People\nname;city\nLi;Oslo\n", want: "error: f1: line 2: the row has 2 cells"},
		{name: "units", text: "a,b\n,kg\nx,1\ny,2\n", want: `error: f1: line 2: ",kg" looks like a row of units`},
		{name: "totals", text: "a,b\nx,1\ny,2\nTotal,3\n\n", want: `error: f1: line 4: "Total,3" looks like a row of totals`},
		{name: "open quote", text: "a,b\n1,2\n3,\"x\n5,6\n", want: "error: f1: line 3: a quote is never closed"},
		{name: "open quote in the header", text: "\"a,b\n1,2\n", want: "error: f1: line 1: a quote is never closed"},
		{name: "after a quote", text: "a,b\n1,\"x\"y\n", want: "error: f1: line 2: text follows a closing quote"},
		{name: "Latin-1", text: "a,b\n1,Zo\xEB\n", want: "error: f1: line 2: the byte 0xEB is not UTF-8; set encoding"},
		{name: "unmarked UTF-16", text: "a\x00\n\x00", want: "error: f1: line 1: the text starts with a zero byte"},
		{name: "workbook", text: "PK\x03\x04", want: "error: f1 is a zip archive or an Excel workbook"},
		{name: "ambiguous date", text: "a,b\n1,\n2,01/02/2024\n", want: `error: f1: line 3: "01/02/2024" may have the day or the month first`},
		{name: "ambiguous comma", text: "a;b\n1;12\n2;1,234\n", want: `error: f1: line 3: "1,234" may have a decimal mark or a mark between thousands`},
		{name: "ambiguous point", text: "a;b\n1,5;1.234\n", want: `error: f1: line 2: "1.234" may have a decimal mark`},
		{name: "unknown option", options: scalarOptions("store_rejects", "true"), want: "error: read_csv: the option store_rejects is not supported"},
		{name: "bad option", options: scalarOptions("skip", "-1"), want: "error: read_csv: the option skip must be a whole number"},
		{name: "two names", options: scalarOptions("sep", ";", "delim", ","), want: "error: read_csv: the option sep means the same as delim"},
	})
}

func TestCSVOptions(t *testing.T) {
	a := func(t types.Type) []types.Field { return []types.Field{{Name: "a", Type: t}} }
	checkTextCases(t, plan.CSV, []textCase{
		{"delim", "a::b\n1::x:y\n", "a BIGINT|b VARCHAR / 1|x:y", scalarOptions("delim", "::")},
		{"quote", "a,b\n'x,''y',\"\n", `a VARCHAR|b VARCHAR / x,'y|"`, scalarOptions("quote", "'")},
		{"no quote", "a\tb\n\"x\ty\n", `a VARCHAR|b VARCHAR / "x|y`, scalarOptions("quote", "", "sep", `\t`)},
		{"comment", "# a, b, c\na,b\n1,\"#\"# one\n#\n", "a BIGINT|b VARCHAR / 1|#", scalarOptions("comment", "#")},
		{"skip", "x\"\ny\na,b\nc,d\n", "column0 VARCHAR|column1 VARCHAR / a|b / c|d", scalarOptions("skip", "2", "header", "false")},
		{"header", "2023,2024\n1,2\n", "2023 BIGINT|2024 BIGINT / 1|2", scalarOptions("header", "true")},
		{"names", "1,2\n", "x VARCHAR|column1 VARCHAR / 1|2", scalarOptions("names", "x", "all_varchar", "true")},
		{"nullstr", "a,b\nNA,\n1,\"NA\"\n", "a BIGINT|b VARCHAR / ∅| / 1|∅", scalarOptions("nullstr", "NA")},
		{"allow_quoted_nulls", "a,b\n\"\",\n", "a VARCHAR|b VARCHAR / |∅", scalarOptions("allow_quoted_nulls", "false")},
		{"null_padding", "a,b,c\n1\n2,3\n", "a BIGINT|b BIGINT|c VARCHAR / 1|∅|∅ / 2|3|∅", scalarOptions("null_padding", "true")},
		{"trim", "a,b\n1, x \n", "a BIGINT|b VARCHAR / 1|x", scalarOptions("trim", "true")},
		{"skip_empty_rows", "a,b\n1,x\n,\n", "a BIGINT|b VARCHAR / 1|x", scalarOptions("skip_empty_rows", "true")},
		{"total_row", "a,b\n7,1\n8,2\nTotal,3", "a BIGINT|b BIGINT / 7|1 / 8|2", scalarOptions("total_row", "skip")},
		{"total_row kept", "a,b\nx,1\ny,2\nSum,3", "a VARCHAR|b BIGINT / x|1 / y|2 / Sum|3", scalarOptions("total_row", "keep")},
		{"encoding", "a\nZo\xEB \x80\n", "a VARCHAR / Zoë €", scalarOptions("encoding", "cp1252")},
		{"decimal_separator", "a;b\n1,234;1.234\n", "a DOUBLE|b BIGINT / 1.234|1234", scalarOptions("decimal_separator", ",")},
		{"dateformat", "a,b\n01/02/2024,02.01.24 03h\n", "a DATE|b TIMESTAMP / 2024-01-02|2024-01-02 03:00:00", scalarOptions("dateformat", "%m/%d/%Y", "timestampformat", "%d.%m.%y %Hh")},
		{"thousands", "a;b\n1'234.5;x\n", "a DOUBLE|b VARCHAR / 1234.5|x", scalarOptions("thousands", "'")},
		{"types", "a;b\n1,25;007\n", "a DECIMAL(9,3)|b VARCHAR / 1.250|007", typesOption("types", a(types.Decimal(9, 3)))},
		{"types settle a doubt", "a\n01/02/2024\n", "a VARCHAR / 01/02/2024", typesOption("types", a(types.Varchar))},
		{"nested types", "a,b\n\"[1, 2]\",x\n", "a BIGINT[]|b VARCHAR / [1, 2]|x", typesOption("types", a(types.List(types.BigInt)))},
		{"types of no column", "b\n1\n", `error: read_csv: the option types names the column "a"`, typesOption("types", a(types.Date))},
		{"columns", "007\n8\n", "a INTEGER / 7 / 8", typesOption("columns", a(types.Integer), "auto_detect", "false")},
		{"misfit", "a\n1\n3000000000\n", `error: f1: line 3: column "a": "3000000000" is not a value of type INTEGER`, typesOption("types", a(types.Integer))},
		{"ignore_errors", "a,b\n1,x\nz,y\n2\n3,\"q\"r\n4,w\n", "a INTEGER|b VARCHAR / 1|x / 4|w", typesOption("types", a(types.Integer), "ignore_errors", "true")},
	})
}

// Values that look like rows make a thread guess wrongly where its block's first row starts.
func TestCSVSurvivesAnyCut(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"x", "é", ",", `"`, "\n", "\r\n", "\r", " ", "a,b\n", "a,b,c\n", strings.Repeat("y", 61)})
	rapid.Check(t, func(rt *rapid.T) {
		columns, lineEnd := rapid.IntRange(1, 3).Draw(rt, "columns"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(rt, "line end")
		var text strings.Builder
		var want [][]string
		for range rapid.IntRange(1, 40).Draw(rt, "rows") {
			var values, cells []string
			for range columns {
				value := strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(rt, "value"), "")
				cell := value
				if strings.ContainsAny(value, ",\r\n") || strings.HasPrefix(strings.TrimSpace(value), `"`) || rapid.Bool().Draw(rt, "quoted") {
					cell = fmt.Sprintf(`"%s"`, strings.ReplaceAll(value, `"`, `""`))
				}
				if value == "" {
					value = "∅"
				}
				values, cells = append(values, value), append(cells, cell)
			}
			want = append(want, values)
			text.WriteString(strings.Join(cells, ",") + lineEnd)
		}
		var fields []types.Field
		for _, name := range []string{"a", "b", "c"}[:columns] {
			fields = append(fields, types.Field{Name: name, Type: types.Varchar})
		}
		got, err := textRead{
			format: plan.CSV, options: typesOption("columns", fields, "auto_detect", "false"),
			partBytes: rapid.Int64Range(1, 2000).Draw(rt, "part"), batchRows: rapid.IntRange(1, 50).Draw(rt, "batch"),
		}.rows(t, text.String())
		if err != nil || !slices.EqualFunc(got[1:], want, slices.Equal) {
			rt.Fatalf("%q:\n got %q, %v\nwant %q", text.String(), got, err, want)
		}
	})
}
