package ecknn

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// line is a pair whose instances are points on a line.
type line struct{ own, rival []float32 }

func abs(x float32) float32 { return max(x, -x) }

func (l line) train(o Options) Pair {
	between := func(a, b []float32) func(i, j int) float32 {
		return func(i, j int) float32 { return abs(a[i] - b[j]) }
	}
	n, m := len(l.own), len(l.rival)
	return Train(o, Training{
		OwnOwn: Within(n, o.K, between(l.own, l.own)), OwnRival: Lists(n, m, o.K, between(l.own, l.rival)),
		RivalOwn: Lists(m, n, o.K, between(l.rival, l.own)), RivalRival: Within(m, o.K, between(l.rival, l.rival)),
	})
}

func (l line) output(p Pair, x float32) float32 {
	near := func(points []float32) []Neighbour {
		return Lists(1, len(points), int(p.k), func(_, j int) float32 { return abs(points[j] - x) })[0]
	}
	return p.Output(near(l.own), near(l.rival))
}

func TestWorkedExample(t *testing.T) {
	// Neighbours with k = 2:  0: {1, 7}   1: {0, 7}   7: {9, 10}
	//                         9: {10, 7}  10: {9, 7}  20: {10, 9}
	// Equation 1: 0 is listed by {1}, and 1 by {0}, so both stay 0. The bad hub 7
	// is listed by {0, 1, 9, 10}: 1/2. 9 is listed by {7, 10, 20}: 2/3, as is 10 by
	// {7, 9, 20}. Nobody lists 20, which keeps its 1.
	l := line{own: []float32{0, 1, 7}, rival: []float32{9, 10, 20}}
	p := l.train(Options{K: 2})
	if want := []float32{0, 0, 0.5, 2. / 3, 2. / 3, 1}; !slices.Equal(p.Labels, want) {
		t.Errorf("labels = %v, want %v", p.Labels, want)
	}
	// The training outputs are 1/4, 1/4, 2/3 and 7/12, 7/12, 2/3. Cutting between
	// 1/4 and 7/12 gets five of six right.
	if want := float32(5. / 12); abs(p.Threshold-want) > 1e-6 {
		t.Errorf("threshold = %v, want %v", p.Threshold, want)
	}
	for x, want := range map[float32]float32{-1: 0, 4.2: 0.25, 8: 7. / 12, 19: 5. / 6} {
		if got := l.output(p, x); abs(got-want) > 1e-6 {
			t.Errorf("output at %v = %v, want %v", x, got, want)
		}
	}
	if got := l.output(l.train(Options{K: 2, Uncorrected: true}), 8); got != 0.5 {
		t.Errorf("plain kNN at 8 = %v, want 0.5", got)
	}
	// Weighted: 7 and 9 are 0.5 and 1.5 from 7.5.
	want := float32(math.Exp(-1) / (1 + math.Exp(-1)))
	own, rival := []Neighbour{{Distance: 0.5, Index: 2}}, []Neighbour{{Distance: 1.5}}
	Weigh(own, 1)
	Weigh(rival, 1)
	plain := l.train(Options{K: 2, Uncorrected: true})
	if got := plain.Output(own, rival); abs(got-want) > 1e-5 {
		t.Errorf("weighted kNN at 7.5 = %v, want %v", got, want)
	}
}

func TestOverlappingWindowsAreNotNeighbours(t *testing.T) {
	got := Nearest(nil, []float32{3, Apart, 1}, 3)
	if want := []Neighbour{{1, 2, 1}, {3, 0, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNearestAndTolerateAgreeWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32Range(-9, 9), 1, 40).Draw(t, "values")
		k := rapid.IntRange(1, len(values)).Draw(t, "k")
		sorted := slices.Sorted(slices.Values(values))
		for i, n := range Nearest(nil, values, k) {
			if n.Distance != sorted[i] || values[n.Index] != sorted[i] {
				t.Fatalf("neighbour %d is %v, want distance %v", i, n, sorted[i])
			}
		}
		if got := Tolerate(values, k-1); got != sorted[k-1] {
			t.Fatalf("Tolerate = %v, want %v", got, sorted[k-1])
		}
	})
}

func TestMarginIsPositiveBelowTheThreshold(t *testing.T) {
	if Margin(0.3, 0.4) <= 0 || Margin(0.5, 0.4) >= 0 || math.IsInf(float64(Margin(0, 0.4)-Margin(1, 0.4)), 0) {
		t.Error("margins have the wrong sign or are infinite")
	}
}

func TestVoteBreaksACycleByMargin(t *testing.T) {
	// 0 beats 1, 1 beats 2 clearly, 2 beats 0, and all beat 3.
	margins := map[[2]int]float32{{0, 1}: 1, {1, 2}: 5, {0, 2}: -1, {0, 3}: 1, {1, 3}: 1, {2, 3}: 1}
	winner, wins := Vote(4, func(u, v int) float32 { return margins[[2]int{u, v}] })
	if winner != 1 || !slices.Equal(wins, []int{2, 2, 2, 0}) {
		t.Errorf("winner %d with wins %v", winner, wins)
	}
}

func TestMeanForgivesTheWorstOutputs(t *testing.T) {
	if got := Mean([]float32{0.25, 1, 0.5, 0.9, 0}, 2); got != 0.25 {
		t.Errorf("got %v, want 0.25", got)
	}
}

func TestWeightsAreExponential(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := []Neighbour{{Distance: rapid.Float32Range(-1, 3).Draw(t, "distance")}}
		Weigh(list, 0.05)
		if want := math.Exp(float64(list[0].Distance) / -0.05); math.Abs(float64(list[0].Weight)/want-1) > 2e-5 {
			t.Fatalf("weight %v, want %v", list[0].Weight, want)
		}
	})
}
