package tray

import (
	"image"
	"image/color"
	"math"

	"github.com/stillme/stillme/daemon/api"
)

const (
	iconSize      = 64 // the desktop's scaling smooths the edges
	progressSteps = 16
)

// A shape says which points of the square from -1 to 1 it covers, with y downwards.
type shape func(x, y float64) bool

// A layer is a shape in one colour.
type layer struct {
	shape
	colour color.NRGBA
}

// layers gives each state an outline and a mark of its own, so that none depends on colour.
func layers(state api.State, steps int) []layer {
	white, black := color.NRGBA{255, 255, 255, 255}, color.NRGBA{20, 20, 20, 255}
	switch state {
	case api.Learning: // a pie that fills
		blue := color.NRGBA{30, 110, 220, 255}
		done := func(x, y float64) bool {
			return disc(.8)(x, y) && math.Pi-math.Atan2(x, y) <= 2*math.Pi*max(float64(steps), .5)/progressSteps
		}
		return []layer{{disc(.95), blue}, {disc(.75), white}, {done, blue}}
	case api.Protecting: // a shield with a tick
		shield := func(x, y float64) bool {
			down := max(0, y) / .98
			return y > -.98+.3*math.Abs(x) && math.Abs(x) < .84*(1-down*down)
		}
		return []layer{{shield, color.NRGBA{25, 145, 75, 255}}, {line(-.4, 0, -.12, .3), white}, {line(-.12, .3, .42, -.35), white}}
	case api.Suspicious: // a triangle with an exclamation mark
		triangle := func(x, y float64) bool { return y < .88 && math.Abs(x) < .54*(y+.98) }
		return []layer{{triangle, color.NRGBA{255, 180, 0, 255}}, {line(0, -.3, 0, .2), black}, {line(0, .58, 0, .6), black}}
	case api.Paused: // a square with two bars
		square := func(x, y float64) bool { return math.Pow(x, 6)+math.Pow(y, 6) < .5 }
		return []layer{{square, color.NRGBA{105, 115, 130, 255}}, {line(-.27, -.4, -.27, .4), white}, {line(.27, -.4, .27, .4), white}}
	case api.Blind: // an octagon with a cross
		octagon := func(x, y float64) bool {
			return max(math.Abs(x), math.Abs(y), (math.Abs(x)+math.Abs(y))/math.Sqrt2) < .94
		}
		return []layer{{octagon, color.NRGBA{210, 40, 40, 255}}, {line(-.38, -.38, .38, .38), white}, {line(-.38, .38, .38, -.38), white}}
	}
	// Off is a hollow ring, struck through.
	grey := color.NRGBA{140, 140, 140, 255}
	ring := func(x, y float64) bool { return disc(.9)(x, y) && !disc(.66)(x, y) }
	return []layer{{ring, grey}, {line(-.52, .52, .52, -.52), grey}}
}

func disc(radius float64) shape {
	return func(x, y float64) bool { return math.Hypot(x, y) < radius }
}

// line is a stroke with round ends.
func line(x0, y0, x1, y1 float64) shape {
	dx, dy := x1-x0, y1-y0
	return func(x, y float64) bool {
		along := min(1, max(0, ((x-x0)*dx+(y-y0)*dy)/(dx*dx+dy*dy)))
		return disc(.13)(x-x0-along*dx, y-y0-along*dy)
	}
}

// drawIcon leaves no pixel half transparent: the tray library garbles those on Linux.
func drawIcon(state api.State, steps int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, iconSize, iconSize))
	at := func(pixel int) float64 { return float64(2*pixel+1)/iconSize - 1 }
	for _, l := range layers(state, steps) {
		for i := range iconSize * iconSize {
			if x, y := i%iconSize, i/iconSize; l.shape(at(x), at(y)) {
				img.SetNRGBA(x, y, l.colour)
			}
		}
	}
	return img
}
