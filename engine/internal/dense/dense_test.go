package dense

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(r *rand.Rand, n int) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = float32(r.NormFloat64())
	}
	return v
}

func TestEveryKernelMatchesTheDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		in, out, rows := 1+r.IntN(70), 1+r.IntN(150), 1+r.IntN(12)
		xStride := in + r.IntN(3)
		weights, bias, x := random(r, in*out), random(r, out), random(r, rows*xStride)
		m := New(in, out)
		for o := range out {
			m.Set(o, weights[o*in:], bias[o])
		}
		for kernel, tile := range tilers() {
			dst := make([]float32, rows*m.Stride())
			m.apply(tile, dst, x, xStride, rows)
			for row := range rows {
				for o := range out {
					want := float64(bias[o])
					for i := range in {
						want += float64(x[row*xStride+i]) * float64(weights[o*in+i])
					}
					if got := dst[row*m.Stride()+o]; math.Abs(float64(got)-want) > 1e-4 {
						t.Fatalf("kernel %d, %d×%d, row %d of %d, column %d: %v, want %v", kernel, in, out, row, rows, o, got, want)
					}
				}
			}
		}
	}
}

func BenchmarkApply(b *testing.B) {
	const in, out, rows = 192, 384, 10
	m, x, dst := New(in, out), make([]float32, rows*in), make([]float32, rows*out)
	for kernel, tile := range tilers() {
		b.Run([]string{"portable", "avx2", "avx512"}[kernel], func(b *testing.B) {
			for b.Loop() {
				m.apply(tile, dst, x, in, rows)
			}
			b.ReportMetric(2*in*out*rows*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

func TestVectorLoopsMatchTheDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for n := range 40 {
		start, x, gate := random(r, n+1), random(r, n), random(r, n)
		sum, gated := slices.Clone(start), slices.Clone(start)
		Add(sum[:n], x)
		AddGated(gated[:n], x, gate)
		for i := range n {
			want := start[i] + max(x[i], 0)*min(max(gate[i], 0), 1)
			if sum[i] != start[i]+x[i] || math.Abs(float64(gated[i]-want)) > 1e-6 {
				t.Fatalf("value %d of %d is wrong", i, n)
			}
		}
		if sum[n] != start[n] || gated[n] != start[n] {
			t.Fatalf("wrote past %d values", n)
		}
	}
}
