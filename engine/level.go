package engine

// drop is the fall in score that stops today's learning.
const drop = 0.7

// A level notices when scores fall below what they have been. A look-alike who
// takes over may raise no suspicion at first, and must not be followed.
type level struct {
	windows     int
	long, short float64 // running means, over about 1,000 and 100 keystrokes
}

func (l *level) add(score float64) {
	l.windows++
	l.long += (score - l.long) / float64(min(l.windows, 100))
	l.short += (score - l.short) / float64(min(l.windows, 8))
}

func (l *level) dropped() bool { return l.short < l.long-drop }
