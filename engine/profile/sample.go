package profile

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
)

// SampleLength is the least number of keystrokes, of its own view, in a sample.
const SampleLength = 50

// A Sample is the smallest thing that is ever stored or sent: one view of a
// window that overlaps no other sample of that view.
type Sample struct {
	View encoder.View `json:"view"`
	// Vector is a direction, as signed bytes.
	Vector []byte `json:"vector"`
	// Novel estimates how many runs of three keys were new in the window.
	Novel uint8 `json:"novel,omitempty"`
	// OneHand is the hand that seemed to type alone, or Whole for both.
	OneHand encoder.View `json:"one_hand,omitempty"`
}

// Set makes s the given view of a reading, reusing its memory.
func (s *Sample) Set(r *encoder.Reading, view encoder.View) {
	vector := r.Vector[view]
	scale := 127 / max(slices.Max(vector), -slices.Min(vector), 1e-9)
	*s = Sample{View: view, Vector: s.Vector[:0]}
	for _, v := range vector {
		s.Vector = append(s.Vector, byte(int8(math.Round(float64(v*scale)))))
	}
	for hand := range encoder.View(encoder.Views) {
		if r.Hands[hand] > 0.5 {
			s.OneHand = hand
		}
	}
}

// Copy makes s equal to other, reusing its memory.
func (s *Sample) Copy(other Sample) {
	other.Vector = append(s.Vector[:0], other.Vector...)
	*s = other
}

// Unit appends the sample's unit vector to dst[:0].
func (s Sample) Unit(dst []float32) []float32 {
	dst = dst[:0]
	for _, b := range s.Vector {
		dst = append(dst, float32(int8(b)))
	}
	dense.Normalise(dst)
	return dst
}

// Check reports why a sample from elsewhere cannot be used with the model.
func (s Sample) Check(m *encoder.Model) error {
	size := m.Size()
	switch {
	case s.View >= encoder.Views || s.OneHand >= encoder.Views:
		return errors.New("the sample names a side of the keyboard that does not exist")
	case len(s.Vector) != size:
		return fmt.Errorf("the sample's vector has %d values, and the encoder's have %d", len(s.Vector), size)
	case !slices.ContainsFunc(s.Vector, func(b byte) bool { return b != 0 }):
		return errors.New("the sample's vector is zero")
	}
	return nil
}
