package e2e

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db/dbtest"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/synth"
)

// TestKillingLosesAndDuplicatesNothing kills the only console on SQLite, and
// each of two replicas in turn on PostgreSQL, while clients send without pause.
func TestKillingLosesAndDuplicatesNothing(t *testing.T) {
	const students, kills, windowsBetweenKills = 12, 4, 150
	dbtest.Each(t, func(t *testing.T, database string) {
		replicas := []process{startConsole(t, "127.0.0.1:0", database)}
		if strings.HasPrefix(database, "postgres:") {
			replicas = append(replicas, startConsole(t, "127.0.0.1:0", database))
		}
		var clients []*wire.Client
		for _, p := range replicas {
			client, err := wire.NewClient(p.URL, "")
			must(t, err)
			defer client.Close()
			clients = append(clients, client)
		}
		admin := consoletest.Admin(t, replicas[0].Started)
		class, slips := admin.Class("Class", students)
		var devices []*consoletest.Device
		for i, slip := range slips {
			devices = append(devices, consoletest.Join(t, replicas[i%len(replicas)].URL, wire.Join{Code: slip.Code}).Register(synth.NewTypist(uint64(i))))
		}
		sitting := admin.StartExam(class)

		var acknowledged, retried atomic.Int64
		var finished atomic.Bool
		var typing sync.WaitGroup
		defer typing.Wait()
		defer finished.Store(true)
		sent := make([][]int64, students)
		for i, d := range devices {
			sample := consoletest.Samples(synth.NewTypist(uint64(i)).Type(80))[0]
			typing.Go(func() {
				for turn := i; !finished.Load(); {
					request := d.Number(wire.Item{Exam: sitting.ID, Sample: &sample})
					for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
						turn++ // as a load balancer would, so a retry goes to the other replica
						var orders wire.Orders
						if clients[turn%len(clients)].Call(t.Context(), wire.SyncPath, d.Secret, request, &orders) == nil {
							sent[i] = append(sent[i], orders.Acked)
							acknowledged.Add(1)
							break
						}
						retried.Add(1)
					}
				}
			})
		}
		for round := range kills + 1 {
			goal := acknowledged.Load() + windowsBetweenKills
			consoletest.Eventually(t, "windows flow", func() bool { return acknowledged.Load() >= goal })
			if victim := &replicas[round%len(replicas)]; round < kills {
				victim.kill()
				*victim = startConsole(t, victim.Address, database)
			}
		}
		finished.Store(true)
		typing.Wait()

		for i, slip := range slips {
			report := admin.Report(sitting, slip)
			var stored []int64
			for _, w := range report.Windows {
				stored = append(stored, w.Seq)
			}
			if !slices.Equal(stored, sent[i]) || report.Keystrokes != exam.Window*len(sent[i]) {
				t.Errorf("%s: acknowledged %v, stored %v, and counted %d keystrokes", slip.Name, sent[i], stored, report.Keystrokes)
			}
		}
		if t.Logf("%d windows, %d retries", acknowledged.Load(), retried.Load()); retried.Load() == 0 {
			t.Error("no request was caught by a kill")
		}
	})
}
