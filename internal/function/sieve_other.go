//go:build !amd64

package function

import "github.com/shufsql/shufsql/vector"

// canSift is false, since without vector instructions a sieve costs as much as the search.
const canSift = false

func sift(_ []int32, texts []string, _ string) []int32 { return vector.AllRows(len(texts)) }
