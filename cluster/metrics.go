package cluster

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/shufsql/shufsql/internal/remote"
)

// metrics are one worker's.
type metrics struct {
	prometheus.Collector
	seconds  *prometheus.HistogramVec
	restores prometheus.Counter
}

func newMetrics(store func() remote.StoreCounts, heldBytes func() int64) *metrics {
	all := prometheus.NewRegistry()
	m := &metrics{
		Collector: all,
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "shufsql_activity_seconds", Help: "How long activities ran.", Buckets: prometheus.ExponentialBuckets(0.01, 4, 9),
		}, []string{"activity", "outcome"}),
		restores: prometheus.NewCounter(prometheus.CounterOpts{Name: "shufsql_restores_total", Help: "Tasks run again for a lost segment."}),
	}
	ofStore := func(name, help string, count func() int64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "shufsql_store_" + name + "_total", Help: help}, func() float64 { return float64(count()) })
	}
	all.MustRegister(m.seconds, m.restores,
		ofStore("reads", "Reads from the store.", func() int64 { return store().Reads }),
		ofStore("read_bytes", "Bytes read from the store.", func() int64 { return store().ReadBytes }),
		ofStore("writes", "Objects written to the store.", func() int64 { return store().Writes }),
		ofStore("written_bytes", "Bytes written to the store.", func() int64 { return store().WrittenBytes }),
		ofStore("retries", "Requests to the store that were sent again.", func() int64 { return store().Retries }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "shufsql_pool_held_bytes", Help: "Memory in use in the worker's pool."},
			func() float64 { return float64(heldBytes()) }),
	)
	return m
}
