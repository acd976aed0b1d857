package learn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// An LSSVM trains least-squares support vector machines with a Gaussian kernel
// that share a set of points, and so share the work of inverting its matrix.
type LSSVM struct {
	points  [][]float64
	ridge   float64
	inverse *mat.SymDense // of the kernel matrix plus the ridge
	unit    *mat.VecDense // inverse times a vector of ones
}

// A Machine is trained to give 1 on its own points and 0 on the others.
type Machine struct {
	shared []float64 // a coefficient for each shared point
	extra  [][]float64
	own    []float64 // a coefficient for each extra point
	bias   float64
}

// Kernel gives exp(-|x-p|²) for each point p. Callers scale their vectors to
// set its width.
func Kernel(x []float64, points [][]float64) []float64 {
	row := make([]float64, len(points))
	for i, p := range points {
		row[i] = gaussian(x, p)
	}
	return row
}

func gaussian(a, b []float64) float64 {
	var squared float64
	for i, x := range a {
		squared += (x - b[i]) * (x - b[i])
	}
	return math.Exp(-squared)
}

func gram(points [][]float64, ridge float64) *mat.SymDense {
	m := mat.NewSymDense(len(points), nil)
	for i, p := range points {
		for j, q := range points[:i] {
			m.SetSym(j, i, gaussian(p, q))
		}
		m.SetSym(i, i, 1+ridge)
	}
	return m
}

// invert inverts a matrix that a positive ridge has made positive definite.
func invert(m *mat.SymDense) *mat.SymDense {
	var factors mat.Cholesky
	var inverse mat.SymDense
	if !factors.Factorize(m) || factors.InverseTo(&inverse) != nil {
		panic("learn: the LS-SVM's ridge is not positive")
	}
	return &inverse
}

func product(m mat.Matrix, v mat.Vector) *mat.VecDense {
	var p mat.VecDense
	p.MulVec(m, v)
	return &p
}

// indicator gives a vector of n that is 1 from one index up to another.
func indicator(n, from, to int) *mat.VecDense {
	v := mat.NewVecDense(n, nil)
	floats.AddConst(1, v.RawVector().Data[from:to])
	return v
}

// NewLSSVM takes at least one shared point, and a positive ridge.
func NewLSSVM(points [][]float64, ridge float64) *LSSVM {
	n, inverse := len(points), invert(gram(points, ridge))
	return &LSSVM{points, ridge, inverse, product(inverse, indicator(n, 0, n))}
}

// Among trains a machine whose own points are a range of the shared ones.
func (l *LSSVM) Among(from, to int) Machine {
	alpha := product(l.inverse, indicator(len(l.points), from, to))
	bias := mat.Sum(alpha) / mat.Sum(l.unit)
	alpha.AddScaledVec(alpha, -bias, l.unit)
	return Machine{shared: alpha.RawVector().Data, bias: bias}
}

// Against trains a machine whose own points are extra ones. It solves the
// enlarged system through the Schur complement of the shared block.
func (l *LSSVM) Against(extra [][]float64) Machine {
	n, m := len(l.points), len(extra)
	cross, solved := make([]*mat.VecDense, m), mat.NewDense(m, n, nil)
	schur, residual := gram(extra, l.ridge), mat.NewVecDense(m, nil)
	for i, x := range extra {
		cross[i] = mat.NewVecDense(n, Kernel(x, l.points))
		z := product(l.inverse, cross[i])
		solved.SetRow(i, z.RawVector().Data)
		residual.SetVec(i, 1-mat.Sum(z))
		for j := range i + 1 {
			schur.SetSym(j, i, schur.At(j, i)-mat.Dot(cross[j], z))
		}
	}
	inverse := invert(schur)
	// The solutions for the labels and for all ones give the bias that makes
	// the coefficients sum to zero.
	own, ownUnit := product(inverse, indicator(m, 0, m)), product(inverse, residual)
	bias := mat.Dot(own, residual) / (mat.Sum(l.unit) + mat.Dot(ownUnit, residual))
	own.AddScaledVec(own, -bias, ownUnit)
	shared := product(solved.T(), own)
	shared.AddScaledVec(shared, bias, l.unit)
	shared.ScaleVec(-1, shared)
	return Machine{shared.RawVector().Data, extra, own.RawVector().Data, bias}
}

// Output scores x, given Kernel of x and the shared points.
func (m *Machine) Output(x, kernel []float64) float64 {
	sum := m.bias + floats.Dot(m.shared, kernel)
	for i, p := range m.extra {
		sum += m.own[i] * gaussian(x, p)
	}
	return sum
}
