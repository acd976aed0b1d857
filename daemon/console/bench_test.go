package console_test

import (
	"flag"
	"testing"

	"github.com/stillme/stillme/daemon/console"
	"github.com/stillme/stillme/daemon/console/checkin"
	. "github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/synth"
)

var classSize = flag.Int("class", 500, "students in BenchmarkRequests")

// BenchmarkRequests times what each kind of user waits for, one request at a time, in a large class.
func BenchmarkRequests(b *testing.B) {
	c := Start(b, console.Options{})
	admin := Admin(b, c.Started)
	class, slips := admin.Class("Class", *classSize)
	var devices []*Device
	var people []exam.Person
	for i, slip := range slips {
		typist := synth.NewTypist(uint64(i))
		r := Registration(typist)
		devices = append(devices, Join(b, c.URL, wire.Join{Code: slip.Code}))
		devices[i].Post(Path(wire.RegisterPath), r, nil)
		person, _ := exam.ReadPerson(slip.ID, encoder.Default(), r.Profile)
		people = append(people, person)
		student := Student(b, c.URL, slip)
		for range checkin.Patterns {
			student.Post("/me/check-in", Fields{"keys": Presses(typist, class.Passage)}, nil)
		}
	}
	e := admin.StartExam(class)
	var requests []wire.Sync
	for i, d := range devices {
		requests = append(requests, d.Windows(e.ID, synth.NewTypist(uint64(i)).Type(400)))
		d.Sync(requests[i])
	}
	Student(b, c.URL, slips[0]).Post("/me/check-in", Fields{"keys": Presses(synth.Owner(), class.Passage)}, nil)
	next := 0
	b.Run("window", func(b *testing.B) {
		for b.Loop() {
			next = (next + 1) % len(devices)
			devices[next].Sync(devices[next].Number(requests[next].Items[0]))
		}
	})
	b.Run("check-in", func(b *testing.B) {
		for b.Loop() {
			next = (next + 1) % len(devices)
			typist := synth.NewTypist(uint64(next))
			typist.Type(int(wire.Now() % 100))
			Student(b, c.URL, slips[next]).Post("/me/check-in", Fields{"keys": Presses(typist, class.Passage)}, nil)
		}
	})
	for _, page := range [][2]string{{"board", "/exams/" + e.ID}, {"class", "/classes/" + class.ID},
		{"report", "/exams/" + e.ID + "/students/" + slips[0].ID}, {"csv", "/exams/" + e.ID + "/results.csv"}} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				if status, _ := admin.Do("GET", page[1], nil); status != 200 {
					b.Fatal(status)
				}
			}
		})
	}
	b.Run("prepare", func(b *testing.B) {
		for b.Loop() {
			exam.NewJudge(people).Prepare(b.Context())
		}
	})
}
