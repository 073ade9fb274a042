// Package cluster tests and times shufsql-cluster as whole processes, beside real servers on loopback:
//
//	.ci/with-temporal .ci/with-s3 go test -C bench -tags integration -parallel 4 ./cluster
package cluster
