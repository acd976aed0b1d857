package link

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/synth"
)

const windowField = `"sample":`

func TestWindowsAreSentOnlyInAnExamWhichNeitherLocksNorTeaches(t *testing.T) {
	n := newNetwork(t)
	class, slips := n.admin.Class("Class", 1)
	c := newComputer(t, false, "").enrol()
	if joined := call[Class](c, MethodJoin, JoinParams{n.URL, slips[0].Code}); !joined.Registered || joined.Student != "Student 01" {
		t.Fatalf("joined: %+v", joined)
	}
	c.write(c.owner.Type(400))
	c.await("the student is ready", func(c Class) bool { return c.Ready })
	if n.count(windowField) != 0 {
		t.Error("windows were sent before the exam")
	}

	exam := n.admin.StartExam(class)
	c.awaitEvents(api.EventHold, 1)
	learned := func() (state engine.State) {
		must(t, json.Unmarshal(call[api.Profile](c, api.MethodProfile, nil).State, &state))
		return state
	}
	before := learned()
	c.write(c.owner.Type(2000))
	c.write(synth.Stranger().Type(500))
	robot := c.owner.Type(600)
	for i := range robot {
		robot[i].Press = time.Duration(i) * 4 * time.Millisecond
		robot[i].Release = robot[i].Press + time.Millisecond
	}
	c.write(robot)
	consoletest.Eventually(t, "the stand-in and the robot are reported", func() bool {
		r := n.admin.Report(exam, slips[0])
		return r.Status == evidence.Flagged && len(r.Injections) == 1
	})
	if c.locks.Load() != 0 || !before.Profile.Ready() || !reflect.DeepEqual(before.Profile, learned().Profile) {
		t.Errorf("the exam locked %d times, or changed the profile", c.locks.Load())
	}

	n.admin.Post("/exams/"+exam.ID+"/end", nil, nil)
	c.awaitEvents(api.EventHoldEnded, 1)
	c.await("the queue is empty", func(c Class) bool { return c.Queued == 0 })
	sent := n.count(windowField)
	c.write(synth.Stranger().Type(400))
	consoletest.Eventually(t, "the stranger is locked out again", func() bool { return c.locks.Load() > 0 })
	if c.stop(); n.count(windowField) != sent {
		t.Error("windows were sent after the exam")
	}
}

func TestTheQueueSurvivesOutagesAndRestarts(t *testing.T) {
	n := newNetwork(t)
	class, slips := n.admin.Class("Class", 1)
	c := newComputer(t, false, "").enrol()
	call[Class](c, MethodJoin, JoinParams{n.URL, slips[0].Code})
	exam := n.admin.StartExam(class)
	c.awaitEvents(api.EventHold, 1)

	n.loseReplies.Store(true)
	c.write(c.owner.Type(240))
	consoletest.Eventually(t, "windows are sent twice", func() bool { return n.lost.Load() >= 2 })
	n.down.Store(true)
	n.loseReplies.Store(false)
	c.restart()
	c.awaitEvents(api.EventHold, 2) // with no console to ask
	c.write(c.owner.Type(240))
	c.await("both lots are queued", func(c Class) bool { return c.Queued == 8 && !c.Connected })
	c.restart()
	n.down.Store(false)
	c.await("the queue is delivered", func(c Class) bool { return c.Queued == 0 })
	if r := n.admin.Report(exam, slips[0]); len(r.Windows) != 8 {
		t.Errorf("%d windows were stored, want 8", len(r.Windows))
	}
}

func TestTheServiceSuspendsLocksOnlyForANamedConsole(t *testing.T) {
	n := newNetwork(t)
	for policyText, wantLock := range map[string]bool{"": true, fmt.Sprintf("console.exam_urls = [%q]", n.URL+"/"): false} {
		class, slips := n.admin.Class("Class", 1)
		c := newComputer(t, true, policyText).enrol()
		if joined := call[Class](c, MethodJoin, JoinParams{n.URL, slips[0].Code}); joined.MayLock != wantLock {
			t.Errorf("policy %q: the student was told MayLock=%v", policyText, joined.MayLock)
		}
		n.admin.StartExam(class)
		c.awaitEvents(api.EventHold, 1)
		if held := call[api.Status](c, api.MethodStatus, nil).LocksHeld; (held == "") != wantLock {
			t.Errorf("policy %q: locks held by %q", policyText, held)
		}
		if c.write(synth.Stranger().Type(400)); wantLock {
			consoletest.Eventually(t, "it locks", func() bool { return c.locks.Load() > 0 })
		} else if c.stop(); c.locks.Load() > 0 {
			t.Error("it locked in a named console's exam")
		}
	}
}

func TestRegistrationComesFromEverydayTypingAndIsReplacedOnlyByNewTyping(t *testing.T) {
	n := newNetwork(t)
	class, slips := n.admin.Class("Class", 1)
	c := newComputer(t, false, "")
	if call[Class](c, MethodJoin, JoinParams{n.URL, slips[0].Code}).Registered {
		t.Fatal("registered with no typing")
	}
	c.write(c.owner.Type(2000))
	c.await("the learned profile is registered", func(c Class) bool { return c.Registered })

	n.admin.Post("/students/"+slips[0].ID+"/reopen", nil, nil)
	c.await("the client learns of it", func(c Class) bool { return !c.Registered && c.Progress == 0 })
	supervised := synth.Stranger()
	c.write(supervised.Type(1000))
	c.restart()
	c.await("the draft is kept", func(c Class) bool { return c.Connected && c.Progress > 0.5 && !c.Registered })
	c.write(supervised.Type(1000))
	c.await("the draft is registered", func(c Class) bool { return c.Registered })
	exam := n.admin.StartExam(class)
	c.awaitEvents(api.EventHold, 1)
	c.write(supervised.Type(440))
	consoletest.Eventually(t, "the new typist passes", func() bool { return n.admin.Report(exam, slips[0]).Status == evidence.Consistent })
}

func TestARegistrationOutlivesAnUpgrade(t *testing.T) {
	// The earlier release's weights differ in the last bit of one number.
	file := bytes.Clone(encoder.Default().File())
	file[len(file)-4] ^= 1
	earlier, err := encoder.Load(file)
	must(t, err)
	n := newNetwork(t)
	store, err := db.Open(t.Context(), n.database)
	must(t, err)
	must(t, errors.Join(store.KeepEncoder(t.Context(), earlier.ID(), file), store.Close()))
	class, slips := n.admin.Class("Class", 1)
	c := newComputer(t, false, "").enrol()
	registered, err := json.Marshal(engine.Profile(earlier, c.owner.Type(1600)))
	must(t, err)
	consoletest.Join(t, n.URL, wire.Join{Code: slips[0].Code}).Post(consoletest.Path(wire.RegisterPath), wire.Register{Encoder: earlier.ID(), Profile: registered}, nil)

	if joined := call[Class](c, MethodJoin, JoinParams{n.URL, slips[0].Code}); !strings.Contains(joined.Unfit, "another version") {
		t.Errorf("a computer that never had those weights: %+v", joined)
	}
	u := c.daemon.Users()[0]
	names, err := u.Names(classesShelf)
	must(t, err)
	must(t, save(u, encoderShelf+strings.TrimPrefix(names[0], classesShelf), file)) // as registering did
	c.restart()
	exam := n.admin.StartExam(class)
	c.awaitEvents(api.EventHold, 1)
	c.write(c.owner.Type(440))
	consoletest.Eventually(t, "the student passes", func() bool { return n.admin.Report(exam, slips[0]).Status == evidence.Consistent })
}

func TestLeavingForgettingAndRevoking(t *testing.T) {
	n := newNetwork(t)
	c := newComputer(t, false, "").enrol()
	var students []db.Slip
	for _, name := range []string{"Left", "Revoked"} {
		class, slips := n.admin.Class(name, 1)
		call[Class](c, MethodJoin, JoinParams{n.URL, slips[0].Code})
		n.admin.StartExam(class)
		students = append(students, slips...)
	}
	c.awaitEvents(api.EventHold, 2)
	if left := call[[]Class](c, MethodLeave, LeaveParams{"left"}); len(left) != 1 || !left[0].Connected {
		t.Errorf("left %+v", left)
	}
	var student db.Student
	if n.admin.Get("/students/"+students[0].ID, &struct{ Client *db.Client }{&student.Client}); student.Client.Seen != 0 {
		t.Error("the console was not told")
	}
	n.admin.Post("/students/"+students[1].ID+"/code", nil, nil)
	c.write(c.owner.Type(100))
	c.await("the client learns it was revoked", func(c Class) bool { return strings.Contains(c.Trouble, "no longer knows") })
	c.awaitEvents(api.EventHoldEnded, 2)

	call[api.Status](c, api.MethodForget, nil)
	consoletest.Eventually(t, "the classes are forgotten", func() bool { return len(call[[]Class](c, MethodClasses, nil)) == 0 })
	if other := call[api.Export](c, api.MethodExport, nil).Other; len(other) != 0 {
		t.Errorf("still held: %v", slices.Collect(maps.Keys(other)))
	}
}

func TestAMachineJoinsTheFleetFromItsPolicy(t *testing.T) {
	n := newNetwork(t)
	token := n.admin.Token("/fleet/tokens", consoletest.Fields{"label": "Laptops"})
	c := newComputer(t, true, "")
	c.setPolicy(fmt.Sprintf("[console]\nurl = %q\ntoken = %q\n", n.URL, token))
	awaitFleet := func(state string, locks int) {
		t.Helper()
		consoletest.Eventually(t, "the fleet shows "+state, func() bool {
			var fleet struct {
				Machines []db.Machine
				Locks    []db.Event `json:"recent_locks"`
			}
			n.admin.Get("/fleet", &fleet)
			return len(fleet.Machines) == 1 && fleet.Machines[0].State == state && len(fleet.Locks) == locks
		})
	}
	awaitFleet("off", 0)
	c.enrol()
	awaitFleet("protecting", 0)

	n.down.Store(true)
	for stranger := synth.Stranger(); c.locks.Load() == 0; time.Sleep(10 * time.Millisecond) {
		c.write(stranger.Type(10)) // protection needs no console
	}
	c.awaitEvents(api.EventLock, 1)
	c.restart()
	n.down.Store(false)
	awaitFleet(string(call[api.Status](c, api.MethodStatus, nil).State), 1)
	c.stop()
	awaitFleet("off", 1)

	var fleet struct{ Machines []db.Machine }
	n.admin.Get("/fleet", &fleet)
	n.admin.Post("/machines/"+fleet.Machines[0].ID+"/erase", nil, nil)
	c.start()
	consoletest.Eventually(t, "an erased machine comes back", func() bool { n.admin.Get("/fleet", &fleet); return len(fleet.Machines) == 1 })
	if n.count("vector")+n.count("views") != 0 {
		t.Error("a fleet machine sent vectors")
	}
}
