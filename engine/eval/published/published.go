// Package published implements the methods that stillme is compared with: those
// of Buza's ECkNN paper (2016), those of the One-handed Keystroke Biometric
// Identification Competition (Monaco et al., 2015), and ITAD. The daemon uses
// none of them. docs/methods.md lists the choices that the papers leave open.
package published

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/stroke"
)

// Methods gives every published method. The options apply to those based on DTW.
func Methods(o DTWOptions) []method.Method {
	return []method.Method{
		{Name: "ecknn-dtw", Train: o.trainer(ecknnPaper), NeedsRivals: true},
		{Name: "knn-dtw", Train: o.trainer(knnPaper), NeedsRivals: true},
		{Name: "1nn-dtw", Train: o.trainer(nearestOnly), NeedsRivals: true},
		{Name: "manhattan", Train: trainManhattan, NeedsRivals: true},
		{Name: "coupling", Train: trainCoupling, NeedsRivals: true, ToldTheHand: true},
		{Name: "forest", Train: trainForest, NeedsRivals: true, ToldTheHand: true},
		{Name: "ngraph", Train: trainNgraph, NeedsRivals: true},
		{Name: "itad", Train: trainITAD},
	}
}

// A gallery numbers the people and then the rivals of a task, and holds their
// text keystrokes.
type gallery struct {
	*method.Task
	everyone []method.Enrolment
	people   int
	// opponents is the first of those whom every model may know: the people of
	// a closed set, or else the rivals.
	opponents int
	// length is that of a training pattern, and repetitions tells whether the
	// people's patterns are whole sessions.
	length      int
	repetitions bool
}

func newGallery(t *method.Task) *gallery {
	g := &gallery{Task: t, people: len(t.People)}
	if !t.ClosedSet {
		g.opponents = g.people
	}
	var totals, sessions []int
	for i, enrolment := range slices.Concat(t.People, t.Rivals) {
		var text method.Enrolment
		total := 0
		for _, session := range enrolment {
			if session = stroke.Text(session); len(session) > 0 {
				text, total = append(text, session), total+len(session)
				if i < g.people {
					sessions = append(sessions, len(session))
				}
			}
		}
		if g.everyone = append(g.everyone, text); i < g.people {
			totals = append(totals, total)
		}
	}
	// A learner needs several patterns of each person, however long a test is.
	const fewest, usual, longestRepetition = 3, 100, 400
	g.length = min(t.Window, median(totals)/fewest)
	if t.Window == 0 {
		g.length = min(usual, median(totals)/fewest)
		if n := median(sessions); n <= longestRepetition && len(sessions) >= 2*g.people {
			g.length, g.repetitions = n, true
		}
	}
	return g
}

func median(values []int) int {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// A pattern is a training window.
type pattern struct {
	keystrokes     []stroke.Keystroke
	session, start int
}

func (p pattern) overlaps(q pattern) bool {
	return p.session == q.session && p.start < q.start+len(q.keystrokes) && q.start < p.start+len(p.keystrokes)
}

// patterns cuts a person's enrolment so that each keystroke falls in up to
// cover patterns. A short session is one pattern.
func (g *gallery) patterns(person, cover int) (all []pattern) {
	sessions := g.everyone[person]
	longest := len(slices.MaxFunc(sessions, func(a, b []stroke.Keystroke) int { return len(a) - len(b) }))
	for i, session := range sessions {
		if g.repetitions && person < g.people || len(session) < g.length && 2*len(session) > min(longest, g.length) {
			all = append(all, pattern{session, i, 0})
			continue
		}
		for start := 0; start+g.length <= len(session); start += max(g.length/cover, 1) {
			all = append(all, pattern{session[start : start+g.length], i, start})
		}
	}
	return all
}

// each gives f of everyone, computed on every core.
func each[T any](g *gallery, f func(person int) T) []T {
	out := make([]T, len(g.everyone))
	g.Each(len(out), func(person int) { out[person] = f(person) })
	return out
}

// standOut turns a classifier's likeness of a window to everyone into scores
// for claims.
func (g *gallery) standOut(likeness []float64) []float64 {
	if g.ClosedSet {
		return g.Lead(likeness)
	}
	return g.zScores(likeness)
}

// zScores gives how many standard deviations each person stands above the opponents.
func (g *gallery) zScores(likeness []float64) []float64 {
	mean, deviation := stat.PopMeanStdDev(likeness[g.opponents:], nil)
	scores := make([]float64, g.people)
	for u := range scores {
		scores[u] = (likeness[u] - mean) / (deviation + tiny)
	}
	return scores
}

// tiny keeps a constant or a perfect score from dividing by zero.
const tiny = 1e-9

// pairwise holds a model for each person against each of their opponents. In a
// closed set both people of a pair share one.
type pairwise[M any] struct {
	*gallery
	models [][]M // by person, then by opponent from first(person)
}

func (g *gallery) first(person int) int { return max(g.opponents, person+1) }

func trainPairs[M any](g *gallery, train func(u, v int) M) pairwise[M] {
	p := pairwise[M]{g, make([][]M, g.people)}
	g.Each(g.people, func(u int) {
		for v := g.first(u); v < len(g.everyone); v++ {
			p.models[u] = append(p.models[u], train(u, v))
		}
	})
	return p
}

// margins holds every pair's decision on one window, by person and then by
// opponent. A margin is positive if the person wins.
type margins [][]float32

func (p pairwise[M]) decide(margin func(m *M, u, v int) float32) margins {
	width := len(p.everyone) - p.opponents
	all, cells := make(margins, p.people), make([]float32, p.people*width)
	for u := range all {
		all[u] = cells[u*width:][:width]
	}
	for u, models := range p.models {
		for i := range models {
			v := p.first(u) + i
			all[u][v-p.opponents] = margin(&models[i], u, v)
			if p.ClosedSet {
				all[v][u] = -all[u][v]
			}
		}
	}
	return all
}

// verdict scores each claim by its worst margin, once tolerance are forgiven.
func (p pairwise[M]) verdict(all margins, tolerance int) method.Verdict {
	v := method.Verdict{Scores: make([]float64, p.people)}
	var against []float32
	for u, row := range all {
		if against = append(against[:0], row...); p.ClosedSet {
			against = slices.Delete(against, u, u+1)
		}
		v.Scores[u] = float64(ecknn.Tolerate(against, tolerance))
	}
	if p.ClosedSet {
		v.Prefers = func(a, b int) bool { return all[a][b] > 0 }
	}
	return v
}
