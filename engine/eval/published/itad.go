package published

import (
	"slices"

	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// An itadName names one timing of one key or digraph.
type itadName struct {
	previous, key key.Key
	timing        timing
}

func (g graph) names(yield func(itadName) bool) {
	if !yield(itadName{key: g.key}) || !g.joined {
		return
	}
	for t := pressPress; t < timings && yield(itadName{g.previous, g.key, t}); t++ {
	}
}

// trainITAD is Ayotte et al.'s instance-based tail area density. Each timing in
// a window scores the share of the person's samples that lie further out on the
// same side of their median, and the five kinds of timing count equally.
func trainITAD(t *method.Task) method.Scorer {
	g := newGallery(t)
	type entry struct {
		person  int
		samples []float64
	}
	index := map[itadName][]entry{}
	for u := range g.people {
		profile := map[itadName][]float64{}
		for _, graph := range g.enrolled(u) {
			for name := range graph.names {
				profile[name] = append(profile[name], graph.ms[name.timing])
			}
		}
		for name, samples := range profile {
			if len(samples) >= 2 {
				slices.Sort(samples)
				index[name] = append(index[name], entry{u, samples})
			}
		}
	}
	return func(window []stroke.Keystroke) method.Verdict {
		areas := make([][timings]moments, g.people)
		for _, graph := range graphs(window, t.Side) {
			for name := range graph.names {
				for _, e := range index[name] {
					areas[e.person][name.timing].add(tailArea(e.samples, graph.ms[name.timing]))
				}
			}
		}
		scores := make([]float64, g.people)
		for u := range scores {
			var means moments
			for _, area := range areas[u] {
				if area.n > 0 {
					means.add(area.sum / area.n)
				}
			}
			scores[u] = means.sum / max(means.n, 1)
		}
		return method.Verdict{Scores: t.Lead(scores)}
	}
}

// tailArea counts samples equal to x as half on each side, which matters with
// a coarse timer.
func tailArea(sorted []float64, x float64) float64 {
	const tie = 1.5 // ms: a 15.6 ms tick is recorded as 15 or 16
	below, _ := slices.BinarySearch(sorted, x-tie)
	notAbove, _ := slices.BinarySearch(sorted, x+tie)
	share := float64(below+notAbove) / float64(2*len(sorted))
	return min(share, 1-share)
}
