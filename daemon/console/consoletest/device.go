package consoletest

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

// A Device speaks the clients' protocol with no daemon behind it.
type Device struct {
	*Caller
	Secret string
	seq    int64
}

// Join presents a code or a fleet token.
func Join(t testing.TB, url string, j wire.Join) *Device {
	t.Helper()
	d := &Device{Caller: NewCaller(t, url)}
	var joined wire.Joined
	d.Post(Path(wire.JoinPath), j, &joined)
	d.Secret = joined.Token
	d.Header.Set("Authorization", "Bearer "+d.Secret)
	return d
}

// Path turns one of wire's paths into one for Caller.
func Path(wirePath string) string { return strings.TrimPrefix(wirePath, "/api/v1") }

// Registration is the request that registers a typist.
func Registration(typist *synth.Typist) wire.Register {
	m := encoder.Default()
	text, _ := json.Marshal(engine.Profile(m, typist.Type(1600))) // a profile always encodes
	return wire.Register{Encoder: m.ID(), Profile: text}
}

// Register uploads a typist's profile.
func (d *Device) Register(typist *synth.Typist) *Device {
	d.T.Helper()
	d.Post(Path(wire.RegisterPath), Registration(typist), nil)
	time.Sleep(2 * time.Millisecond) // so that an exam started next is after it
	return d
}

// Samples gives what a client would send for some typing.
func Samples(keystrokes []stroke.Keystroke) (all []profile.Sample) {
	sampler := engine.NewSampler(encoder.Default())
	for _, k := range keystrokes {
		samples, _ := sampler.Keystroke(k)
		all = append(all, samples...)
	}
	return all
}

// Number gives items their numbers and times, and puts them in a request.
func (d *Device) Number(items ...wire.Item) wire.Sync {
	for i := range items {
		d.seq++
		items[i].Seq, items[i].At = d.seq, wire.Now()
	}
	return wire.Sync{Now: wire.Now(), State: "protecting", KeysSeen: true, Items: items}
}

// Windows makes the request for some typing in an exam.
func (d *Device) Windows(exam string, keystrokes []stroke.Keystroke) wire.Sync {
	var items []wire.Item
	for _, sample := range Samples(keystrokes) {
		items = append(items, wire.Item{Exam: exam, Sample: &sample})
	}
	return d.Number(items...)
}

// Sync sends a request that must succeed.
func (d *Device) Sync(s wire.Sync) (orders wire.Orders) {
	d.T.Helper()
	d.Post(Path(wire.SyncPath), s, &orders)
	return orders
}

// Presses gives what a browser would report for a typing of passage with no slips.
func Presses(typist *synth.Typist, passage string) (presses []checkin.Press) {
	typed := typist.TypeText(passage)
	for _, char := range passage {
		if _, ok := key.FromRune(char); ok {
			k := typed[len(presses)]
			presses = append(presses, checkin.Press{Code: k.Key.Name(), Char: string(char), Down: k.Press.Seconds() * 1000, Up: k.Release.Seconds() * 1000})
		}
	}
	return presses
}
