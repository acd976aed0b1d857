package engine

import "github.com/stillme/stillme/engine/profile"

// beginUpgrade starts or resumes a successor, if the profile's encoder is not
// the newest. Vectors cannot be translated and the keys are gone, so the
// successor enrols anew, from typing that the old profile is sure of.
func (g *Guard) beginUpgrade() {
	newest := g.config.Encoder
	if g.current.model.ID() == newest.ID() {
		g.state.Successor, g.next = nil, nil
		return
	}
	if p := g.state.Successor; p == nil || p.Ready() || p.Check(newest) != nil {
		g.state.Successor = profile.New(newest)
	}
	g.next = newLane(newest)
}

// upgrade teaches the successor, and hands over once it is ready.
func (g *Guard) upgrade(samples []profile.Sample) (s Signals) {
	g.next.keeping.pass(samples, g.state.Trust.Suspicion, g.suspicious, func(sample profile.Sample) {
		g.state.Successor.Enrol(sample)
		s |= Changed
	})
	if !g.state.Successor.Ready() {
		return s
	}
	// The successor knows one condition. Probation lets the others show, as alerts.
	if len(g.state.Profile.Conditions) > 1 {
		g.state.Probation = ProbationLength
	}
	g.state.Profile, g.state.Successor = g.state.Successor, nil
	g.current, g.next, g.window = g.next, nil, newWindow(g.next.model)
	g.drift.Reset()
	g.rebuild()
	return s | Upgraded
}
