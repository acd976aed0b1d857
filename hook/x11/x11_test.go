package x11

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math"
	"testing"
	"time"
)

func TestClockSurvivesItsWrap(t *testing.T) {
	var d decoder
	origin := d.unwrap(math.MaxUint32 - 9)
	const month = 30 * 24 * 3600 * 1000
	for _, c := range []struct {
		stamp uint32
		want  time.Duration
	}{{70, 80}, {math.MaxUint32, 9}, {month, month + 10}} {
		if got := d.unwrap(c.stamp) - origin; got != c.want*time.Millisecond {
			t.Errorf("stamp %d is at %v, want %v", c.stamp, got, c.want*time.Millisecond)
		}
	}
}

func entry(family uint16, fields ...string) []byte {
	b := binary.BigEndian.AppendUint16(nil, family)
	for _, f := range fields {
		b = append(binary.BigEndian.AppendUint16(b, uint16(len(f))), f...)
	}
	return b
}

func TestFindCookie(t *testing.T) {
	file := bytes.Join([][]byte{
		entry(familyLocal, "laptop", "0", "XDM-AUTHORIZATION-1", "other scheme"),
		entry(familyLocal, "old-name", "0", cookieScheme, "renamed"),
		entry(familyLocal, "laptop", "0", cookieScheme, "zero"),
		entry(familyWild, "", "1", cookieScheme, "one"),
	}, nil)
	for _, c := range []struct {
		address string
		local   bool
		number  string
		want    string
	}{
		{"laptop", true, "0", "zero"},
		{"laptop", true, "1", "one"},
		{"laptop", true, "2", ""},
		{"new-name", true, "0", "renamed"},
		{"\xc0\x00\x02\x01", false, "0", ""},
	} {
		if got := findCookie(file, c.address, c.local, c.number); string(got) != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func FuzzInput(f *testing.F) {
	f.Add(entry(familyWild, "", "", cookieScheme, "secret"))
	f.Add(pack([32]byte{kindReply, 4: 8}, [32]byte{keyPress, 38}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c := findCookie(data, "host", true, "0"); !bytes.Contains(data, c) {
			t.Errorf("cookie %q is not in the file", c)
		}
		c := Conn{in: bufio.NewReader(bytes.NewReader(data))}
		d := decoder{devicePress: 67}
		for r, err := c.reply(); err == nil; r, err = c.reply() {
			d.decode(r[32:], func(k Key) {
				if k.Code > 247 {
					t.Errorf("key %d is outside X's range", k.Code)
				}
			})
		}
	})
}
