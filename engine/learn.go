package engine

import (
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

const (
	// ConditionLength is the number of keystrokes that BeginCondition learns.
	ConditionLength = 1000
	// saveEvery is the number of keystrokes between stores of the probation's count.
	saveEvery = 500
	// minCondition keystrokes make a usable condition.
	minCondition = 250
)

func (g *Guard) enrol(samples []profile.Sample) (s Signals) {
	if g.frozen {
		return 0
	}
	for _, sample := range samples {
		s |= Changed
		switch g.state.Profile.Enrol(sample) {
		case profile.SecondTypist:
			s |= SecondTypist
		case profile.Enrolled:
			s |= Enrolled
			g.state.Probation = ProbationLength
			g.Interrupt()
		}
	}
	return s
}

// serveProbation counts a block. Typing under suspicion does not count.
func (g *Guard) serveProbation() Signals {
	if g.state.Probation == 0 || g.frozen || g.suspicious {
		return 0
	}
	if g.state.Probation = max(0, g.state.Probation-encoder.Block); g.state.Probation == 0 {
		return ProbationOver | Changed
	}
	if g.state.Probation%saveEvery == 0 {
		return Changed
	}
	return 0
}

// learn takes a block's samples under each encoder.
func (g *Guard) learn(samples, newer []profile.Sample) (s Signals) {
	if g.candidate != nil && !g.frozen {
		for _, sample := range samples {
			g.candidate.Learn(sample)
		}
		if g.candidate.Keystrokes() >= ConditionLength {
			return g.EndCondition()
		}
		return 0
	}
	suspicion := g.state.Trust.Suspicion
	g.today.pass(samples, suspicion, g.suspicious, func(sample profile.Sample) {
		if !g.level.dropped() {
			g.recent.Nudge(sample)
			g.gallery.Refresh(0, sample.View)
		}
	})
	if g.frozen {
		return 0
	}
	if g.suspicious {
		g.drift.Reset()
	}
	g.current.keeping.pass(samples, suspicion, g.suspicious, func(sample profile.Sample) {
		if g.drift.Follow(g.state.Profile, sample) {
			s |= Changed
		}
	})
	if g.next != nil {
		s |= g.upgrade(newer)
	}
	return s
}

func (g *Guard) dropUnlearned() {
	g.today.drop()
	g.current.keeping.drop()
	if g.next != nil {
		g.next.keeping.drop()
	}
}

// BeginCondition is "That was me": it takes the next ConditionLength keystrokes
// on trust as another way that the owner types. The caller must have
// authenticated the owner, and should not lock until it ends.
func (g *Guard) BeginCondition() {
	if g.state.Profile.Ready() {
		g.Interrupt()
		g.clearSuspicion()
		g.candidate = new(profile.Condition)
	}
}

// EndCondition ends it early. The condition is kept if there was enough typing.
func (g *Guard) EndCondition() Signals {
	c := g.candidate
	if g.candidate = nil; c == nil || c.Keystrokes() < minCondition {
		return 0
	}
	g.state.Profile.AddCondition(*c)
	g.rebuild()
	g.clearSuspicion()
	return ConditionLearned | Changed
}

// UndoCondition drops the condition being learned, or else the newest added one.
// It reports whether there was any. Store the State afterwards.
func (g *Guard) UndoCondition() bool {
	p := g.state.Profile
	switch {
	case g.candidate != nil:
		g.candidate = nil
	case len(p.Conditions) > 1:
		p.Conditions = p.Conditions[:len(p.Conditions)-1]
		g.state.Successor = nil // it may have learned from that condition
		g.beginUpgrade()
		g.drift.Reset()
		g.Interrupt()
	default:
		return false
	}
	return true
}
