// Package engine turns one user's keystrokes into verdicts. It is pure
// computation: it touches no file, clock or network.
//
// A Guard is the whole pipeline. It pairs key events, sets aside what is not
// text, encodes sliding windows, scores them with pairwise ECkNN, adds up the
// evidence, and learns. Which keys were pressed stays in memory for one window.
package engine

import (
	"math"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/trust"
	"github.com/stillme/stillme/engine/verify"
)

// A Guard watches one user's typing. One goroutine owns it. Once its profile is
// ready and warm, it allocates nothing.
type Guard struct {
	config Config
	state  State
	frozen bool

	pairer stroke.Pairer
	filter stroke.Filter
	window *window
	// current runs the profile's encoder, and next a newer one, if there is one.
	current, next *lane
	// gallery scores against recent, which learns what today lets through.
	gallery *verify.Gallery
	recent  *profile.Profile
	today   quarantine

	level      level
	suspicious bool
	candidate  *profile.Condition // being learned for "That was me"
	drift      profile.Drift
	stored     float64 // the suspicion at the last Changed
}

// A lane is the part of the pipeline that belongs to one encoder.
type lane struct {
	model *encoder.Model
	*cutter
	keeping quarantine
}

func newLane(m *encoder.Model) *lane {
	return &lane{model: m, cutter: newCutter(m), keeping: newQuarantine(m, forKeeping)}
}

// NewGuard resumes from a state, which it copies.
func NewGuard(s State, c Config) (*Guard, error) {
	if c.Encoder == nil {
		c.Encoder = encoder.Default()
	}
	g := &Guard{config: c, state: s.clone()}
	if g.state.Profile == nil {
		g.state.Profile = profile.New(c.Encoder)
	}
	m, err := c.model(g.state.Profile)
	if err != nil {
		return nil, err
	}
	if err := g.state.Profile.Check(m); err != nil {
		return nil, err
	}
	g.current, g.window = newLane(m), newWindow(m)
	g.beginUpgrade()
	g.rebuild()
	g.stored = s.Trust.Suspicion
	g.suspicious = s.Trust.Level(c.Sensitivity) >= trust.Alert
	return g, nil
}

// rebuild starts scoring afresh from the stored profile.
func (g *Guard) rebuild() {
	g.today = newQuarantine(g.current.model, forToday)
	g.dropUnlearned()
	g.level = level{}
	g.recent = g.state.Profile.Clone()
	g.gallery = verify.OpenSet(g.current.model, []*profile.Profile{g.recent}, nil)
}

// Key takes a press or a release.
func (g *Guard) Key(e stroke.Event) (s Signals) {
	for _, k := range g.pairer.Push(e) {
		s |= g.Keystroke(k)
	}
	return s
}

// Keystroke is Key for the keystrokes of a recording, in press order.
func (g *Guard) Keystroke(k stroke.Keystroke) (s Signals) {
	text, injection := g.filter.Push(k)
	for _, k := range text {
		s |= g.text(k)
	}
	if injection {
		s |= Injection
		if g.state.Profile.Ready() {
			g.state.Trust.Suspicion = g.config.Sensitivity.LockPoint()
			g.dropUnlearned()
			s |= g.decide()
		}
	}
	if s.Has(Changed) {
		g.stored = g.state.Trust.Suspicion
	}
	return s
}

func (g *Guard) text(k stroke.Keystroke) Signals {
	block, samples := g.current.push(k)
	if !g.state.Profile.Ready() {
		return g.enrol(samples)
	}
	var newer []profile.Sample
	if g.next != nil {
		_, newer = g.next.push(k)
	}
	if block == nil {
		return 0
	}
	pool := g.window.slide(block)
	if pool == nil {
		return g.learn(samples, newer)
	}
	var score [1]float64
	g.gallery.ScoreAll(g.current.reader.Read(pool), verify.Auto, score[:])
	if g.config.OnScore != nil {
		g.config.OnScore(score[0])
	}
	g.state.Trust.Add(score[0], encoder.Block)
	g.level.add(score[0])
	s := g.decide()
	s |= g.serveProbation()
	if s |= g.learn(samples, newer); s.Has(ConditionLearned) {
		s &^= Alert | Lock // they were the verdict of the profile without it
	}
	return s
}

// decide turns the suspicion into signals.
func (g *Guard) decide() (s Signals) {
	t, lockPoint := &g.state.Trust, g.config.Sensitivity.LockPoint()
	level := t.Level(g.config.Sensitivity)
	switch {
	case level >= trust.Alert && !g.suspicious:
		g.suspicious, s = true, Alert|Changed
	case t.Suspicion == 0 && g.suspicious:
		g.suspicious, s = false, Cleared|Changed
	}
	if level == trust.Lock {
		// Stepping back to the alert makes the next Lock wait for fresh evidence,
		// and bounds what the owner has to type off.
		t.Suspicion = g.config.Sensitivity.AlertPoint()
		s |= Lock | Changed
		if g.state.Probation > 0 {
			g.state.Probation = ProbationLength
		}
	}
	// A restart must not shed suspicion, nor bring back what has been cleared.
	if math.Abs(t.Suspicion-g.stored) > lockPoint/4 || t.Suspicion == 0 && g.stored > 0 {
		s |= Changed
	}
	return s
}

// State gives a copy of what must be stored.
func (g *Guard) State() State {
	s := g.state.clone()
	// Overlapping windows made the figure, so its fine digits stay behind.
	s.Trust.Suspicion = math.Ceil(s.Trust.Suspicion*4) / 4
	return s
}

// Status sums up the guard.
func (g *Guard) Status() Status {
	p := g.state.Profile
	return Status{
		Learning: !p.Ready(), Progress: p.Progress(),
		Probation: g.state.Probation > 0, ProbationLeft: g.state.Probation,
		Suspicious: g.suspicious, Trust: g.state.Trust.Trust(g.config.Sensitivity),
		Conditions: len(p.Conditions), LearningCondition: g.candidate != nil,
		Upgrading: g.next != nil, Keystrokes: p.Keystrokes(),
	}
}

// Interrupt forgets the keys in memory and today's typing, for a locked screen,
// a pause or lost capture. The suspicion stays.
func (g *Guard) Interrupt() {
	g.pairer = stroke.Pairer{}
	g.filter.Forget()
	g.window.forget()
	g.current.forget()
	if g.next != nil {
		g.next.forget()
	}
	g.rebuild() // the owner may come back on another keyboard
}

// Unlocked starts afresh after the system has checked the owner's password.
// Store the State afterwards.
func (g *Guard) Unlocked() {
	g.Interrupt()
	g.filter = stroke.Filter{}
	g.clearSuspicion()
}

func (g *Guard) clearSuspicion() { g.state.Trust.Suspicion, g.stored, g.suspicious = 0, 0, false }

// SetSensitivity changes the thresholds from the next window on.
func (g *Guard) SetSensitivity(s trust.Sensitivity) { g.config.Sensitivity = s }

// Freeze stops or resumes changes to the profile. A frozen guard scores as before.
func (g *Guard) Freeze(frozen bool) {
	g.frozen = frozen
	g.dropUnlearned()
}
