package published

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// A keySet has a bit for each text key.
type keySet uint64

const anyKey = ^keySet(0)

func keys(characters string) (s keySet) {
	for _, r := range characters {
		k, _ := key.FromRune(r)
		s |= 1 << k
	}
	return s
}

func sideKeys(side key.Side) (s keySet) {
	for k := range key.TextLimit {
		if k.Side() == side {
			s |= 1 << k
		}
	}
	return s
}

const (
	alphabet = "abcdefghijklmnopqrstuvwxyz"
	// commonKeys get features of their own.
	commonKeys = alphabet + " \b.,"
	// commonDigraphs are the most frequent in English, with _ for Space.
	commonDigraphs = "th he in er an re on at en nd ti es or te of ed is it al ar st to nt ng ou ha ea " +
		"e_ s_ t_ d_ n_ y_ r_ o_ _t _a _i _o _s _w"
)

// A group is one timing over some keys, or over the digraphs between two sets.
type group struct {
	timing   timing
	from, to keySet
	parent   int // the group that stands in where this one has few samples
}

// A featureSet describes a window by the mean and the standard deviation of
// each of its groups.
type featureSet struct {
	side   key.Side
	groups []group
	byKey  [key.TextLimit][]int // the groups whose to holds each key
}

// add appends a group under the last earlier one that contains it, so broad
// groups must come first. It leaves out those that the side never fills.
func (f *featureSet) add(t timing, from, to keySet) {
	if f.side != key.Neither {
		from, to = from&sideKeys(f.side), to&sideKeys(f.side)
	}
	g := group{t, from, to, -1}
	for i, p := range f.groups {
		if p.timing == t && from&^p.from == 0 && to&^p.to == 0 {
			if g.parent = i; from == p.from && to == p.to {
				return
			}
		}
	}
	if from == 0 || to == 0 {
		return
	}
	for k := range key.TextLimit {
		if to>>k&1 == 1 {
			f.byKey[k] = append(f.byKey[k], len(f.groups))
		}
	}
	f.groups = append(f.groups, g)
}

// addKeys adds a timing for all keys, each row, each side and each common key.
func (f *featureSet) addKeys(t timing) {
	for _, to := range []keySet{anyKey, keys("qwertyuiop[]"), keys("asdfghjkl;'"), keys("zxcvbnm,./"), sideKeys(key.Left), sideKeys(key.Right)} {
		f.add(t, anyKey, to)
	}
	for _, r := range commonKeys {
		f.add(t, anyKey, keys(string(r)))
	}
}

// addDigraphs adds a timing for the moves among vowels and consonants, among
// the sides and Space, and for each common digraph.
func (f *featureSet) addDigraphs(t timing) {
	f.add(t, anyKey, anyKey)
	vowels := keys("aeiou")
	for _, classes := range [][]keySet{{vowels, keys(alphabet) &^ vowels}, {sideKeys(key.Left), sideKeys(key.Right), keys(" ")}} {
		for _, from := range classes {
			for _, to := range classes {
				if from != keys(" ") || to != from {
					f.add(t, from, to)
				}
			}
		}
	}
	for digraph := range strings.FieldsSeq(commonDigraphs) {
		digraph = strings.ReplaceAll(digraph, "_", " ")
		f.add(t, keys(digraph[:1]), keys(digraph[1:]))
	}
}

// moments accumulate a mean and a spread.
type moments struct{ n, sum, squares float64 }

func (m *moments) add(x float64) { m.n, m.sum, m.squares = m.n+1, m.sum+x, m.squares+x*x }

// toward gives the mean and standard deviation as if the prior ones had been
// seen weight times as well.
func (m moments) toward(mean, deviation, weight float64) (float64, float64) {
	var scatter float64
	if m.n > 0 {
		scatter = max(m.squares-m.sum*m.sum/m.n, 0)
	}
	return (m.sum + weight*mean) / (m.n + weight), math.Sqrt((scatter + weight*deviation*deviation) / (max(m.n-1, 0) + weight))
}

// fallback is how many samples a group's parent counts for.
const fallback = 0.5

// vector gives the features of a window. A group with few samples falls back on
// its parent, so none is ever missing.
func (f *featureSet) vector(keystrokes []stroke.Keystroke) []float64 {
	return f.describe(graphs(keystrokes, f.side))
}

func (f *featureSet) describe(all []graph) []float64 {
	seen := make([]moments, len(f.groups))
	for _, g := range all {
		for _, i := range f.byKey[g.key] {
			if group := &f.groups[i]; group.timing == hold || g.joined && group.from>>g.previous&1 == 1 {
				seen[i].add(g.ms[group.timing])
			}
		}
	}
	n := len(f.groups)
	v := make([]float64, 2*n)
	for i, group := range f.groups {
		v[i], v[n+i] = seen[i].toward(0, 0, tiny)
		if p := group.parent; p >= 0 {
			v[i], v[n+i] = seen[i].toward(v[p], v[n+p], fallback)
		}
	}
	return v
}

// vectors gives the features of everyone's patterns, which overlap by three quarters.
func (f *featureSet) vectors(g *gallery) [][][]float64 {
	return each(g, func(person int) (vectors [][]float64) {
		for _, p := range g.patterns(person, 4) {
			vectors = append(vectors, f.vector(p.keystrokes))
		}
		return vectors
	})
}

// A scaler divides each feature by its mean absolute deviation within a person.
type scaler struct{ centre, scale []float64 }

// newScaler learns from the opponents alone, and scales everyone's vectors.
func newScaler(g *gallery, vectors [][][]float64) scaler {
	size, people := len(vectors[0][0]), float64(len(vectors)-g.opponents)
	s := scaler{make([]float64, size), make([]float64, size)}
	for _, person := range vectors[g.opponents:] {
		n := float64(len(person))
		for i, own := range centroid(person) {
			s.centre[i] += own / people
			for _, v := range person {
				s.scale[i] += math.Abs(v[i]-own) / n / people
			}
		}
	}
	for _, person := range vectors {
		for _, v := range person {
			s.apply(v)
		}
	}
	return s
}

func (s scaler) apply(v []float64) []float64 {
	const finest = 1 // ms: no recording is timed better
	for i := range v {
		v[i] = (v[i] - s.centre[i]) / max(s.scale[i], finest)
	}
	return v
}

func centroid(vectors [][]float64) []float64 {
	sum := make([]float64, len(vectors[0]))
	for _, v := range vectors {
		floats.AddScaled(sum, 1/float64(len(vectors)), v)
	}
	return sum
}
