// Package encoder turns a window of keystrokes into vectors that describe the
// typist rather than the text. The network is trained by the scripts in train/.
package encoder

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/stillme/stillme/engine/internal/dense"
	"github.com/stillme/stillme/engine/key"
)

// format names the arithmetic that a weight file needs. Stores hold weight
// files, so a later release must go on running every format that was released.
const format = "stillme-encoder-1"

const (
	keyWidth     = 16
	pairWidth    = 8
	contextWidth = 3*keyWidth + 2*pairWidth
	inputWidth   = contextWidth + 32 // three keystrokes' timings, padded
)

// A View is the part of the keyboard that a vector describes.
type View uint8

// A side's view has the number of its key.Side.
const (
	Whole View = iota
	Left
	Right
	// Views is the number of views.
	Views = 3
)

// A Model is a loaded weight file. It is safe for concurrent use.
type Model struct {
	file []byte
	id   string

	index         [key.TextLimit]int // a key's row in keys; 0 is "no key"
	keyCount      int
	keys, pairs   []float32
	layers, gates []*dense.Matrix
	value         *dense.Matrix
	attention     *dense.Matrix
	prior, ones   []float32
	normIn        [Views]norm
	head, out     *dense.Matrix
	normOut       [Views]norm
	hands         *dense.Matrix
	population    [Views]population

	encoders sync.Pool // of *windowEncoder
}

//go:embed weights.safetensors
var builtInFile string

// builtIn is never written to. As a string it lies in the program's read-only
// pages, which the system can drop once the weights are loaded.
var builtIn = unsafe.Slice(unsafe.StringData(builtInFile), len(builtInFile))

// Default is the encoder built into this release.
func Default() *Model { return loadDefault() }

var loadDefault = sync.OnceValue(func() *Model {
	m, err := Load(builtIn)
	if err != nil {
		panic(err)
	}
	return m
})

// Load reads a weight file, which it keeps and does not change.
func Load(file []byte) (*Model, error) {
	m := &Model{file: file}
	if err := m.read(); err != nil {
		return nil, fmt.Errorf("reading the encoder's weight file: %w", err)
	}
	sum := sha256.Sum256(file)
	m.id = hex.EncodeToString(sum[:8])
	return m, nil
}

func (m *Model) read() error {
	t, err := openTensors(m.file)
	if err != nil {
		return err
	}
	about := t.header["__metadata__"]
	if about.Format != format {
		return fmt.Errorf("its format is %q, and this release reads %q; upgrade stillme", about.Format, format)
	}
	names := strings.Fields(about.Keys)
	for i, name := range names {
		k, _ := key.Parse(name)
		if !k.IsText() || m.index[k] != 0 {
			return fmt.Errorf("its list of keys is wrong at %q", name)
		}
		m.index[k] = i + 1
	}
	m.keyCount = len(names) + 1
	m.keys = t.vector("key.weight", m.keyCount*keyWidth)
	m.pairs = t.vector("pair.weight", m.keyCount*m.keyCount*pairWidth)

	width, pooled := t.size("layer.0.bias"), t.size("prior")
	hidden, size := t.size("head.bias"), t.size("out.bias")
	for i, in := 0, inputWidth; t.header[fmt.Sprintf("layer.%d.bias", i)].Type != ""; i, in = i+1, width {
		m.layers = append(m.layers, t.linear(fmt.Sprint("layer.", i), in, width))
		m.gates = append(m.gates, t.linear(fmt.Sprint("gate.", i), contextWidth, width))
	}
	m.value, m.attention = t.linear("value", width, pooled), t.linear("attention", width, pooled)
	m.prior = t.vector("prior", pooled)
	for i, logPrior := range m.prior {
		m.prior[i] = float32(math.Exp(float64(logPrior)))
	}
	m.ones = slices.Repeat([]float32{1}, pooled)
	m.head, m.out = t.linear("head", pooled, hidden), t.linear("out", pooled+hidden, size)
	m.hands = t.linear("hands", hidden, 3)
	for v := range Views {
		m.normIn[v] = t.norm(fmt.Sprint("norm_in.", v), pooled, true)
		m.normOut[v] = t.norm(fmt.Sprint("norm_out.", v), size, false)
		m.population[v] = readPopulation(t, fmt.Sprint("population.", v), size)
	}
	if len(m.layers) == 0 {
		t.fail("layer.0.bias")
	}
	return t.err
}

// ID names the weights. Vectors compare only with those made under the same ID.
func (m *Model) ID() string { return m.id }

// File is the weight file, for a store to keep beside a profile. Do not change it.
func (m *Model) File() []byte { return m.file }

// Size is the length of the model's vectors.
func (m *Model) Size() int { return m.out.Out }
