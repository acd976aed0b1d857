package continuous

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/trust"
)

// An Owner is how one user fared against their own profile.
type Owner struct {
	Name        string `json:"name,omitempty"`
	Keystrokes  int    `json:"keystrokes"`
	FalseLocks  int    `json:"false_locks"`
	FalseAlerts int    `json:"false_alerts"`

	scores    []float64
	takeovers []takeover
}

func (o *Owner) count(k stroke.Keystroke, s engine.Signals) {
	if k.Key.IsText() {
		o.Keystrokes++
	}
	if s.Has(engine.Lock) {
		o.FalseLocks++
	}
	if s.Has(engine.Alert) {
		o.FalseAlerts++
	}
}

// A Point is the trust, from 1 to 0, so many keystrokes after a takeover began.
type Point struct {
	Keystroke int     `json:"keystroke"`
	Trust     float64 `json:"trust"`
}

// Result holds the figures of a run. Counts are of text keystrokes.
type Result struct {
	// Owner sums over Owners, which lists the worst first.
	Owner
	Owners []Owner `json:"owners"`
	// FalseLocksBound is the upper 95% Poisson bound on FalseLocks. Locks cluster
	// by user, so the true uncertainty is wider.
	FalseLocksBound float64 `json:"false_locks_upper_95"`

	Takeovers int `json:"takeovers"`
	// A median above IntruderLength means that most intruders got through.
	MedianToAlert int     `json:"median_to_alert"`
	MedianToLock  int     `json:"median_to_lock"`
	Within150     float64 `json:"locked_within_150"`
	Within300     float64 `json:"locked_within_300"`
	Within1000    float64 `json:"locked_within_1000"`
	// Curve is the trust through a takeover of median length.
	Curve []Point `json:"curve"`

	CrossValidation CrossValidation `json:"cross_validation"`
}

func summarise(owners []Owner, s trust.Sensitivity) Result {
	r := Result{Owners: owners, CrossValidation: crossValidate(owners, s)}
	var takeovers []takeover
	for _, o := range owners {
		r.Keystrokes += o.Keystrokes
		r.FalseLocks += o.FalseLocks
		r.FalseAlerts += o.FalseAlerts
		takeovers = append(takeovers, o.takeovers...)
	}
	slices.SortStableFunc(r.Owners, func(a, b Owner) int {
		return cmp.Or(b.FalseLocks-a.FalseLocks, b.FalseAlerts-a.FalseAlerts)
	})
	r.FalseLocksBound = mathext.GammaIncRegInv(float64(r.FalseLocks+1), 0.95)
	if r.Takeovers = len(takeovers); r.Takeovers == 0 {
		return r
	}
	slices.SortStableFunc(takeovers, func(a, b takeover) int { return a.alert - b.alert })
	r.MedianToAlert = takeovers[r.Takeovers/2].alert
	slices.SortStableFunc(takeovers, func(a, b takeover) int { return a.lock - b.lock })
	r.MedianToLock, r.Curve = takeovers[r.Takeovers/2].lock, takeovers[r.Takeovers/2].curve
	within := func(n int) float64 {
		count, _ := slices.BinarySearchFunc(takeovers, n+1, func(t takeover, n int) int { return t.lock - n })
		return float64(count) / float64(r.Takeovers)
	}
	r.Within150, r.Within300, r.Within1000 = within(150), within(300), within(IntruderLength)
	return r
}

// Print writes the figures for a person to read.
func (r Result) Print(w io.Writer) {
	fmt.Fprintf(w, "False locks       %d in %d keystrokes of %d users (95%% bound: 1 in %.0f)\n",
		r.FalseLocks, r.Keystrokes, len(r.Owners), float64(r.Keystrokes)/r.FalseLocksBound)
	fmt.Fprintf(w, "False alerts      %d\n", r.FalseAlerts)
	for _, o := range r.Owners[:min(3, len(r.Owners))] {
		if o.FalseAlerts > 0 {
			fmt.Fprintf(w, "  worst user      %q: %d locks and %d alerts in %d keystrokes\n", o.Name, o.FalseLocks, o.FalseAlerts, o.Keystrokes)
		}
	}
	if r.Takeovers == 0 {
		return
	}
	median := func(n int) string {
		if n == never {
			return fmt.Sprint("over ", IntruderLength)
		}
		return fmt.Sprint(n)
	}
	fmt.Fprintf(w, "Takeovers         %d, median %s keystrokes to the alert and %s to the lock\n",
		r.Takeovers, median(r.MedianToAlert), median(r.MedianToLock))
	fmt.Fprintf(w, "Locked            %.1f%% within 150, %.1f%% within 300, %.1f%% within %d\n",
		100*r.Within150, 100*r.Within300, 100*r.Within1000, IntruderLength)
	cv := r.CrossValidation
	fmt.Fprintf(w, "Cross-validated   %d false locks, at lock points of %.1f to %.1f fitted without each user (in use: %.1f)\n",
		cv.FalseLocks, cv.Lowest, cv.Highest, cv.InUse)
}
