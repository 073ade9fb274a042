package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/remote"
)

// The defaults of a Config.
const (
	DefaultNamespace = "default"
	DefaultTaskQueue = "shufsql"
)

// partingTimeout keeps an outage of Temporal from holding up a client that is done with a query.
const partingTimeout = 5 * time.Second

// A Config names a cluster. Its clients and workers must agree on Temporal, Namespace, TaskQueue and Store.
type Config struct {
	// Temporal is the HOST:PORT of a Temporal server. It is required.
	Temporal string
	// Namespace is Temporal's.
	Namespace string
	// TaskQueue tells apart the clusters in one namespace.
	TaskQueue string
	// TLS, if it is set, secures the connection to Temporal.
	TLS *tls.Config
	// APIKey is sent to Temporal, and only over TLS, which it turns on.
	APIKey string
	// Store is a gocloud.dev/blob URL: s3://, or file:// on a disk that all share. It is required.
	Store string
	// Logger is slog's default unless it is set.
	Logger *slog.Logger
}

// A Client is a connection to a cluster's Temporal server and store. It is safe for concurrent use.
type Client struct {
	temporal client.Client
	store    *remote.Store
	queue    string
	logger   *slog.Logger
}

// Dial returns a client, which must be closed.
func Dial(ctx context.Context, config Config) (*Client, error) {
	if config.Temporal == "" || config.Store == "" {
		return nil, fmt.Errorf("%w: a cluster needs the address of Temporal and the URL of a store", shufsql.ErrSetting)
	}
	c := &Client{queue: cmp.Or(config.TaskQueue, DefaultTaskQueue), logger: cmp.Or(config.Logger, slog.Default())}
	options := client.Options{
		HostPort: config.Temporal, Namespace: cmp.Or(config.Namespace, DefaultNamespace), Logger: log.NewStructuredLogger(c.logger),
		ConnectionOptions: client.ConnectionOptions{TLS: config.TLS},
	}
	if config.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(config.APIKey)
	}
	var err error
	if c.store, err = remote.OpenStore(ctx, config.Store); err != nil {
		return nil, err
	}
	if c.temporal, err = client.DialContext(ctx, options); err != nil {
		return nil, errors.Join(fmt.Errorf("connecting to Temporal at %s: %w", config.Temporal, err), c.store.Close())
	}
	return c, nil
}

// Close releases the connections. The engines and workers that use them must have ended.
func (c *Client) Close() error {
	c.temporal.Close()
	return c.store.Close()
}

// Cancel stops a query, or drops its unread result, and removes its objects.
func (c *Client) Cancel(ctx context.Context, id string) error {
	// A query that is damaged or of another version cannot be read, but is stopped and removed all the same.
	_, _, unread := (&remote.Client{Store: c.store}).Describe(ctx, id)
	described, err := c.temporal.DescribeWorkflow(ctx, workflowID(id), "")
	running := err == nil && described.WorkflowCloseTime == nil
	if err := c.abandon(ctx, id); err != nil || running || !errors.Is(unread, remote.ErrGone) {
		return err
	}
	return unread
}

// abandon needs no worker. Attempts that are still running remove what they go on to write.
func (c *Client) abandon(ctx context.Context, id string) error {
	asking, cancel := context.WithTimeout(ctx, partingTimeout)
	defer cancel()
	err := c.temporal.CancelWorkflow(asking, workflowID(id), "")
	if isNotFound(err) {
		err = nil
	}
	return errors.Join(err, c.store.Remove(ctx, id))
}

// Sweep removes the objects of queries that ended at least age ago and were never read, and returns their ids.
// The age of a query that Temporal does not know counts from its submission.
func (c *Client) Sweep(ctx context.Context, age time.Duration) (removed []string, _ error) {
	queries, err := c.store.Queries(ctx)
	if err != nil {
		return nil, err
	}
	for _, query := range queries {
		idleSince := query.Submitted
		switch described, err := c.temporal.DescribeWorkflow(ctx, workflowID(query.ID), ""); {
		case isNotFound(err):
		case err != nil:
			return removed, fmt.Errorf("asking Temporal about query %s: %w", query.ID, err)
		case described.WorkflowCloseTime == nil:
			continue
		default:
			idleSince = *described.WorkflowCloseTime
		}
		if time.Since(idleSince) < age {
			continue
		}
		if err := c.store.Remove(ctx, query.ID); err != nil {
			return removed, err
		}
		removed = append(removed, query.ID)
	}
	return removed, nil
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}
