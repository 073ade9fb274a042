package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/cluster"
)

var config = cluster.Config{Temporal: "localhost:7233", Store: "file:///shared/store"}

func ExampleClient_Work() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := cluster.Dial(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	err = client.Work(ctx, cluster.WorkerOptions{Allow: []string{"/shared/data"}})
	log.Print(errors.Join(err, client.Close()))
}

func ExampleClient_Cluster() {
	ctx := context.Background()
	client, err := cluster.Dial(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := shufsql.Open(shufsql.Options{Cluster: client.Cluster(cluster.QueryOptions{}), AllowDirs: []string{"/shared/data"}})
	if err != nil {
		log.Fatal(err)
	}
	rows, err := engine.Exec(ctx, "CREATE TABLE kinds AS SELECT kind, count(*) FROM '/shared/data/events' GROUP BY kind")
	fmt.Println(rows, errors.Join(err, engine.Close(), client.Close()))
}
