// Package roster reads a class list from CSV, and writes CSV that is safe to open in a spreadsheet.
package roster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stillme/stillme/engine/recording/table"
)

const (
	// MaxStudents is the largest class.
	MaxStudents = 2000
	// MaxName is the most characters in a name, number or address.
	MaxName = 200
)

// An Entry is one person on a roster.
type Entry struct {
	Name   string `json:"name"`
	Number string `json:"number"` // the school's own ID
	Email  string `json:"email"`
}

const (
	fullName = iota
	firstName
	lastName
	number
	email
)

// Read reads a roster with a header that names at least one column it knows.
func Read(r io.Reader) ([]Entry, error) {
	columns := []table.Column{
		fullName:  {Name: "name", Aliases: []string{"full name", "student", "student name", "display name"}},
		firstName: {Name: "first name", Aliases: []string{"first", "given name", "forename"}},
		lastName:  {Name: "last name", Aliases: []string{"last", "family name", "surname"}},
		number:    {Name: "student id", Aliases: []string{"id", "number", "id number", "student number", "student no", "sis user id", "username"}},
		email:     {Name: "email", Aliases: []string{"email address", "mail", "student email"}},
	}
	for i := range columns {
		columns[i].Optional = true
	}
	rows, err := table.NewReader(r, columns...)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	var lines []int
	for rows.Next() {
		e, err := entry(rows)
		if err != nil {
			return nil, rows.Errorf("%w", err)
		}
		switch i := slices.IndexFunc(entries, e.same); {
		case !strings.ContainsFunc(e.Name+e.Number+e.Email, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
			// a rule of dashes, or the like
		case i < 0:
			entries, lines = append(entries, e), append(lines, rows.Line())
		case e.Number == "" && e.Email == "":
			return nil, rows.Errorf("%s is also on line %d: add an id or email column to tell them apart, or remove one", e.Name, lines[i])
		case !strings.EqualFold(e.Name, entries[i].Name):
			return nil, rows.Errorf("%s has the same id or email as %s on line %d", e.Name, entries[i].Name, lines[i])
		}
		if len(entries) > MaxStudents {
			return nil, fmt.Errorf("a class holds at most %d students: split the roster into sections", MaxStudents)
		}
	}
	if rows.Err() == nil && len(entries) == 0 {
		return nil, errors.New("the roster has a header but no students")
	}
	return entries, rows.Err()
}

func entry(rows *table.Reader) (Entry, error) {
	e := Entry{rows.Field(fullName), rows.Field(number), rows.Field(email)}
	// Beside a "surname" column, "name" is the other half of the name.
	if first, last := rows.Field(firstName), rows.Field(lastName); e.Name == "" || rows.Has(firstName) != rows.Has(lastName) {
		e.Name = joinNames(first, e.Name, last)
	}
	e.Name = cmp.Or(e.Name, e.Email, e.Number)
	for _, field := range []*string{&e.Name, &e.Number, &e.Email} {
		if !utf8.ValidString(*field) {
			return e, errors.New(`the text is not UTF-8: save the file as "CSV UTF-8"`)
		}
		if *field = OneLine(*field); utf8.RuneCountInString(*field) > MaxName {
			return e, fmt.Errorf("a value is longer than %d characters", MaxName)
		}
	}
	if e.Name == "" {
		return e, errors.New("the row has no name, id or email")
	}
	return e, nil
}

func joinNames(first, name, last string) string {
	if strings.Contains(name, first) && strings.Contains(name, last) {
		return name
	}
	return strings.TrimSpace(first + " " + name + " " + last)
}

// OneLine turns each run of spaces and control characters into one space, so
// that a name can neither break a line nor steer a terminal.
func OneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// same reports whether two entries are one person, by the surest field that both have.
func (e Entry) same(o Entry) bool {
	switch {
	case e.Number != "" && o.Number != "":
		return strings.EqualFold(e.Number, o.Number)
	case e.Email != "" && o.Email != "":
		return strings.EqualFold(e.Email, o.Email)
	}
	return strings.EqualFold(e.Name, o.Name)
}

// Missing returns the entries that are not among those present. Each one
// present stands for one entry at most, so a new namesake is not lost.
func Missing(present, entries []Entry) (missing []Entry) {
	present = slices.Clone(present)
	for _, e := range entries {
		if i := slices.IndexFunc(present, e.same); i >= 0 {
			present = slices.Delete(present, i, i+1)
		} else {
			missing = append(missing, e)
		}
	}
	return missing
}
