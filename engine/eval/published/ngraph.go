package published

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stillme/stillme/engine/eval/learn"
	"github.com/stillme/stillme/engine/eval/measure"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// An ngram names a trigraph, or a digraph if its first key is Unidentified.
type ngram [3]key.Key

func (n ngram) isTrigraph() bool { return n[0] != key.Unidentified }

// The usual standard deviations of one person's features, in milliseconds.
var usualDigraph, usualTrigraph = []float64{25, 25, 100}, []float64{25, 25, 25, 100, 100, 150}

func (n ngram) usual() []float64 {
	if n.isTrigraph() {
		return usualTrigraph
	}
	return usualDigraph
}

// ngrams yields each digraph's two holds and its latency, and each trigraph's
// three holds, two latencies and whole length. Holds come first.
func ngrams(all []graph, yield func(name ngram, x []float64)) {
	for i, c := range all {
		if !c.joined || i == 0 {
			continue
		}
		b := all[i-1]
		yield(ngram{1: b.key, 2: c.key}, []float64{b.ms[hold], c.ms[hold], c.ms[releasePress]})
		if b.joined && i > 1 {
			a := all[i-2]
			yield(ngram{a.key, b.key, c.key}, []float64{a.ms[hold], b.ms[hold], c.ms[hold], b.ms[releasePress], c.ms[releasePress], b.ms[pressPress] + c.ms[pressRelease]})
		}
	}
}

// An ngramModel holds what everyone's samples of one n-graph teach.
type ngramModel struct {
	people           []int // those who typed it
	samples          [][][]float64
	means, deviation [][]float64
	shared           [][]float64 // the opponents' points of the LS-SVM
	machines         []learn.Machine
}

// An ngraphModel gives both algorithms' likeness of a window to everyone.
type ngraphModel struct {
	everyone, opponents int
	models              map[ngram]*ngramModel
}

// trainNgraph is the competition's third place: a normalised distance and an
// LS-SVM over n-graphs, fused by their error rates.
func trainNgraph(t *method.Task) method.Scorer {
	g := newGallery(t)
	enrolled := each(g, g.enrolled)
	w := distanceWeight(g, enrolled[g.opponents:])
	m := newNgraphModel(t, enrolled, g.opponents)
	return func(window []stroke.Keystroke) method.Verdict {
		a, b := m.likeness(graphs(window, t.Side))
		floats.Scale(w, a)
		floats.AddScaled(a, 1-w, b)
		return method.Verdict{Scores: g.standOut(a)}
	}
}

// distanceWeight tries both algorithms on the last quarter of the opponents'
// enrolments, and gives algorithm A the share of the errors that B made.
func distanceWeight(g *gallery, enrolled [][]graph) float64 {
	var learned, held [][]graph
	var actual []int
	for u, all := range enrolled {
		cut := len(all) * 3 / 4
		learned = append(learned, all[:cut])
		for start := cut; start == cut || start+g.length <= len(all); start += g.length {
			held, actual = append(held, all[start:min(start+g.length, len(all))]), append(actual, u)
		}
	}
	m := newNgraphModel(g.Task, learned, 0)
	scoresA, scoresB := make([][]float64, len(held)), make([][]float64, len(held))
	g.Each(len(held), func(i int) { scoresA[i], scoresB[i] = m.likeness(held[i]) })
	errorA, errorB := measure.NewTrials(scoresA, actual).EER()+tiny, measure.NewTrials(scoresB, actual).EER()+tiny
	return 1 - errorA/(errorA+errorB)
}

func newNgraphModel(t *method.Task, enrolled [][]graph, opponents int) *ngraphModel {
	m := &ngraphModel{len(enrolled), opponents, map[ngram]*ngramModel{}}
	var names []ngram
	for u, all := range enrolled {
		ngrams(all, func(name ngram, x []float64) {
			n := m.models[name]
			if n == nil {
				n = new(ngramModel)
				m.models[name], names = n, append(names, name)
			}
			if len(n.people) == 0 || n.people[len(n.people)-1] != u {
				n.people, n.samples = append(n.people, u), append(n.samples, nil)
			}
			n.samples[len(n.samples)-1] = append(n.samples[len(n.samples)-1], x)
		})
	}
	t.Each(len(names), func(i int) {
		n := m.models[names[i]]
		for _, samples := range n.samples {
			n.describe(samples, names[i].usual())
		}
		if names[i].isTrigraph() {
			n.trainMachines(opponents)
		}
		n.samples = nil
	})
	return m
}

// describe appends one person's means and deviations. Most n-graphs are seen
// once or twice, too few for a deviation, so it leans on the usual one.
func (n *ngramModel) describe(samples [][]float64, usual []float64) {
	const weight = 2
	deviations := make([]float64, len(usual))
	for i := range deviations {
		var seen moments
		for _, x := range samples {
			seen.add(x[i])
		}
		_, deviations[i] = seen.toward(0, usual[i], weight)
	}
	n.means, n.deviation = append(n.means, centroid(samples)), append(n.deviation, deviations)
}

// The LS-SVM's settings. The kernel's width is in usual deviations.
const (
	ridge         = 0.3
	kernelWidth   = 2.0
	mostPoints    = 300
	mostOwnPoints = 8
)

// kernelScaled divides a trigraph's features by the kernel's widths.
func kernelScaled(x []float64) []float64 {
	scaled := floats.DivTo(make([]float64, len(x)), x, usualTrigraph)
	floats.Scale(1/kernelWidth, scaled)
	return scaled
}

// trainMachines gives each person an LS-SVM against the opponents' samples.
func (n *ngramModel) trainMachines(opponents int) {
	first, _ := slices.BinarySearch(n.people, opponents)
	if first == len(n.people) {
		return
	}
	// The cost is cubic in the points, so a common trigraph keeps a few of each opponent's.
	quota := max(mostPoints/(len(n.people)-first), 2)
	points := make([][][]float64, len(n.people))
	for i, samples := range n.samples {
		kept := min(len(samples), quota)
		if i < first {
			kept = min(len(samples), mostOwnPoints)
		}
		for j := range kept {
			points[i] = append(points[i], kernelScaled(samples[j*len(samples)/kept]))
		}
	}
	n.shared = slices.Concat(points[first:]...)
	svm, at := learn.NewLSSVM(n.shared, ridge), 0
	for i, own := range points {
		if i < first {
			n.machines = append(n.machines, svm.Against(own))
		} else {
			n.machines, at = append(n.machines, svm.Among(at, at+len(own))), at+len(own)
		}
	}
}

// likeness gives algorithm A's distance, negated, and algorithm B's score,
// each scaled so that the opponents span 0 to 1.
func (m *ngraphModel) likeness(window []graph) (a, b []float64) {
	type found struct{ digraphs, trigraphs, outputs []float64 }
	all := make([]found, m.everyone)
	ngrams(window, func(name ngram, x []float64) {
		n := m.models[name]
		if n == nil {
			return
		}
		for i, u := range n.people {
			var d float64
			for j, value := range x {
				d += math.Abs(value-n.means[i][j]) / n.deviation[i][j]
			}
			if d /= float64(len(x)); name.isTrigraph() {
				all[u].trigraphs = append(all[u].trigraphs, d)
			} else {
				all[u].digraphs = append(all[u].digraphs, 1.5*d)
			}
		}
		if n.machines == nil {
			return
		}
		x = kernelScaled(x)
		kernel := learn.Kernel(x, n.shared)
		for i, u := range n.people {
			all[u].outputs = append(all[u].outputs, -n.machines[i].Output(x, kernel))
		}
	})
	a, b = make([]float64, m.everyone), make([]float64, m.everyone)
	for u, f := range all {
		const unlike = 3 // the distance when nothing is shared
		a[u] = -meanOr(append(lowest(f.digraphs), lowest(f.trigraphs)...), unlike)
		b[u] = -meanOr(lowest(f.outputs), 0)
	}
	for _, scores := range [][]float64{a, b} {
		low, high := slices.Min(scores[m.opponents:]), slices.Max(scores[m.opponents:])
		floats.AddConst(-low, scores)
		floats.Scale(1/(high-low+tiny), scores)
	}
	return a, b
}

// lowest keeps as many as the paper does.
func lowest(values []float64) []float64 {
	slices.Sort(values)
	return values[:min(len(values), 40)]
}

func meanOr(values []float64, none float64) float64 {
	if len(values) == 0 {
		return none
	}
	return floats.Sum(values) / float64(len(values))
}
