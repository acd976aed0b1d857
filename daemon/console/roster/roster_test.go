package roster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRostersAsPeopleSaveThem(t *testing.T) {
	want := []Entry{{"Student Ä1", "007", "a@example.edu"}, {"Student 02", "008", "b@example.edu"}}
	for name, text := range map[string]string{
		"clean":      "name,id,email\nStudent Ä1,007,a@example.edu\nStudent 02,008,b@example.edu\n",
		"excel":      "\uFEFFBiology roster;;\r\n;;\r\nE-Mail;NAME;Student ID\r\na@example.edu;Student Ä1;007\r\n;;\r\nb@example.edu; Student  02 ;008\r\n",
		"split":      "Last name\tFirst name\tID number\tEmail address\tGroup\nÄ1\tStudent\t007\ta@example.edu\tA\n02\tStudent\t008\tb@example.edu\tB",
		"surname":    "name,surname,id,email\nStudent,Ä1,007,a@example.edu\nStudent,02,008,b@example.edu\n",
		"repeated":   "name,id,email\nStudent Ä1,007,a@example.edu\nStudent 02,008,b@example.edu\nStudent 02,008,b@example.edu\n",
		"ruled":      "name,id,email\n---,---,---\nStudent Ä1,007,a@example.edu\nStudent 02,008,b@example.edu\n```\n",
		"line break": "name,id,email\n\"Student\nÄ1\",007,a@example.edu\nStudent 02,008,b@example.edu\n",
	} {
		if got, err := Read(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBadRostersNameTheCause(t *testing.T) {
	var long strings.Builder
	for i := range MaxStudents + 1 {
		fmt.Fprintln(&long, i)
	}
	for text, want := range map[string]string{
		"":                                  "empty",
		"name\n":                            "no students",
		"Student 01\nStudent 02\n":          "header",
		"name\nStudent 01\nstudent 01\n":    "line 3: student 01 is also on line 2",
		"name,id\nA,1\nB,1\n":               "line 3: B has the same id",
		"name\nStudent \xc41\n":             "line 2: the text is not UTF-8",
		"name,group\n,A\n":                  "line 2: the row has no name",
		"name\n" + strings.Repeat("x", 201): "longer than 200",
		"id\n" + long.String():              "at most 2000",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestMissingKeepsANewNamesake(t *testing.T) {
	entries := []Entry{{Name: "Student 01", Number: "1"}, {Name: "Student 01", Number: "2"}}
	if got := Missing([]Entry{{Name: "Student 01"}}, entries); !slices.Equal(got, entries[1:]) {
		t.Errorf("got %v", got)
	}
}

func TestCSVKeepsTextAsText(t *testing.T) {
	got := string(CSV([][]string{{"=1+1", " @SUM(A1)", "a;-2", "\t+3", "Student-01"}}))
	if want := "\uFEFF'=1+1,'@SUM(A1),a;'-2,'+3,Student-01\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("name,id\n\"A, B\",1\n")
	f.Add("first;last;email\nA;B;c\n")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Read(strings.NewReader(text))
		for _, e := range entries {
			if all := e.Name + e.Number + e.Email; err == nil && (e.Name == "" || !utf8.ValidString(all) || strings.ContainsAny(all, "\x00\n")) {
				t.Errorf("unfit to store: %q", e)
			}
		}
	})
}
