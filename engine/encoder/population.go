package encoder

import (
	"math"
	"math/rand/v2"

	"github.com/stillme/stillme/engine/internal/dense"
)

// A population is a Gaussian fitted to the training writers' vectors: between
// maps standard noise to a typist's centre, and within to a window's deviation.
type population struct{ between, within *dense.Matrix }

func readPopulation(t *tensors, name string, size int) population {
	return population{
		between: t.matrix(name+".between", size, size, t.vector(name+".mean", size)),
		within:  t.matrix(name+".within", size, size, make([]float32, size)),
	}
}

// DrawTypist samples a synthetic typist from the fitted population. It gives n
// vectors, each the mean of so many windows of 50 keystrokes.
func (m *Model) DrawTypist(r *rand.Rand, view View, n, windows int) [][]float32 {
	draw := func(factor *dense.Matrix, scale float64) []float32 {
		noise, v := make([]float32, factor.In), make([]float32, factor.Stride())
		for i := range noise {
			noise[i] = float32(scale * r.NormFloat64())
		}
		factor.Apply(v, noise, len(noise), 1)
		return v[:factor.Out]
	}
	centre := draw(m.population[view].between, 1)
	vectors := make([][]float32, n)
	for i := range vectors {
		vectors[i] = draw(m.population[view].within, 1/math.Sqrt(float64(windows)))
		dense.Add(vectors[i], centre)
	}
	return vectors
}
