package profile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math"

	"github.com/stillme/stillme/engine/internal/dense"
)

// An Instance is the mean of some samples' unit vectors. Pooled, they make
// better neighbours, and leave less trace of any one text.
type Instance struct {
	Mean    Vector `json:"mean,omitempty"`
	Samples int    `json:"samples,omitempty"`
}

func (i *Instance) add(more Instance) {
	if i.Samples == 0 {
		i.Mean = append(i.Mean[:0], more.Mean...)
	}
	i.Samples += more.Samples
	share := float32(more.Samples) / float32(min(i.Samples, memory))
	for at, v := range more.Mean {
		i.Mean[at] += share * (v - i.Mean[at])
	}
}

// Agreement estimates the product of two of the typist's samples, which is the
// squared length of their true centre. With few samples it leans to the usual.
func (i Instance) Agreement() float32 {
	const usual, doubt, least = 0.5, 2, 0.2
	n := float32(i.Samples)
	return max(least, (n*dense.Dot(i.Mean, i.Mean)-1+doubt*usual)/(n-1+doubt))
}

// likeness estimates the cosine between two true centres. Unlike the cosine of
// the means, it does not fall when samples are few.
func (i Instance) likeness(other Instance) float32 {
	return dense.Dot(i.Mean, other.Mean) / float32(math.Sqrt(float64(i.Agreement()*other.Agreement())))
}

func (i Instance) sound(size int) bool {
	return i.Samples > 0 && len(i.Mean) == size && dense.Length(i.Mean) < 1.01
}

// A Vector marshals as little-endian float32 values in base64.
type Vector []float32

// MarshalText writes the vector.
func (v Vector) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// UnmarshalText reads what MarshalText wrote.
func (v *Vector) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*v = make(Vector, len(raw)/4)
	return binary.Read(bytes.NewReader(raw), binary.LittleEndian, []float32(*v))
}
