package exam

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/verify"
)

// The naming rule: a classmate is named only from namingLeast to namingMost
// suspect windows, by a sure majority vote among the shortlist nearest to them,
// and only if those windows pass as that classmate's with a mean score of
// namingScore. That is far above what verifying asks, because among many
// classmates an outsider often resembles one.
const (
	namingLeast = 5
	namingMost  = 8
	shortlist   = 5
	namingScore = 11.25
)

// twinLikeness is the likeness from which two registrations seem one person's.
const twinLikeness = 0.8

// section is the most classmates who are each other's pairwise rivals. A larger
// class is dealt into sections, which keeps the cost of a window level, and
// scores as they were when the thresholds were measured.
const section = 40

// A Person is a registered student.
type Person struct {
	ID      string
	Model   *encoder.Model
	Profile *profile.Profile
}

// ReadPerson decodes and checks a profile that came from a client.
func ReadPerson(id string, m *encoder.Model, text []byte) (Person, error) {
	p := Person{id, m, new(profile.Profile)}
	if err := json.Unmarshal(text, p.Profile); err != nil {
		return p, err
	}
	if err := p.Profile.Check(m); err != nil {
		return p, err
	}
	if !p.Profile.Ready() {
		return p, errors.New("its enrolment is not finished")
	}
	return p, nil
}

// A Judge scores a class's windows, each student against the built-in cohort
// and their classmates. It is safe for concurrent use.
type Judge struct {
	seats    map[string]seat
	twins    func() map[string]string
	prepared atomic.Bool
}

// A group is the students who registered with one encoder, and so can be compared.
type group struct {
	model    *encoder.Model
	ids      []string
	profiles []*profile.Profile
	everyone *verify.Gallery
	sections []*verify.Gallery
}

type seat struct {
	*group
	index int
}

func (s seat) score(sample profile.Sample) float64 {
	return s.sections[s.index%len(s.sections)].ScoreSample(s.index/len(s.sections), sample)
}

// NewJudge is quick: a student's pairwise models are trained when first needed.
func NewJudge(people []Person) *Judge {
	j := &Judge{seats: map[string]seat{}}
	groups := map[string]*group{}
	for _, p := range people {
		g := groups[p.Model.ID()]
		if g == nil {
			g = &group{model: p.Model}
			groups[p.Model.ID()] = g
		}
		j.seats[p.ID] = seat{g, len(g.ids)}
		// Only the enrolment counts. A condition added later could be anybody's typing.
		enrolment := *p.Profile
		enrolment.Conditions = enrolment.Conditions[:1]
		g.ids, g.profiles = append(g.ids, p.ID), append(g.profiles, &enrolment)
	}
	for _, g := range groups {
		g.everyone = verify.ClosedSet(g.model, g.profiles)
		dealt := make([][]*profile.Profile, (len(g.profiles)+section-1)/section)
		for i, p := range g.profiles {
			dealt[i%len(dealt)] = append(dealt[i%len(dealt)], p)
		}
		for _, profiles := range dealt {
			g.sections = append(g.sections, verify.ClosedSet(g.model, profiles))
		}
	}
	j.twins = sync.OnceValue(func() map[string]string { return findTwins(groups) })
	return j
}

// Prepare trains every student's models, so that the exam's first minute is no slower than the rest.
func (j *Judge) Prepare(ctx context.Context) {
	if j.prepared.Swap(true) {
		return
	}
	j.twins()
	for _, s := range j.seats {
		if ctx.Err() != nil {
			return
		}
		sample := profile.Sample{Vector: make([]byte, s.model.Size())}
		sample.Vector[0] = 1
		s.score(sample)
	}
}

// View is the part of the keyboard on which a student is judged, given which hand they type with.
func View(hand string) encoder.View {
	switch hand {
	case "left":
		return encoder.Left
	case "right":
		return encoder.Right
	}
	return encoder.Whole
}

// Score says how like the student a window is. It is not ok for a student with
// no registration, a malformed sample, or a view that does not count for them.
func (j *Judge) Score(student, hand string, sample profile.Sample) (score float64, ok bool) {
	s, ok := j.seats[student]
	if !ok || sample.View != View(hand) || sample.Check(s.model) != nil {
		return 0, false
	}
	return s.score(sample), true
}

// Name returns the classmate who typed a flagged student's suspect windows, or "" unless it is sure.
func (j *Judge) Name(student string, suspects []profile.Sample) string {
	s, ok := j.seats[student]
	if !ok {
		return ""
	}
	person, sure := s.everyone.Identify(suspects, shortlist)
	if !sure || person == s.index {
		return ""
	}
	var sum float64
	for _, sample := range suspects {
		sum += seat{s.group, person}.score(sample)
	}
	// Scores are log odds, and a larger class has that many more chances of a look-alike.
	if sum/float64(len(suspects)) < namingScore+math.Log(float64(len(s.sections))) {
		return ""
	}
	return s.ids[person]
}

// Twins maps each student whose registration is nearly another's to the nearest such classmate.
func (j *Judge) Twins() map[string]string { return j.twins() }

func findTwins(groups map[string]*group) map[string]string {
	twins, best := map[string]string{}, map[string]float64{}
	note := func(a, b string, likeness float64) {
		if likeness > best[a] {
			twins[a], best[a] = b, likeness
		}
	}
	for _, g := range groups {
		for a := range g.ids {
			for b := range a {
				if likeness := profile.Likeness(g.profiles[a], g.profiles[b]); likeness >= twinLikeness {
					note(g.ids[a], g.ids[b], likeness)
					note(g.ids[b], g.ids[a], likeness)
				}
			}
		}
	}
	return twins
}
