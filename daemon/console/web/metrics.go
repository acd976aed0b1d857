package web

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/wire"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	windows  prometheus.Counter
}

func newMetrics(store *db.DB) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), census(store))
	auto := promauto.With(registry)
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}),
		requests: auto.NewCounterVec(prometheus.CounterOpts{Name: "stillme_console_requests_total",
			Help: "Requests answered by this replica."}, []string{"route", "code"}),
		seconds: auto.NewHistogramVec(prometheus.HistogramOpts{Name: "stillme_console_request_seconds",
			Help: "Time to answer, without the replies that are held for idle clients."}, []string{"route"}),
		windows: auto.NewCounter(prometheus.CounterOpts{Name: "stillme_console_windows_total",
			Help: "Exam windows scored and stored by this replica."}),
	}
}

func (m *metrics) observe(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	if route != "POST "+wire.WaitPath {
		m.seconds.WithLabelValues(route).Observe(took.Seconds())
	}
}

// census counts the whole organisation at each scrape, so every replica gives the same figures.
func census(store *db.DB) prometheus.Collector {
	machines := prometheus.NewDesc("stillme_console_machines", "Fleet machines by state.", []string{"state"}, nil)
	running := prometheus.NewDesc("stillme_console_exams_running", "Exams in progress.", nil, nil)
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if _, totals, err := readFleet(ctx, store); err == nil {
			for _, s := range totals {
				out <- prometheus.MustNewConstMetric(machines, prometheus.GaugeValue, float64(s.Count), s.State)
			}
		}
		if exams, err := store.ExamsBetween(ctx, wire.Now(), wire.Now()); err == nil {
			out <- prometheus.MustNewConstMetric(running, prometheus.GaugeValue, float64(len(exams)))
		}
	})
}

// serveMetrics needs an admin's token, except on a console that is only its own machine's.
func (s *server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if local := s.URL == "" && r.Header.Get("X-Forwarded-For") == "" && s.address(r).IsLoopback(); !local {
		c := &call{ctx: r.Context(), w: w, r: r, api: true}
		if err := s.admit(c, admins); err != nil {
			s.fail(c, route{pattern: r.Pattern}, err)
			return
		}
	}
	s.metrics.handler.ServeHTTP(w, r)
}
