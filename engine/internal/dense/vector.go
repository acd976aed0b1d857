package dense

import "math"

// Add adds x to dst.
func Add(dst, x []float32) {
	x = x[:len(dst)]
	for i := addVectors(dst, x); i < len(dst); i++ {
		dst[i] += x[i]
	}
}

// AddGated adds to dst the positive part of x, scaled by gate clamped to 0..1.
func AddGated(dst, x, gate []float32) {
	x, gate = x[:len(dst)], gate[:len(dst)]
	for i := addGatedVectors(dst, x, gate); i < len(dst); i++ {
		dst[i] += max(x[i], 0) * min(max(gate[i], 0), 1)
	}
}

// Dot is the inner product.
func Dot(a, b []float32) (sum float32) {
	for i, v := range b[:len(a)] {
		sum += a[i] * v
	}
	return sum
}

// Scale multiplies v by factor.
func Scale(v []float32, factor float32) {
	for i := range v {
		v[i] *= factor
	}
}

// Length is the Euclidean length.
func Length(v []float32) float32 { return float32(math.Sqrt(float64(Dot(v, v)))) }

// Normalise scales v to unit length, unless it is zero.
func Normalise(v []float32) { Scale(v, 1/max(Length(v), 1e-12)) }
