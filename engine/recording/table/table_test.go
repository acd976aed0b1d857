package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRowsAndTheirLines(t *testing.T) {
	for text, want := range map[string][]string{
		"Name\n\"Student, 01\"\n\nStudent 02":                {"2 Student, 01|", "4 Student 02|"},
		"Class A\r\rE-Mail;Full name\rs1@example.com;S 01\r": {"4 S 01|s1@example.com"},
		"full name\tname\temail\nlong\tshort\n":              {"2 short|"},
		"name,note\n\"two\nlines\",x\nnext,\n":               {"2 two\nlines|", "4 next|"},
	} {
		r, err := NewReader(strings.NewReader(text), Column{Name: "name", Aliases: []string{"full_name"}}, Column{Name: "email", Optional: true})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		var got []string
		for r.Next() {
			got = append(got, fmt.Sprintf("%d %s|%s", r.Line(), r.Field(0), r.Field(1)))
		}
		if r.Err() != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, r.Err(), want)
		}
	}
}

func TestTextIsNoFormula(t *testing.T) {
	for cell, want := range map[string]string{"=1+1": "'=1+1", " @x": " '@x", "a;-b": "a;'-b", "u-01": "u-01"} {
		if got := Text(cell); got != want {
			t.Errorf("%q: got %q, want %q", cell, got, want)
		}
	}
}
