package published

import (
	"slices"

	"github.com/stillme/stillme/engine/dtw"
	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// DTWOptions are the settings that the ECkNN paper varies.
type DTWOptions struct {
	// Holds and Gaps choose the series. With both, two models are averaged.
	Holds, Gaps bool
	// Tolerance is how many pairwise decisions a claim may lose.
	Tolerance int
}

// Paper holds the settings of the paper's own entry in its challenge.
var Paper = DTWOptions{Holds: true, Gaps: true, Tolerance: 2}

var (
	ecknnPaper  = ecknn.Paper
	knnPaper    = ecknn.Options{K: ecknn.Paper.K, Uncorrected: true}
	nearestOnly = ecknn.Options{K: 1, Uncorrected: true}
)

// tieBreak scales the margin in distance so that it orders equal votes and
// overturns no others.
const tieBreak = 1e-3

// A channel holds one kind of series for everyone's patterns.
type channel struct {
	series   func([]stroke.Keystroke) []float32
	patterns [][][]float32 // by person
	all      *dtw.Set
	starts   []int // of each person in all, and then the end
	k        int
	sets     []*dtw.Set // by person
	// within lists each pattern's neighbours among its own person's. withSelf
	// adds the pattern itself, as it is found when presented to a trained model.
	within, withSelf [][][]ecknn.Neighbour
}

func newChannel(g *gallery, k int, series func([]stroke.Keystroke) []float32) *channel {
	n := len(g.everyone)
	c := &channel{series: series, k: k, starts: []int{0}, patterns: make([][][]float32, n), sets: make([]*dtw.Set, n)}
	c.within = each(g, func(u int) [][]ecknn.Neighbour {
		patterns := g.patterns(u, 2)
		for _, p := range patterns {
			c.patterns[u] = append(c.patterns[u], series(p.keystrokes))
		}
		c.sets[u] = dtw.NewSet(c.patterns[u])
		d := c.distances(u, u)
		return ecknn.Within(len(patterns), k, func(i, j int) float32 {
			if patterns[i].overlaps(patterns[j]) {
				return ecknn.Apart
			}
			return d[i][j]
		})
	})
	for u, patterns := range c.patterns {
		c.starts = append(c.starts, c.starts[u]+len(patterns))
		lists := make([][]ecknn.Neighbour, len(patterns))
		for i, others := range c.within[u] {
			lists[i] = append([]ecknn.Neighbour{{Index: int32(i)}}, others...)
		}
		c.withSelf = append(c.withSelf, lists)
	}
	c.all = dtw.NewSet(slices.Concat(c.patterns...))
	return c
}

// distances compares each of u's patterns with each of v's.
func (c *channel) distances(u, v int) [][]float32 {
	d := make([][]float32, len(c.patterns[u]))
	for i, series := range c.patterns[u] {
		d[i] = make([]float32, c.sets[v].Len())
		c.sets[v].Distances(series, dtw.Band, d[i])
	}
	return d
}

func (c *channel) training(u, v int) ecknn.Training {
	d := c.distances(u, v)
	n, m := len(d), len(d[0])
	return ecknn.Training{
		OwnOwn:     c.within[u],
		OwnRival:   ecknn.Lists(n, m, c.k, func(i, j int) float32 { return d[i][j] }),
		RivalOwn:   ecknn.Lists(m, n, c.k, func(j, i int) float32 { return d[i][j] }),
		RivalRival: c.within[v],
	}
}

// nearest lists everyone's patterns nearest to a window.
func (c *channel) nearest(window []stroke.Keystroke) [][]ecknn.Neighbour {
	d := make([]float32, c.all.Len())
	c.all.Distances(c.series(window), dtw.Band, d)
	lists := make([][]ecknn.Neighbour, len(c.patterns))
	for u := range lists {
		lists[u] = ecknn.Nearest(make([]ecknn.Neighbour, 0, c.k), d[c.starts[u]:c.starts[u+1]], c.k)
	}
	return lists
}

// A dtwPair is a model for each channel, and one threshold for their mean.
type dtwPair struct {
	models    []ecknn.Pair
	threshold float32
}

func (o DTWOptions) trainer(variant ecknn.Options) func(*method.Task) method.Scorer {
	return func(t *method.Task) method.Scorer {
		g := newGallery(t)
		var channels []*channel
		if o.Holds {
			channels = append(channels, newChannel(g, variant.K, onSide(t.Side, dtw.Holds)))
		}
		if o.Gaps {
			channels = append(channels, newChannel(g, variant.K, onSide(t.Side, dtw.Gaps)))
		}
		pairs := trainPairs(g, func(u, v int) dtwPair { return trainDTWPair(variant, channels, u, v) })
		return func(window []stroke.Keystroke) method.Verdict {
			// A test far longer than the patterns is judged piece by piece.
			text := stroke.Text(window)
			pieces := max(len(text)/g.length, 1)
			if g.repetitions {
				pieces = 1
			}
			var near [][][]ecknn.Neighbour // by piece and channel, then by person
			for i := range pieces {
				piece := text
				if pieces > 1 {
					piece = text[i*g.length:][:g.length]
				}
				for _, c := range channels {
					near = append(near, c.nearest(piece))
				}
			}
			all := pairs.decide(func(p *dtwPair, u, v int) float32 { return p.margin(near, u, v) })
			verdict := pairs.verdict(all, o.Tolerance)
			if t.ClosedSet {
				verdict.Identify = func() int {
					winner, _ := ecknn.Vote(g.people, func(u, v int) float32 { return all[u][v] })
					return winner
				}
			}
			return verdict
		}
	}
}

func trainDTWPair(variant ecknn.Options, channels []*channel, u, v int) dtwPair {
	p := dtwPair{threshold: 0.5}
	owned := len(channels[0].patterns[u])
	outputs := make([]float32, owned+len(channels[0].patterns[v]))
	for _, c := range channels {
		training := c.training(u, v)
		model := ecknn.Train(variant, training)
		// The paper learns the threshold by presenting the training set to the model.
		training.OwnOwn, training.RivalRival = c.withSelf[u], c.withSelf[v]
		for i, output := range model.Outputs(nil, training) {
			outputs[i] += output / float32(len(channels))
		}
		p.models = append(p.models, model)
	}
	if variant.K > 1 {
		p.threshold = ecknn.Threshold(outputs, owned)
	}
	return p
}

func (p *dtwPair) margin(near [][][]ecknn.Neighbour, u, v int) float32 {
	var output, nearer float32
	for i, lists := range near {
		output += p.models[i%len(p.models)].Output(lists[u], lists[v])
		if len(lists[u]) > 0 && len(lists[v]) > 0 {
			own, rival := lists[u][0].Distance, lists[v][0].Distance
			nearer += (rival - own) / (rival + own + 1)
		}
	}
	return p.threshold - output/float32(len(near)) + tieBreak*nearer/float32(len(near))
}

// onSide keeps the points of a series that end on one side's keys.
func onSide(side key.Side, series func([]stroke.Keystroke) []float32) func([]stroke.Keystroke) []float32 {
	if side == key.Neither {
		return series
	}
	return func(keystrokes []stroke.Keystroke) (kept []float32) {
		points := series(keystrokes)
		for i, k := range keystrokes[len(keystrokes)-len(points):] {
			if k.Key.Side() == side {
				kept = append(kept, points[i])
			}
		}
		return kept
	}
}
