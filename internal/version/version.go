// Package version says which version of shufsql a program holds.
package version

import "runtime/debug"

const module = "github.com/shufsql/shufsql"

// String is what the Go toolchain stamped: a tag, or else one made of the commit's time and hash.
func String() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
