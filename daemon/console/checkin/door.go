package checkin

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/dtw"
	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/verify"
)

const (
	// Patterns is how many typings register a student, as in the paper.
	Patterns = 5
	// Tolerance is the paper's t: a claim may lose this many pairwise decisions.
	Tolerance = 2
	// CohortScore is the least score against the built-in cohort. Without it, a
	// small class has too few rivals to tell a stranger from the student.
	CohortScore = 9
	// A claim is tried against the maxRivals classmates nearest to the typing, since it would beat the rest.
	maxRivals = 20
	shortlist = 5
	// bandwidth is the distance over which a neighbour's weight falls by e.
	bandwidth = 0.1
)

// A registrant is a student with all five patterns.
type registrant struct {
	id       string
	patterns []pattern
	series   [features]*dtw.Set
	within   func() [][]ecknn.Neighbour
	alone    func() *verify.Gallery // against the cohort
}

// A Door checks claims against a class's registered typings. It is safe for concurrent use.
type Door struct {
	metric Metric
	people []*registrant
}

// NewDoor takes each student's typings of one passage. Those with too few are left out.
func NewDoor(m Metric, typings map[string][]Typing) *Door {
	d := &Door{metric: m}
	for _, id := range slices.Sorted(maps.Keys(typings)) {
		if len(typings[id]) < Patterns {
			continue
		}
		r := &registrant{id: id}
		var sessions [][]stroke.Keystroke
		for _, t := range typings[id] {
			r.patterns, sessions = append(r.patterns, newPattern(t)), append(sessions, t.Keystrokes)
		}
		steady(r.patterns)
		for f := range features {
			var series [][]float32
			for _, p := range r.patterns {
				series = append(series, p.series[f])
			}
			r.series[f] = dtw.NewSet(series)
		}
		r.within = sync.OnceValue(func() [][]ecknn.Neighbour {
			table := d.distances(r.patterns, r)
			return weigh(ecknn.Within(len(table), 2*Patterns, func(i, j int) float32 { return table[i][j] }))
		})
		r.alone = sync.OnceValue(func() *verify.Gallery {
			return verify.OpenSet(encoder.Default(), []*profile.Profile{engine.Profile(encoder.Default(), sessions...)}, nil)
		})
		d.people = append(d.people, r)
	}
	return d
}

// distances gives a row for each query, and a column for each of r's patterns.
func (d *Door) distances(queries []pattern, r *registrant) [][]float32 {
	table, warped := make([][]float32, len(queries)), make([]float32, len(r.patterns))
	for i, q := range queries {
		row := make([]float32, len(r.patterns))
		for f, weight := range d.metric.Series {
			r.series[f].Distances(q.series[f], band, warped)
			for j := range row {
				row[j] += weight * warped[j] / float32(len(q.series[f]))
			}
		}
		for j, p := range r.patterns {
			row[j] = min(row[j]+d.metric.Encoder*(1-dot(q.vector, p.vector)), 80*bandwidth) // the furthest that still has a weight
		}
		table[i] = row
	}
	return table
}

func weigh(lists [][]ecknn.Neighbour) [][]ecknn.Neighbour {
	for _, list := range lists {
		ecknn.Weigh(list, bandwidth)
	}
	return lists
}

func lists(n, m int, distance func(i, j int) float32) [][]ecknn.Neighbour {
	return weigh(ecknn.Lists(n, m, 2*Patterns, distance))
}

// neighbours lists each person's patterns by their distance from a typing.
func (d *Door) neighbours(p pattern) [][]ecknn.Neighbour {
	near := make([][]ecknn.Neighbour, len(d.people))
	for i, r := range d.people {
		row := d.distances([]pattern{p}, r)[0]
		near[i] = lists(1, len(row), func(_, j int) float32 { return row[j] })[0]
	}
	return near
}

// nearest lists the n people nearest to a typing.
func nearest(near [][]ecknn.Neighbour, n int) []int {
	people := make([]int, len(near))
	for i := range people {
		people[i] = i
	}
	slices.SortFunc(people, func(a, b int) int { return cmp.Compare(near[a][0].Distance, near[b][0].Distance) })
	return people[:min(n, len(people))]
}

// margin trains the model of u against v, and is positive if it gives the typing to u.
func (d *Door) margin(u, v int, near [][]ecknn.Neighbour) float32 {
	own, rival := d.people[u], d.people[v]
	n, m, table := len(own.patterns), len(rival.patterns), d.distances(own.patterns, rival)
	pair := ecknn.Train(ecknn.Options{K: 2 * Patterns}, ecknn.Training{
		OwnOwn: own.within(), OwnRival: lists(n, m, func(i, j int) float32 { return table[i][j] }),
		RivalRival: rival.within(), RivalOwn: lists(m, n, func(j, i int) float32 { return table[i][j] }),
	})
	return ecknn.Margin(pair.Output(near[u], near[v]), pair.Threshold)
}

// A Verdict answers a claim.
type Verdict struct {
	Accepted bool
	// Lost counts the pairwise decisions that went to one of Rivals classmates.
	Lost, Rivals int
	// Score is against the built-in cohort.
	Score float64
}

// Verify checks that a typing is the student's. It is not ok if they have not registered.
func (d *Door) Verify(student string, typed Typing) (v Verdict, ok bool) {
	claimed := slices.IndexFunc(d.people, func(r *registrant) bool { return r.id == student })
	if claimed < 0 {
		return v, false
	}
	p := newPattern(typed)
	near := d.neighbours(p)
	for _, rival := range nearest(near, maxRivals) {
		if rival != claimed {
			if v.Rivals++; d.margin(claimed, rival, near) <= 0 {
				v.Lost++
			}
		}
	}
	var score [1]float64
	d.people[claimed].alone().ScoreAll(p.reading, verify.Whole, score[:])
	v.Score = score[0]
	v.Accepted = v.Lost <= Tolerance && v.Score >= CohortScore
	return v, true
}

// Identify names the typist by majority vote among the students nearest to a typing.
func (d *Door) Identify(typed Typing) string {
	near := d.neighbours(newPattern(typed))
	names := nearest(near, shortlist)
	if len(names) == 0 {
		return ""
	}
	winner, _ := ecknn.Vote(len(names), func(u, v int) float32 { return d.margin(names[u], names[v], near) })
	return d.people[names[winner]].id
}
