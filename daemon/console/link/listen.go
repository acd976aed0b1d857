package link

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
)

const (
	// injectionGap keeps one long injection from filling the queue.
	injectionGap = 5 * time.Second
	// offerGap is the wait after the console refuses a profile.
	offerGap = 5 * time.Minute
)

// A listener turns keys into samples, for an exam or for a draft. At any other time it holds no keys.
type listener struct {
	keysSeen bool
	model    *encoder.Model // that the console scores with; nil if there is nothing to listen for
	draft    *profile.Profile
	sampler  *engine.Sampler
	exam     string // that the sampler's keys belong to
	injected time.Time
}

// Key implements daemon.Tap.
func (s *student) Key(event stroke.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &s.listener
	if !l.keysSeen {
		l.keysSeen = true
		s.kick()
	}
	exam, running := s.examLocked()
	if !running {
		exam.ID = ""
	}
	// A draft is made outside exams, and windows are sent inside them.
	if wanted := l.model != nil && running == (l.draft == nil); !wanted {
		l.sampler = nil
		return
	}
	if l.sampler == nil || l.exam != exam.ID {
		l.sampler, l.exam = engine.NewSampler(l.model), exam.ID
	}
	samples, injection := l.sampler.Key(event)
	for _, sample := range samples {
		if running && sample.View == s.orders.View {
			s.add(wire.Item{At: wire.Now(), Exam: exam.ID, Sample: &sample})
		} else if !running && !l.draft.Ready() {
			l.draft.Enrol(sample)
			s.kick()
		}
	}
	if injection && running && time.Since(l.injected) > injectionGap {
		l.injected = time.Now()
		s.add(wire.Item{At: wire.Now(), Exam: exam.ID, Event: wire.Injection})
	}
}

// Interrupt implements daemon.Tap.
func (s *student) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener.sampler != nil {
		s.listener.sampler.Interrupt()
	}
}

// tune sets the listener for the present orders.
func (s *student) tune() {
	s.mu.Lock()
	orders := s.orders
	s.mu.Unlock()
	model, drafting := encoder.Default(), false
	var err error
	if orders.Registered != 0 {
		model, err = s.registeredEncoder(orders.Encoder)
	} else if drafting = orders.Reopened != 0 || s.u.Status().Enrolled && s.u.Profile() == nil; !drafting {
		model = nil // the user's own profile will be registered once it is complete
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &s.listener
	if _, running := s.examLocked(); model != l.model || !running && !drafting {
		l.model, l.sampler = model, nil
	}
	if !drafting {
		l.draft = nil
	} else if l.draft == nil || l.draft.Encoder != model.ID() {
		l.draft = profile.New(model)
	}
	if err != nil {
		s.unfit = err.Error()
	} else if orders.Registered != 0 {
		s.unfit = ""
	}
}

// registeredEncoder never takes weights from the console, which could craft them to spell out the keys.
func (s *student) registeredEncoder(id string) (*encoder.Model, error) {
	s.mu.Lock()
	inUse := s.listener.model
	s.mu.Unlock()
	for _, m := range []*encoder.Model{inUse, encoder.Default()} {
		if m != nil && m.ID() == id {
			return m, nil
		}
	}
	file, err := load[[]byte](s.u, encoderShelf+s.id)
	if err != nil {
		return nil, err
	}
	if m, err := encoder.Load(file); err == nil && m.ID() == id {
		return m, nil
	}
	return nil, errors.New("the profile was registered with another version of stillme; the proctor must replace it")
}

// register uploads a profile if the console has none and one is complete, and reports whether there is news for the console.
func (s *student) register(ctx context.Context) (news bool) {
	s.mu.Lock()
	orders, p := s.orders, s.listener.draft.Clone()
	_, running := s.examLocked()
	s.mu.Unlock()
	if orders.Registered != 0 || running || time.Now().Before(s.nextOffer) {
		return false
	}
	if p == nil && orders.Reopened == 0 {
		p = s.u.Profile()
	}
	if p == nil || !p.Ready() {
		return false
	}
	m := encoder.Default()
	text, err := json.Marshal(p)
	if err == nil {
		err = save(s.u, encoderShelf+s.id, m.File()) // so that the registration outlives an upgrade
	}
	if err == nil {
		err = s.client.Call(ctx, wire.RegisterPath, s.token, wire.Register{Encoder: m.ID(), Profile: text, Reopened: orders.Reopened}, nil)
	}
	if err == nil {
		s.u.Emit("registered", "Registered a profile with "+s.Class, map[string]string{"console": s.URL})
		return true
	}
	if refused, ok := errors.AsType[*wire.Refused](err); ok && refused.Status < http.StatusTooManyRequests {
		s.nextOffer = time.Now().Add(offerGap)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unfit = err.Error()
	return true
}
