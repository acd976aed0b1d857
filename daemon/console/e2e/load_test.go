package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/db/dbtest"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/synth"
)

var (
	loadStudents = flag.Int("students", 5000, "students in BenchmarkLoad")
	loadClass    = flag.Int("class", 500, "students in each class")
	loadLength   = flag.Duration("typing", 40*time.Second, "how long they type")
)

// windowEvery is the time between a student's windows at five keystrokes a second.
const windowEvery = exam.Window * time.Second / 5

// BenchmarkLoad runs one console process, with the load on loopback from this
// one. Each student has their own connections, as real clients do, and one in
// fifty is a stand-in. Each class has a proctor watching its board. The exams
// start unannounced, all at once, and latency counts from when a window was due.
func BenchmarkLoad(b *testing.B) {
	windows := int(*loadLength / windowEvery)
	registrations, samples := make([]wire.Register, *loadClass), make([][]profile.Sample, *loadClass)
	for i := range registrations {
		typist := synth.NewTypist(uint64(i))
		registrations[i] = consoletest.Registration(typist)
		samples[i] = slices.DeleteFunc(consoletest.Samples(typist.Type(exam.Window*(windows+2))), func(s profile.Sample) bool { return s.View != encoder.Whole })
	}
	b.Run("sqlite", func(b *testing.B) { load(b, dbtest.SQLite(b), registrations, samples, windows) })
	b.Run("postgres", func(b *testing.B) { load(b, dbtest.Postgres(b), registrations, samples, windows) })
}

type latencies struct {
	sync.Mutex
	all []time.Duration
}

func (l *latencies) add(since time.Time) {
	took := time.Since(since)
	l.Lock()
	defer l.Unlock()
	l.all = append(l.all, took)
}

func (l *latencies) report(b *testing.B, name string) {
	slices.Sort(l.all)
	for _, percentile := range []int{50, 99} {
		b.ReportMetric(l.all[len(l.all)*percentile/100].Seconds()*1000, fmt.Sprintf("%s-p%d-ms", name, percentile))
	}
}

func load(b *testing.B, database string, registrations []wire.Register, samples [][]profile.Sample, windows int) {
	p := startConsole(b, "127.0.0.1:0", database)
	admin := consoletest.Admin(b, p.Started)
	ctx, cancel := context.WithCancel(b.Context())
	var typing, watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	var uploads, boards latencies
	var failed sync.Once
	var classes []db.Class
	for c := range *loadStudents / *loadClass {
		class, slips := admin.Class(fmt.Sprint("Class ", c), *loadClass)
		classes = append(classes, class)
		for i, slip := range slips {
			client, err := wire.NewClient(p.URL, "")
			must(b, err)
			defer client.Close()
			var joined wire.Joined
			must(b, client.Call(ctx, wire.JoinPath, "", wire.Join{Code: slip.Code}, &joined))
			must(b, client.Call(ctx, wire.RegisterPath, joined.Token, registrations[i], nil))
			if i%50 == 1 {
				i--
			}
			s := &student{b, &failed, client, joined.Token, make(chan struct{})}
			watching.Go(func() { s.wait(ctx) })
			typing.Go(func() { s.sit(ctx, samples[i][:windows], &uploads) })
		}
	}
	busy := metric(admin, "process_cpu_seconds_total")
	b.ResetTimer()
	var exams []db.Exam
	for _, class := range classes {
		e := admin.StartExam(class)
		exams = append(exams, e)
		proctor := consoletest.NewCaller(b, p.URL)
		proctor.Header.Set("Authorization", "Bearer "+admin.Token("/account/tokens", consoletest.Fields{"label": "board"}))
		watching.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Second) {
				start := time.Now()
				if status, _ := proctor.Do("GET", "/exams/"+e.ID, nil); status != http.StatusOK {
					b.Errorf("the board answered %d", status)
				}
				boards.add(start)
			}
		})
	}
	typing.Wait()
	b.StopTimer()
	b.ReportMetric((metric(admin, "process_cpu_seconds_total")-busy)/b.Elapsed().Seconds(), "console-cores")
	cancel()
	watching.Wait()

	counted := 0
	for _, e := range exams {
		var board evidence.Board
		admin.Get("/exams/"+e.ID, &board)
		for _, row := range board.Rows {
			counted += row.Keystrokes / exam.Window
		}
	}
	if counted != len(uploads.all) {
		b.Errorf("%d windows were acknowledged and %d counted", len(uploads.all), counted)
	}
	uploads.report(b, "window")
	boards.report(b, "board")
	b.ReportMetric(float64(counted), "windows")
	b.ReportMetric(metric(admin, "process_resident_memory_bytes")/1e6, "console-MB")
}

func metric(admin *consoletest.Caller, name string) (value float64) {
	_, text := admin.Do("GET", "/metrics", nil)
	for line := range strings.Lines(text) {
		if _, err := fmt.Sscanf(line, name+" %g", &value); err == nil {
			break
		}
	}
	return value
}

type student struct {
	b      *testing.B
	failed *sync.Once
	client *wire.Client
	token  string
	begun  chan struct{}
}

// wait holds a request open throughout, and closes begun at the first new orders.
func (s *student) wait(ctx context.Context) {
	w, begin := wire.Wait{Revision: 1}, sync.OnceFunc(func() { close(s.begun) })
	defer begin()
	for s.client.Call(ctx, wire.WaitPath, s.token, w, &w) == nil {
		if w.Revision > 1 {
			begin()
		}
	}
}

func (s *student) sit(ctx context.Context, samples []profile.Sample, uploads *latencies) {
	<-s.begun
	send := func(items ...wire.Item) (orders wire.Orders) {
		if err := s.client.Call(ctx, wire.SyncPath, s.token, wire.Sync{Now: wire.Now(), State: "protecting", Items: items}, &orders); err != nil {
			s.failed.Do(func() { s.b.Error(err) })
		}
		return orders
	}
	due := time.Now().Add(rand.N(windowEvery)) // students begin to type within ten seconds
	for _, e := range send().Exams {
		for i := range samples {
			due = due.Add(windowEvery)
			time.Sleep(time.Until(due))
			send(wire.Item{Seq: int64(i + 1), At: wire.Now(), Exam: e.ID, Sample: &samples[i]})
			uploads.add(due)
		}
	}
}
