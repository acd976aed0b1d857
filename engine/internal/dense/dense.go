// Package dense multiplies a few rows by a fixed matrix, which is nearly all
// the arithmetic of the encoder and of the search for neighbours.
package dense

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg dense

const (
	// panel is the number of columns stored together: four AVX-512 registers.
	panel = 64
	// tileRows is the number of rows that share one pass over a panel.
	tileRows = 5
)

// A Matrix maps In values to Out values and adds a bias.
type Matrix struct {
	In, Out int
	// panels holds, for each run of columns, the bias and then one line per input.
	panels []float32
}

// New makes a matrix of zeros.
func New(in, out int) *Matrix {
	m := &Matrix{In: in, Out: out}
	m.panels = make([]float32, (in+1)*m.Stride())
	return m
}

// Stride is the length of an output row: Out, rounded up to whole panels.
func (m *Matrix) Stride() int { return (m.Out + panel - 1) / panel * panel }

// Set gives one output its weights and bias.
func (m *Matrix) Set(out int, weights []float32, bias float32) {
	at := out/panel*panel*(m.In+1) + out%panel
	m.panels[at] = bias
	for i, w := range weights[:m.In] {
		m.panels[at+(i+1)*panel] = w
	}
}

// Apply maps rows of x, which start xStride apart, to rows of dst.
func (m *Matrix) Apply(dst, x []float32, xStride, rows int) { m.apply(fastest, dst, x, xStride, rows) }

// A tiler computes up to tileRows rows of one panel.
type tiler func(dst []float32, dstStride int, x []float32, xStride int, weights []float32, rows int)

func (m *Matrix) apply(tile tiler, dst, x []float32, xStride, rows int) {
	if rows == 0 || m.Out == 0 {
		return
	}
	stride, size := m.Stride(), (m.In+1)*panel
	_, _ = dst[rows*stride-1], x[(rows-1)*xStride+m.In-1] // the assembly checks no bounds
	for column := 0; column < stride; column += panel {
		weights := m.panels[column/panel*size:][:size]
		for row := 0; row < rows; row += tileRows {
			tile(dst[row*stride+column:], stride, x[row*xStride:], xStride, weights, min(tileRows, rows-row))
		}
	}
}

func tilePortable(dst []float32, dstStride int, x []float32, xStride int, weights []float32, rows int) {
	for row := range rows {
		in := x[row*xStride:][:len(weights)/panel-1]
		for column := 0; column < panel; column += 8 {
			w := weights[column:][:8]
			a, b, c, d, e, f, g, h := w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
			for i, v := range in {
				w = weights[(i+1)*panel+column:][:8]
				a, b, c, d = a+v*w[0], b+v*w[1], c+v*w[2], d+v*w[3]
				e, f, g, h = e+v*w[4], f+v*w[5], g+v*w[6], h+v*w[7]
			}
			w = dst[row*dstStride+column:][:8]
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7] = a, b, c, d, e, f, g, h
		}
	}
}

var fastest = tilers()[len(tilers())-1]
