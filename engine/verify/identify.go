package verify

import (
	"cmp"
	"slices"

	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

const (
	// A name is sure when its mean score says that this is the person, and not
	// merely the nearest one, and it beats every other by a clear margin.
	sureScore  = 6.0
	sureMargin = 2
)

// Identify names who typed the whole-keyboard samples, by majority vote of the
// pairwise models among the people nearest to them. The typist may be none of
// the people: then sure is false. With nothing to go by, person is -1.
func (g *Gallery) Identify(samples []profile.Sample, shortlist int) (person int, sure bool) {
	samples = slices.DeleteFunc(slices.Clone(samples), func(s profile.Sample) bool { return s.View != encoder.Whole })
	q := g.queries.Get().(*query)
	defer g.queries.Put(q)
	w := g.view(encoder.Whole)
	near := make([]table, len(samples))
	distance := make([]float32, len(g.profiles))
	var names []int
	for i, s := range samples {
		w.people.search(&near[i], s.Unit(nil))
		for p, list := range near[i].lists {
			if len(list) == 0 {
				continue
			}
			distance[p] += list[0].Distance
			if i == 0 {
				names = append(names, p)
			}
		}
	}
	slices.SortFunc(names, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	if names = names[:min(shortlist, len(names))]; len(names) == 0 {
		return -1, false
	}

	var pair ecknn.Pair
	loaded := -1
	margin := func(u, v int) (mean float32) {
		if u != loaded {
			q.units, loaded = w.people.directions(q.units, names[u]), u
			q.cosines = w.people.cosines(q.cosines, q.units)
		}
		w.train(&pair, names[u], w.people, names[v], q)
		for _, t := range near {
			mean += ecknn.Margin(pair.Output(t.lists[names[u]], t.lists[names[v]]), pair.Threshold) / float32(len(near))
		}
		return mean
	}
	winner, _ := ecknn.Vote(len(names), margin)
	for other := range names {
		if other != winner && margin(winner, other) < sureMargin {
			return names[winner], false
		}
	}
	var score float64
	for _, s := range samples {
		score += g.ScoreSample(names[winner], s) / float64(len(samples))
	}
	return names[winner], score >= sureScore
}
