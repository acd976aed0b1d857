package evidence

import (
	"encoding/json"
	"flag"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/engine/testrig"
)

var update = flag.Bool("update", false, "rewrite rates.json from this run")

// TestErrorRates holds the console to its targets, and the rates that reports quote to the truth.
func TestErrorRates(t *testing.T) {
	got := Rates{Days: sitExams(t, "buffalo-days"), Keyboards: sitExams(t, "buffalo-keyboards"), Door: checkIn(t)}
	if d := got.Days; d.HonestFlagged.Count > 1 || d.InsidersCaught.Percent() < 95 || d.OthersCaught.Percent() < 95 || d.NamedWrongly.Percent() >= 1 {
		t.Error("the exam misses a target on buffalo-days")
	}
	if got.Door.Identified.Percent() < 98 {
		t.Error("check-in identifies under 98% on bbmas-fixed")
	}
	if *update {
		text, _ := json.MarshalIndent(got, "", "\t")
		if err := os.WriteFile("rates.json", append(text, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !agree(reflect.ValueOf(got), reflect.ValueOf(Measured())) {
		t.Error("reports quote stale error rates: run this test with -update, and correct docs/console.md")
	}
}

// agree allows for processors that round differently.
func agree(a, b reflect.Value) bool {
	if a.Kind() == reflect.Int {
		return math.Abs(float64(a.Int()-b.Int())) <= 1+0.003*float64(a.Int())
	}
	for i := range a.NumField() {
		if !agree(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func read(t *testing.T, name string) []*recording.User {
	t.Helper()
	r, err := recording.ReadFile(testrig.Shared(t, "data/"+name+".csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return r.Users
}

// A typist registers as a client would, from everyday typing until the profile is ready, and sits the later sessions.
type typist struct {
	exam.Person
	later    *profile.Profile
	sittings [][]stroke.Keystroke
	opening  []stroke.Keystroke // typed before a stand-in takes over
}

func enrol(keystrokes []stroke.Keystroke) *profile.Profile {
	p := profile.New(encoder.Default())
	for _, sample := range samples(keystrokes, false) {
		p.Enrol(sample)
	}
	if !p.Ready() { // a session a little short of what enrolment wants
		return engine.Profile(encoder.Default(), keystrokes)
	}
	return p
}

func samples(keystrokes []stroke.Keystroke, wholeOnly bool) (all []profile.Sample) {
	sampler := engine.NewSampler(encoder.Default())
	for _, k := range keystrokes {
		finished, _ := sampler.Keystroke(k)
		all = append(all, finished...)
	}
	return slices.DeleteFunc(all, func(s profile.Sample) bool { return wholeOnly && s.View != encoder.Whole })
}

// sit returns the tally after some windows, how many it took to flag, and who was named at any time.
func sit(judge *exam.Judge, student string, tally exam.Tally, windows []profile.Sample) (_ exam.Tally, flaggedAfter int, named []string) {
	tally.Suspects, tally.Timeline = slices.Clone(tally.Suspects), nil
	for i, w := range windows {
		score, _ := judge.Score(student, "both", w)
		if tally.Add(wire.Exam{}, 1, w, score) {
			named = append(named, judge.Name(student, tally.Suspects))
		}
		if tally.Flagged != 0 && flaggedAfter == 0 {
			flaggedAfter = i + 1
		}
	}
	return tally, flaggedAfter, named
}

// sitExams has everyone sit honestly, and then take over from everyone else
// after 225 keystrokes: the middle of a window, as is usual. An outsider takes
// over in a class that holds everyone but them.
func sitExams(t *testing.T, name string) (r ExamRates) {
	const before, within, takeover = 225, 300, 600
	var typists []typist
	var everyone []exam.Person
	for _, u := range read(t, name) {
		sessions := u.Keystrokes()
		p := exam.Person{ID: u.Name, Model: encoder.Default(), Profile: enrol(sessions[0])}
		opening := stroke.Text(slices.MaxFunc(sessions[1:], byLength))[:before]
		typists, everyone = append(typists, typist{p, enrol(sessions[1]), sessions[1:], opening}), append(everyone, p)
	}
	r.People = len(typists)
	class, fresh := exam.NewJudge(everyone), exam.Tally{Slot: 1}
	var peaks []float64
	for _, student := range typists {
		for _, sitting := range student.sittings {
			tally, peak := fresh, 0.0
			for _, w := range samples(sitting, true) {
				tally, _, _ = sit(class, student.ID, tally, []profile.Sample{w})
				peak = max(peak, tally.Suspicion)
			}
			r.HonestFlagged.Add(tally.Flagged != 0)
			peaks = append(peaks, math.Round(10*peak)/10)
		}
	}
	var delays []int
	for i, standIn := range typists {
		without := exam.NewJudge(slices.Delete(slices.Clone(everyone), i, i+1))
		typing := stroke.Text(slices.MaxFunc(standIn.sittings, byLength))
		rest := samples(typing[exam.Window-before%exam.Window:min(takeover, len(typing))], true)
		for _, student := range typists {
			if student.ID == standIn.ID {
				continue
			}
			opening := samples(join(student.opening, typing[:exam.Window]), true)
			opening = opening[:min(len(opening), before/exam.Window+1)]
			for _, judge := range []*exam.Judge{class, without} {
				_, after, named := sit(judge, student.ID, fresh, slices.Concat(opening, rest))
				delay := after*exam.Window - before
				caught := after > 0 && delay <= within
				r.NamedWrongly.Add(slices.ContainsFunc(named, func(id string) bool { return id != "" && id != standIn.ID }))
				if judge == class {
					r.InsidersCaught.Add(caught)
					r.NamedRightly.Add(len(named) > 0 && named[len(named)-1] == standIn.ID)
				} else if r.OthersCaught.Add(caught); after > 0 {
					delays = append(delays, delay)
				}
			}
		}
	}
	slices.Sort(peaks)
	slices.Sort(delays)
	t.Logf("%s: %+v", name, r)
	t.Logf("  an outsider is flagged after a median of %d keystrokes; the honest sittings' highest suspicions are %v, and %v flags",
		delays[len(delays)/2], peaks[len(peaks)-6:], exam.FlagAt)
	logTwins(t, typists, everyone)
	if name == "buffalo-days" {
		logOneHand(t, typists, class)
	}
	return r
}

func byLength(a, b []stroke.Keystroke) int { return len(a) - len(b) }

// join has b begin a second after a ends.
func join(a, b []stroke.Keystroke) []stroke.Keystroke {
	shift := a[len(a)-1].Release + 1e9 - b[0].Press
	a = slices.Clone(a)
	for _, k := range b {
		a = append(a, stroke.Keystroke{Key: k.Key, Press: k.Press + shift, Release: k.Release + shift})
	}
	return a
}

// logOneHand has half the class type with the left hand and half with the right, in simulation.
func logOneHand(t *testing.T, typists []typist, class *exam.Judge) {
	var plain, accommodated, caught Share
	flagged := func(student, hand string, windows []profile.Sample) bool {
		tally := exam.Tally{Slot: 1}
		for _, w := range windows {
			if score, ok := class.Score(student, hand, w); ok {
				tally.Add(wire.Exam{}, 1, w, score)
			}
		}
		return tally.Flagged != 0
	}
	for i, p := range typists {
		hand := []string{"left", "right"}[i%2]
		windows := samples(synth.OneHand(p.sittings[0], []key.Side{key.Left, key.Right}[i%2], 1, uint64(i)), false)
		plain.Add(flagged(p.ID, "both", windows))
		accommodated.Add(flagged(p.ID, hand, windows))
		for _, other := range typists {
			if other.ID != p.ID {
				caught.Add(flagged(other.ID, hand, windows))
			}
		}
	}
	t.Logf("  simulated one-handed sittings flagged: %v with no accommodation, %v with it; one-handed stand-ins under it %v", plain, accommodated, caught)
	if accommodated.Count >= plain.Count || caught.Percent() < 75 {
		t.Error("the accommodation does not help the student, or hides stand-ins")
	}
}

// logTwins has everyone register again, on a later day, under another name.
func logTwins(t *testing.T, typists []typist, everyone []exam.Person) {
	var found Share
	var same []float64
	var nearest float64
	for i, p := range typists {
		everyone = append(slices.Clip(everyone), exam.Person{ID: p.ID + " again", Model: p.Model, Profile: p.later})
		same = append(same, math.Round(100*profile.Likeness(p.Profile, p.later))/100)
		for _, other := range typists[:i] {
			nearest = max(nearest, profile.Likeness(p.Profile, other.Profile))
		}
	}
	twins := exam.NewJudge(everyone).Twins()
	for _, p := range typists {
		found.Add(twins[p.ID] == p.ID+" again")
	}
	wrong := len(exam.NewJudge(everyone[:len(typists)]).Twins())
	t.Logf("  one person registering twice, a month apart, is pointed out %v times (likeness %v and up); %d honest people are (likeness up to %.2f)",
		found, slices.Sorted(slices.Values(same))[:5], wrong, nearest)
	if wrong > 0 {
		t.Error("different people were pointed out as one")
	}
}

// typings reads each repetition as the check-in page would send it. The passage is the commonest text.
func typings(t *testing.T) (registered, later map[string][]checkin.Typing, refused int) {
	chars := map[key.Key]string{}
	for _, char := range "abcdefghijklmnopqrstuvwxyz0123456789 .,;'/-" {
		k, _ := key.FromRune(char)
		chars[k] = string(char)
	}
	users, seen, passage := read(t, "bbmas-fixed"), map[string]int{}, ""
	for _, u := range users {
		for _, session := range u.Keystrokes() {
			var text strings.Builder
			for _, k := range session {
				text.WriteString(chars[k.Key])
			}
			if seen[text.String()]++; seen[text.String()] > seen[passage] {
				passage = text.String()
			}
		}
	}
	registered, later = map[string][]checkin.Typing{}, map[string][]checkin.Typing{}
	for _, u := range users {
		for _, session := range u.Keystrokes() {
			var presses []checkin.Press
			for _, k := range session {
				presses = append(presses, checkin.Press{Code: k.Key.Name(), Char: chars[k.Key], Down: k.Press.Seconds() * 1000, Up: k.Release.Seconds() * 1000})
			}
			typing, err := checkin.Read(passage, presses)
			switch {
			case err != nil || slices.ContainsFunc(registered[u.Name], func(other checkin.Typing) bool { return checkin.Replays(typing, other) }):
				refused++
			case len(registered[u.Name]) < checkin.Patterns:
				registered[u.Name] = append(registered[u.Name], typing)
			default:
				later[u.Name] = append(later[u.Name], typing)
			}
		}
	}
	return registered, later, refused
}

// checkIn has everyone come to the door as themselves, and once as each student
// of a class that they are not in, which is harder to catch than a classmate.
func checkIn(t *testing.T) (r DoorRates) {
	registered, later, refused := typings(t)
	identify := func(m checkin.Metric) (s Share) {
		door := checkin.NewDoor(m, registered)
		for person, typings := range later {
			for _, typing := range typings {
				s.Add(door.Identify(typing) == person)
			}
		}
		return s
	}
	r.People, r.Identified = len(registered), identify(checkin.Fused)
	door := checkin.NewDoor(checkin.Fused, registered)
	var alone Share
	var honest []float64
	for person, typings := range later {
		for _, typing := range typings {
			v, _ := door.Verify(person, typing)
			r.HonestRefused.Add(!v.Accepted)
			honest = append(honest, math.Round(10*v.Score)/10)
		}
	}
	people := slices.Sorted(maps.Keys(registered))
	for outsiders := range slices.Chunk(people, 12) {
		class := maps.Clone(registered)
		maps.DeleteFunc(class, func(id string, _ []checkin.Typing) bool { return slices.Contains(outsiders, id) })
		door := checkin.NewDoor(checkin.Fused, class)
		for _, impostor := range outsiders {
			for claimed := range class {
				v, _ := door.Verify(claimed, later[impostor][0])
				r.ImpostorsAccepted.Add(v.Accepted)
				alone.Add(v.Score >= checkin.CohortScore)
			}
		}
	}
	t.Logf("bbmas-fixed: %+v", r)
	t.Logf("  the lowest honest scores against the cohort are %v, and %v passes", slices.Sorted(slices.Values(honest))[:8], checkin.CohortScore)
	t.Logf("  identified by DTW alone %v, by the encoder alone %v; impostors accepted in a class of one %v; typings not taken as the passage %d",
		identify(checkin.Metric{Series: checkin.Fused.Series}), identify(checkin.Metric{Encoder: 1}), alone, refused)
	return r
}
