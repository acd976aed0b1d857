package evidence

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"
)

//go:embed rates.json
var ratesFile []byte

// Rates are the console's errors, counted on public recordings. A test makes
// rates.json, and fails if it no longer describes the code.
type Rates struct {
	// Days is free text on the same keyboard a month or two after registering, and Keyboards on another.
	Days      ExamRates `json:"same_keyboard"`
	Keyboards ExamRates `json:"other_keyboard"`
	Door      DoorRates `json:"check_in"`
}

// ExamRates count a simulated exam's outcomes.
type ExamRates struct {
	People         int   `json:"people"`
	HonestFlagged  Share `json:"honest_flagged"`
	InsidersCaught Share `json:"classmates_flagged_within_300"`
	OthersCaught   Share `json:"outsiders_flagged_within_300"`
	NamedRightly   Share `json:"classmates_named"`
	NamedWrongly   Share `json:"wrong_person_named"`
}

// DoorRates count check-ins.
type DoorRates struct {
	People            int   `json:"people"`
	Identified        Share `json:"identified"`
	HonestRefused     Share `json:"honest_refused"`
	ImpostorsAccepted Share `json:"impostors_accepted"`
}

// A Share is a count out of a number of trials.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

// Add counts one trial.
func (s *Share) Add(happened bool) {
	s.Of++
	if happened {
		s.Count++
	}
}

// Percent is the share out of 100.
func (s Share) Percent() float64 { return 100 * float64(s.Count) / float64(max(s.Of, 1)) }

func (s Share) String() string { return fmt.Sprintf("%d of %d (%.1f%%)", s.Count, s.Of, s.Percent()) }

// Measured returns the rates of this build.
var Measured = sync.OnceValue(func() (r Rates) {
	if err := json.Unmarshal(ratesFile, &r); err != nil {
		panic("the embedded rates.json is broken: " + err.Error())
	}
	return r
})

// Summary gives the main rates in a sentence.
func (r Rates) Summary() string {
	return fmt.Sprintf("Measured on public recordings: honest sittings flagged %v, or %v on another keyboard. "+
		"Stand-ins from outside the class flagged within 300 keystrokes %v. Wrong classmate named %v.",
		r.Days.HonestFlagged, r.Keyboards.HonestFlagged, r.Days.OthersCaught, r.Days.NamedWrongly)
}
