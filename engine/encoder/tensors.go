package encoder

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/stillme/stillme/engine/internal/dense"
)

// tensors reads a safetensors file: the length of a JSON header, the header,
// then the numbers. After the first fault, which err keeps, it reads nothing.
type tensors struct {
	header map[string]entry
	data   []byte
	err    error
}

// An entry describes a tensor, or, as "__metadata__", the file.
type entry struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
	Format  string `json:"format"`
	Keys    string `json:"keys"`
}

// maxSide bounds each side of a tensor.
const maxSide = 1 << 13

func openTensors(file []byte) (*tensors, error) {
	if len(file) < 8 || binary.LittleEndian.Uint64(file) > uint64(len(file)-8) {
		return nil, errors.New("it is cut short")
	}
	end := 8 + int(binary.LittleEndian.Uint64(file))
	t := &tensors{data: file[end:]}
	return t, json.Unmarshal(file[8:end], &t.header)
}

// size is the length of a tensor's first side.
func (t *tensors) size(name string) int {
	shape := t.header[name].Shape
	if len(shape) == 0 || shape[0] < 1 || shape[0] > maxSide {
		t.fail(name)
		return 0
	}
	return shape[0]
}

func (t *tensors) fail(name string) {
	if t.err == nil {
		t.err = fmt.Errorf("tensor %q is missing or malformed", name)
	}
}

// rows calls use with each row of a tensor. The row lasts for that call.
func (t *tensors) rows(name string, rows, columns int, use func(r int, row []float32)) {
	e := t.header[name]
	width := map[string]int{"F16": 2, "F32": 4}[e.Type]
	from, to := e.Offsets[0], e.Offsets[1]
	if width == 0 || from < 0 || to < from || to > len(t.data) || to-from != rows*columns*width {
		t.fail(name)
	}
	if t.err != nil {
		return
	}
	data, row := t.data[from:to], make([]float32, columns)
	for r := range rows {
		for c := range row {
			if width == 2 {
				row[c] = float16.Frombits(binary.LittleEndian.Uint16(data)).Float32()
			} else {
				row[c] = math.Float32frombits(binary.LittleEndian.Uint32(data))
			}
			if row[c]-row[c] != 0 { // infinite, or not a number
				t.fail(name)
			}
			data = data[width:]
		}
		use(r, row)
	}
}

func (t *tensors) vector(name string, n int) []float32 {
	v := make([]float32, n)
	t.rows(name, 1, n, func(_ int, row []float32) { copy(v, row) })
	return v
}

func (t *tensors) matrix(name string, in, out int, bias []float32) (m *dense.Matrix) {
	t.rows(name, out, in, func(r int, row []float32) {
		if r == 0 { // only now is the size known to be backed by the file
			m = dense.New(in, out)
		}
		m.Set(r, row, bias[r])
	})
	return m
}

// linear reads a PyTorch Linear layer.
func (t *tensors) linear(name string, in, out int) *dense.Matrix {
	return t.matrix(name+".weight", in, out, t.vector(name+".bias", out))
}

// A norm is a batch normalisation, folded to scale*x + shift.
type norm struct{ scale, shift []float32 }

func (t *tensors) norm(name string, n int, affine bool) norm {
	scale, shift := t.vector(name+".running_var", n), t.vector(name+".running_mean", n)
	for i := range scale {
		scale[i] = 1 / float32(math.Sqrt(float64(max(scale[i], 0))+1e-5))
		shift[i] *= -scale[i]
	}
	if affine {
		weight, bias := t.vector(name+".weight", n), t.vector(name+".bias", n)
		for i := range scale {
			scale[i], shift[i] = scale[i]*weight[i], shift[i]*weight[i]+bias[i]
		}
	}
	return norm{scale, shift}
}
