// Package dtw measures the dynamic time warping distance between time series.
//
// The distance is the least sum of |a[i]-b[j]| over a path of matched points
// from both starts to both ends. The path keeps |i-j| within the band plus the
// difference in length, so that one always exists. Values must be finite.
package dtw

import (
	"math"
	"sync"
)

//go:generate go run -C gen . -pkg dtw -out ../warp_amd64.s -stubs ../warp_amd64.go

// lanes is how many series one pass of a kernel serves.
const lanes = 32

// A point holds the same position of each series in a block.
type point = [lanes]float32

var infinity = float32(math.Inf(1))

// Distance compares two series. An empty series is infinitely far from any
// other that is not.
func Distance(a, b []float32, band int) float32 {
	band = widen(band, len(a), len(b))
	row := make([]float32, len(b)+1)
	for j := range b {
		row[j+1] = infinity
	}
	for i, x := range a {
		from := max(i-band, 0)
		diagonal, left := row[from], infinity
		row[from] = infinity
		for j := from; j < min(i+band+1, len(b)); j++ {
			up := row[j+1]
			left = abs(x-b[j]) + min(diagonal, up, left)
			diagonal, row[j+1] = up, left
		}
	}
	return row[len(b)]
}

func widen(band, n, m int) int { return min(max(band, 0), n+m) + max(n-m, m-n) }

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) & math.MaxInt32) }

// A Set holds many series, laid out for comparing one against them all in
// vector lanes. Series of equal length share lanes, so it is fastest when many
// do. It is safe for concurrent use.
type Set struct {
	blocks  []block
	size    int
	longest int
}

// A block holds up to lanes series of one length.
type block struct {
	points  []point
	members []int // the index in the Set of each lane in use
}

// NewSet copies series into a Set.
func NewSet(series [][]float32) *Set {
	s := &Set{size: len(series)}
	open := map[int]int{} // the block that is filling, by length
	for i, values := range series {
		at, ok := open[len(values)]
		if !ok || len(s.blocks[at].members) == lanes {
			at = len(s.blocks)
			open[len(values)] = at
			s.blocks = append(s.blocks, block{points: make([]point, len(values))})
		}
		b := &s.blocks[at]
		for j, v := range values {
			b.points[j][len(b.members)] = v
		}
		b.members = append(b.members, i)
		s.longest = max(s.longest, len(values))
	}
	return s
}

// Len is the number of series.
func (s *Set) Len() int { return s.size }

var rows = sync.Pool{New: func() any { return new([]point) }}

// Distances sets out[i] to exactly Distance(query, series[i], band).
func (s *Set) Distances(query []float32, band int, out []float32) {
	s.distances(kernels[0].warp, query, band, out)
}

func (s *Set) distances(warp warpFunc, query []float32, band int, out []float32) {
	scratch := rows.Get().(*[]point)
	defer rows.Put(scratch)
	if len(*scratch) <= s.longest {
		*scratch = make([]point, s.longest+1)
	}
	var unreached point
	for lane := range unreached {
		unreached[lane] = infinity
	}
	for _, b := range s.blocks {
		m := len(b.points)
		row := (*scratch)[:m+1]
		row[0] = point{}
		for j := range m {
			row[j+1] = unreached
		}
		if len(query) > 0 && m > 0 {
			warp(query, b.points, row, widen(band, len(query), m), len(b.members))
		} else if len(query) > 0 {
			row[0] = unreached
		}
		for lane, i := range b.members {
			out[i] = row[m][lane]
		}
	}
}

// A warpFunc runs the loops of Distance in at least the first used lanes.
type warpFunc func(query []float32, points, row []point, band, used int)

type kernel struct {
	name string
	warp warpFunc
}

// kernels lists those that this processor can run, fastest first.
var kernels = append(vectorKernels(), kernel{"portable", warpPortable})

// warpPortable works across lanes too, since they do not wait for each other.
func warpPortable(query []float32, points, row []point, band, used int) {
	used = min(used, lanes)
	for i, x := range query {
		from := max(i-band, 0)
		diagonal := row[from]
		for lane := range used {
			row[from][lane] = infinity
		}
		for j := from; j < min(i+band+1, len(points)); j++ {
			values, left, cell := &points[j], &row[j], &row[j+1]
			for lane := range used {
				// Sums are never negative, so their bits order as they do, and
				// an integer min is spared the care for NaN.
				best := min(math.Float32bits(diagonal[lane]), math.Float32bits(cell[lane]), math.Float32bits(left[lane]))
				diagonal[lane] = cell[lane]
				cell[lane] = abs(x-values[lane]) + math.Float32frombits(best)
			}
		}
	}
}
