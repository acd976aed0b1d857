package recording

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/recording/table"
	"github.com/stillme/stillme/engine/stroke"
)

// maxMilliseconds admits Unix times, and keeps the difference of any two times
// within a time.Duration.
const maxMilliseconds = 4e12

// otherKey matches the keys that exist but mean nothing to the engine: letters
// of other alphabets, and the rarer W3C codes. Any other name is a mistake.
var otherKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([^\x00-\x7f\x{fffd}]|f\d\d|(audio|browser|lang|launch|media|numpad|volume)\w+|` +
		`again|clear|copy|cut|dead|eject|find|fn|fnlock|help|hyper|open|paste|process|props|select|sleep|undo|wakeup)$`)
})

// grouped matches a number whose one mark may be a decimal or a thousands mark.
var grouped = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`) })

// A fieldParser reads the keystroke in a table's current row.
type fieldParser struct {
	table *table.Reader
	keys  map[string]key.Key // the names met so far
}

func newFieldParser(t *table.Reader) *fieldParser {
	return &fieldParser{t, map[string]key.Key{}}
}

func (p *fieldParser) keystroke() (k stroke.Keystroke, err error) {
	if k.Key, err = p.key(); err != nil {
		return k, err
	}
	if k.Press, err = p.time(pressColumn); err != nil {
		return k, err
	}
	if k.Release, err = p.time(releaseColumn); err != nil {
		return k, err
	}
	if k.Release < k.Press {
		return k, fmt.Errorf("the release at %s ms is before the press at %s ms", formatTime(k.Release), formatTime(k.Press))
	}
	return k, nil
}

func (p *fieldParser) key() (key.Key, error) {
	raw := p.table.Raw(keyColumn)
	if k, ok := p.keys[raw]; ok {
		return k, nil
	}
	name := strings.TrimSpace(raw)
	if raw == " " {
		name = raw
	}
	if name == "" {
		return 0, fmt.Errorf("%s is empty", columns[keyColumn].Name)
	}
	k, ok := key.Parse(name)
	if !ok && !otherKey().MatchString(name) {
		return 0, fmt.Errorf("unknown key %.40q: use a code such as KeyA, a name such as a or space, or Unidentified", name)
	}
	if len(p.keys) < 1000 {
		p.keys[raw] = k
	}
	return k, nil
}

func (p *fieldParser) time(column int) (time.Duration, error) {
	field, name := p.table.Field(column), columns[column].Name
	if n, err := strconv.Atoi(field); err == nil && math.Abs(float64(n)) <= maxMilliseconds {
		return time.Duration(n) * time.Millisecond, nil
	}
	if field == "" {
		return 0, fmt.Errorf("%s is empty", name)
	}
	// Semicolons come from the countries that write 1.234,5.
	if (p.table.Separator() == ';' || strings.Contains(field, ",")) && grouped().MatchString(field) {
		return 0, fmt.Errorf("%s %q may have a decimal or a thousands mark: save the times as whole milliseconds without either", name, field)
	}
	ms, err := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64)
	if err != nil || math.IsNaN(ms) {
		return 0, fmt.Errorf("%s %.40q is not a number of milliseconds", name, field)
	}
	if math.Abs(ms) > maxMilliseconds {
		return 0, fmt.Errorf("%s %.40q is too large to be milliseconds", name, field)
	}
	whole, fraction := math.Modf(ms)
	return time.Duration(whole)*time.Millisecond + time.Duration(math.Round(fraction*1e6)), nil
}
