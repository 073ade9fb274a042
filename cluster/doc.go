// Package cluster runs shufsql's queries on many machines. Temporal queues, retries and remembers the work,
// and an object store holds the plans, the shuffle and the results.
//
// [Dial] connects to both. Then [Client.Work] makes the process a worker, and [Client.Cluster] gives the option
// with which an engine runs its queries on the workers.
package cluster
