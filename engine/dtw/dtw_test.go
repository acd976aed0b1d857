package dtw

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stillme/stillme/engine/stroke"
)

func TestWorkedCases(t *testing.T) {
	for _, c := range []struct {
		name string
		a, b []float32
		band int
		want float32
	}{
		{"no warping is Manhattan distance", []float32{0, 9, 0, 0}, []float32{0, 0, 9, 0}, 0, 18},
		{"a shift within the band is free", []float32{0, 9, 0, 0}, []float32{0, 0, 9, 0}, 1, 0},
		{"a shift past the band is not", []float32{0, 9, 0, 0, 0}, []float32{0, 0, 0, 9, 0}, 1, 18},
		// The sums are  1 2 6 / 2 2 4 / 4 4 3.
		{"three by three", []float32{1, 3, 4}, []float32{2, 2, 5}, 2, 3},
		{"the band grows by the difference in length", []float32{1, 5}, []float32{1, 1, 1, 1, 7}, 0, 2},
		{"one point meets all", []float32{2}, []float32{1, 2, 4}, 0, 3},
		{"one empty", nil, []float32{1}, 3, infinity},
		{"both empty", nil, nil, 3, 0},
	} {
		if ab, ba := Distance(c.a, c.b, c.band), Distance(c.b, c.a, c.band); ab != c.want || ba != c.want {
			t.Errorf("%s: got %v and %v, want %v", c.name, ab, ba, c.want)
		}
	}
}

// everyPath tries each path from (i, j) to the ends.
func everyPath(a, b []float32, i, j, band int) float32 {
	if i == len(a) || j == len(b) || max(i-j, j-i) > band {
		return infinity
	}
	if i == len(a)-1 && j == len(b)-1 {
		return abs(a[i] - b[j])
	}
	return abs(a[i]-b[j]) + min(everyPath(a, b, i+1, j, band), everyPath(a, b, i, j+1, band), everyPath(a, b, i+1, j+1, band))
}

func TestDistanceIsTheCheapestPath(t *testing.T) {
	series := rapid.SliceOfN(rapid.Map(rapid.IntRange(-50, 50), func(v int) float32 { return float32(v) }), 1, 6)
	rapid.Check(t, func(t *rapid.T) {
		a, b, band := series.Draw(t, "a"), series.Draw(t, "b"), rapid.IntRange(0, 4).Draw(t, "band")
		if got, want := Distance(a, b, band), everyPath(a, b, 0, 0, band+max(len(a)-len(b), len(b)-len(a))); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func randomSeries(r *rand.Rand, n int) []float32 {
	s := make([]float32, n)
	for i := range s {
		s[i] = float32(r.NormFloat64() * 100)
	}
	return s
}

func TestEveryKernelMatchesDistance(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		series, shortest := make([][]float32, r.IntN(150)), r.IntN(20)
		for i := range series {
			series[i] = randomSeries(r, shortest+r.IntN(3))
		}
		query, band := randomSeries(r, r.IntN(25)), r.IntN(14)-1
		want := make([]float32, len(series))
		for i, s := range series {
			want[i] = Distance(query, s, band)
		}
		for _, k := range kernels {
			got := make([]float32, len(series))
			NewSet(series).distances(k.warp, query, band, got)
			if !slices.Equal(got, want) {
				t.Fatalf("%s, band %d: got %v, want %v", k.name, band, got, want)
			}
		}
	}
}

func TestSeriesOfKeystrokes(t *testing.T) {
	const ms = time.Millisecond
	keystrokes := []stroke.Keystroke{{Press: 10 * ms, Release: 90 * ms}, {Press: 70 * ms, Release: 170 * ms}}
	if holds, gaps := Holds(keystrokes), Gaps(keystrokes); !slices.Equal(holds, []float32{80, 100}) || !slices.Equal(gaps, []float32{60}) {
		t.Errorf("holds %v, gaps %v", holds, gaps)
	}
}

// BenchmarkDistances compares one 100-point series with 1,024 at band 10.
func BenchmarkDistances(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	series, query := make([][]float32, 1024), randomSeries(r, 100)
	for i := range series {
		series[i] = randomSeries(r, 100)
	}
	set, out := NewSet(series), make([]float32, len(series))
	run := func(name string, all func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				all()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(series)), "ns/pair")
		})
	}
	for _, k := range kernels {
		run(k.name, func() { set.distances(k.warp, query, Band, out) })
	}
	run("one-by-one", func() {
		for i, s := range series {
			out[i] = Distance(query, s, Band)
		}
	})
}
