package function

import (
	"path/filepath"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func pathFunctions() []definition {
	text := types.Varchar
	return []definition{
		{
			names: "parse_filename", usage: "path[, drop_extension][, separator]", example: "parse_filename('2024/a.parquet', true)", traits: takesNulls,
			about:     "What follows the last slash or backslash. The separator may be `'forward_slash'`, `'backslash'` or `'system'`.",
			overloads: append(optional(pathKernel(fileName), 1, text, text, text), optional(pathKernel(fileName), 2, text, text, types.Boolean, text)...),
		},
		{
			names: "parse_dirpath", usage: "path[, separator]", about: "What comes before the last.", example: "parse_dirpath('a/b/c.csv')",
			traits: takesNulls, overloads: optional(pathKernel(folderPath), 1, text, text, text),
		},
		{
			names: "parse_dirname", usage: "path[, separator]", about: "The first folder.", example: "parse_dirname('a/b/c.csv')",
			traits: takesNulls, overloads: optional(pathKernel(firstFolder), 1, text, text, text),
		},
		{
			names: "parse_path", usage: "path[, separator]", about: "A list of the root, the folders and the file.", example: "parse_path('/a/b.csv')",
			traits: takesNulls, overloads: optional(pathKernel(pathParts), 1, types.List(text), text, text),
		},
	}
}

// A filePath is the arguments of a function of paths.
type filePath struct {
	text, separators string
	dropsExtension   bool
}

// pathKernel takes an option that is NULL, or a separator that it does not know, for the default, as DuckDB does.
func pathKernel(part func(filePath, *textWriter) string) kernelMaker {
	return nullWithFirst(writing(func(call *plan.Expr, w *textWriter) Kernel {
		return eachCell(func(c cell) error {
			p := filePath{text: c.str(0), separators: `/\`}
			for i := 1; i < len(c.args); i++ {
				switch {
				case call.Args[i].Type == types.Boolean:
					p.dropsExtension = c.int(i) != 0
				case c.str(i) == "forward_slash":
					p.separators = "/"
				case c.str(i) == "backslash":
					p.separators = `\`
				case c.str(i) == "system":
					p.separators = string(filepath.Separator)
				}
			}
			c.out.Strings()[c.row] = part(p, w)
			return w.err
		})
	}))
}

func fileName(p filePath, _ *textWriter) string {
	name := p.text[strings.LastIndexAny(p.text, p.separators)+1:]
	if p.dropsExtension {
		name, _, _ = strings.CutLast(name, ".")
	}
	return name
}

func folderPath(p filePath, _ *textWriter) string {
	last := strings.LastIndexAny(p.text, p.separators)
	if last == 0 && len(p.text) == 1 {
		return p.text
	}
	return p.text[:max(last, 0)]
}

func firstFolder(p filePath, _ *textWriter) string {
	first := strings.IndexAny(p.text, p.separators)
	if first == 0 {
		return p.text[:1]
	}
	return p.text[:max(first, 0)]
}

func pathParts(p filePath, w *textWriter) string {
	if strings.IndexAny(p.text, p.separators) == 0 {
		w.writeItem(p.text[:1])
	}
	for part := range strings.FieldsFuncSeq(p.text, func(r rune) bool { return strings.ContainsRune(p.separators, r) }) {
		w.writeItem(part)
	}
	return w.finish()
}
