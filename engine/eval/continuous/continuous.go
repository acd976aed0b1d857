// Package continuous measures the whole pipeline under the default policy: how
// often it locks an owner out, and how soon it locks out somebody else.
package continuous

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/trust"
)

// A takeover is the owner's first OwnerLength text keystrokes, then the
// intruder's first IntruderLength.
const (
	OwnerLength    = 200
	IntruderLength = 1000
)

// A User has sessions to enrol from, and other sessions to test with.
type User struct {
	Name      string
	Enrolment [][]stroke.Keystroke
	Tests     [][]stroke.Keystroke
}

// Options change a run. The zero Options is the default policy.
type Options struct {
	Sensitivity trust.Sensitivity
	// Encoder is nil for the built-in one.
	Encoder *encoder.Model
	// Disguise, if set, rewrites each intruder's typing.
	Disguise func(intruder int, typed []stroke.Keystroke) []stroke.Keystroke
	// Progress, if set, is called from any goroutine as each user is done.
	Progress func()
}

// Run plays each user's tests against their own profile, and every other user's
// as a takeover. After a lock it goes on as after an unlock.
func Run(users []User, o Options) (Result, error) {
	if o.Encoder == nil {
		o.Encoder = encoder.Default()
	}
	users = slices.DeleteFunc(slices.Clone(users), func(u User) bool { return len(opening(u.Tests, 1)) == 0 })
	if len(users) == 0 {
		return Result{}, errors.New("no user has a session left to test after enrolment")
	}
	intruders := make([][]stroke.Keystroke, len(users))
	for i, u := range users {
		intruders[i] = opening(u.Tests, IntruderLength)
		if o.Disguise != nil {
			intruders[i] = o.Disguise(i, intruders[i])
		}
	}
	owners := make([]Owner, len(users))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, u := range users {
		group.Go(func() (err error) {
			owners[i], err = measure(u, slices.Delete(slices.Clone(intruders), i, i+1), o)
			if o.Progress != nil {
				o.Progress()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	return summarise(owners, o.Sensitivity), nil
}

func measure(u User, intruders [][]stroke.Keystroke, o Options) (Owner, error) {
	owner := Owner{Name: u.Name}
	state := engine.State{Profile: engine.Profile(o.Encoder, u.Enrolment...)}
	if !state.Profile.Ready() {
		return owner, fmt.Errorf("user %q has too few keystrokes to enrol", u.Name)
	}
	config := engine.Config{Sensitivity: o.Sensitivity, Encoder: o.Encoder}
	traced := config
	traced.OnScore = func(score float64) { owner.scores = append(owner.scores, score) }
	stored := state
	for _, session := range u.Tests { // each after a restart, which keeps only the State
		g, err := engine.NewGuard(stored, traced)
		if err != nil {
			return owner, err
		}
		for _, k := range session {
			owner.count(k, play(g, k))
		}
		stored = g.State()
	}

	own := opening(u.Tests, OwnerLength)
	for _, intruder := range intruders {
		g, err := engine.NewGuard(state, config)
		if err != nil {
			return owner, err
		}
		owner.takeovers = append(owner.takeovers, takeOver(g, own, intruder))
	}
	return owner, nil
}

func play(g *engine.Guard, k stroke.Keystroke) engine.Signals {
	s := g.Keystroke(k)
	if s.Has(engine.Lock) {
		g.Unlocked()
	}
	return s
}

// A takeover holds the intruder's text keystrokes until the first alert and the
// lock, or never for what did not happen.
type takeover struct {
	alert, lock int
	curve       []Point
}

const never = IntruderLength + 1

func takeOver(g *engine.Guard, own, intruder []stroke.Keystroke) takeover {
	t := takeover{alert: never, lock: never}
	n := -len(stroke.Text(own))
	for i, k := range join(own, intruder) {
		if k.Key.IsText() {
			n++
		}
		s := play(g, k)
		if i >= len(own) && s.Has(engine.Alert|engine.Lock) {
			t.alert = min(t.alert, n)
		}
		if i >= len(own) && s.Has(engine.Lock) {
			t.lock, t.curve = n, append(t.curve, Point{n, 0})
			break
		}
		if k.Key.IsText() && n%encoder.Block == 0 {
			t.curve = append(t.curve, Point{n, g.Status().Trust})
		}
	}
	return t
}

// opening gives the sessions up to their nth text keystroke, on one clock.
func opening(sessions [][]stroke.Keystroke, n int) (all []stroke.Keystroke) {
	for _, session := range sessions {
		end := 0
		for ; end < len(session) && n > 0; end++ {
			if session[end].Key.IsText() {
				n--
			}
		}
		all = join(all, session[:end])
	}
	return all
}

// join gives a, then b after a pause.
func join(a, b []stroke.Keystroke) []stroke.Keystroke {
	all := slices.Concat(a, b)
	if len(a) > 0 && len(b) > 0 {
		shift := a[len(a)-1].Release + 5*time.Second - b[0].Press
		for i := len(a); i < len(all); i++ {
			all[i].Press += shift
			all[i].Release += shift
		}
	}
	return all
}
