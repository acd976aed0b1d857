package measure

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func near(t *testing.T, name string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func TestWorkedRates(t *testing.T) {
	// Genuine 9 8 7 2 and impostor 6 3 1 0: a threshold of 5 errs on one of each.
	// Each user alone is separable.
	trials := NewTrials([][]float64{{9, 1}, {8, 0}, {6, 7}, {3, 2}}, []int{0, 0, 1, 1})
	eer, frr := trials.Rates()
	near(t, "EER", eer.Value, 0.25, 1e-12)
	near(t, "FRR at 1% FAR", frr.Value, 0.25, 1e-12)
	for _, u := range trials.UserEERs() {
		if u != (UserEER{0, true}) {
			t.Errorf("a user has %+v", u)
		}
	}
	near(t, "EER of constant scores", NewTrials([][]float64{{1, 1}, {1, 1}}, []int{0, 1}).EER(), 0.5, 1e-12)
	near(t, "EER of reversed scores", NewTrials([][]float64{{0, 1}, {1, 0}}, []int{0, 1}).EER(), 1, 1e-12)
}

func TestGaussianScoresGiveTheKnownRates(t *testing.T) {
	const users, apart = 40, 3
	random := rand.New(rand.NewPCG(1, 2))
	var scores [][]float64
	var actual []int
	for w := range users * 50 {
		row := make([]float64, users)
		for u := range row {
			row[u] = random.NormFloat64()
		}
		row[w%users] += apart
		scores, actual = append(scores, row), append(actual, w%users)
	}
	eer, frr := NewTrials(scores, actual).Rates()
	normal := distuv.UnitNormal
	for estimate, want := range map[Estimate]float64{eer: normal.CDF(-apart / 2.0), frr: normal.CDF(normal.Quantile(0.99) - apart)} {
		if width := estimate.High - estimate.Low; math.Abs(estimate.Value-want) > width || width > want/3 {
			t.Errorf("%v should be narrow and near %.2f", estimate, 100*want)
		}
	}
}

func TestRatioResamplesUsers(t *testing.T) {
	// However many windows there are, two users leave the rate wide open.
	if got := Ratio([]float64{1000, 0}, []float64{1000, 3000}); got != (Estimate{0.25, 0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestBinomial(t *testing.T) {
	near(t, "9 to 1", Binomial(9, 1), 2*11.0/1024, 1e-12)
	near(t, "0 to 5", Binomial(0, 5), 2.0/32, 1e-12)
	near(t, "even", Binomial(7, 7), 1, 0)
	near(t, "no disagreement", Binomial(0, 0), 1, 0)
}
