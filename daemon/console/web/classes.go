package web

import (
	"bytes"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/roster"
	"github.com/stillme/stillme/daemon/console/wire"
)

func classPage(c db.Class) string { return "/classes/" + c.ID }

func (s *server) classes(c *call) (any, error) { return s.DB.Classes(c.ctx, c.account) }

func (s *server) addClass(c *call) (any, error) {
	name, passage := c.line("name", 1, roster.MaxName), checkin.DefaultPassage
	if strings.TrimSpace(c.raw("passage")) != "" {
		passage = c.line("passage", checkin.MinPassage, checkin.MaxPassage)
	}
	if c.invalid != nil {
		return nil, c.invalid
	}
	class, err := s.DB.AddClass(c.ctx, c.account, name, passage)
	return done{next: classPage(class), value: class}, err
}

// A member is a student with what a proctor checks before an exam.
type member struct {
	db.Student
	Readiness evidence.Ready `json:"readiness"`
	Patterns  int            `json:"check_in_patterns"`
	Twin      string         `json:"twin,omitempty"`
}

func (s *server) members(c *call) ([]member, error) {
	students, err := s.DB.Students(c.ctx, c.class.ID)
	if err != nil {
		return nil, err
	}
	patterns, err := s.DB.PatternCounts(c.ctx, c.class.ID)
	if err != nil {
		return nil, err
	}
	judge, err := s.Hub.Judge(c.ctx, c.class.ID, c.class.ProfilesRev)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, student := range students {
		names[student.ID] = student.Name
	}
	members, twins, now := make([]member, len(students)), judge.Twins(), wire.Now()
	for i, student := range students {
		members[i] = member{student, evidence.Readiness(student, now), patterns[student.ID], names[twins[student.ID]]}
	}
	return members, nil
}

type classView struct {
	db.Class
	Students []member     `json:"students"`
	Ready    int          `json:"ready"`
	Exams    []db.Exam    `json:"exams"`
	Proctors []db.Account `json:"proctors"`
}

func (s *server) class(c *call) (any, error) {
	v := classView{Class: c.class}
	var errs [3]error
	v.Students, errs[0] = s.members(c)
	v.Exams, errs[1] = s.DB.Exams(c.ctx, c.class.ID)
	v.Proctors, errs[2] = s.DB.Proctors(c.ctx, c.class.ID)
	slices.Reverse(v.Exams)
	for _, m := range v.Students {
		if m.Readiness.Ready {
			v.Ready++
		}
	}
	return v, errors.Join(errs[:]...)
}

type slipsView struct {
	Class   db.Class  `json:"class"`
	Slips   []db.Slip `json:"students"`
	Present int       `json:"already_present"`
}

// Download returns the codes as a link that holds them, since the console will not know them again.
func (v slipsView) Download(console string) template.URL {
	lines := [][]string{{"name", "id", "email", "code", "console"}}
	for _, slip := range v.Slips {
		lines = append(lines, []string{slip.Name, slip.Number, slip.Email, slip.Code, console})
	}
	return template.URL("data:text/csv;base64," + base64.StdEncoding.EncodeToString(roster.CSV(lines)))
}

// rosterFile is the API's body, or a page's file or pasted text.
func (c *call) rosterFile() ([]byte, error) {
	body := c.limitBody(maxUpload)
	if c.api {
		return io.ReadAll(body)
	}
	if err := c.r.ParseMultipartForm(maxUpload); err != nil {
		return nil, err
	}
	file, _, err := c.r.FormFile("file")
	if errors.Is(err, http.ErrMissingFile) {
		return []byte(c.r.FormValue("text")), nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (s *server) importRoster(c *call) (any, error) {
	file, err := c.rosterFile()
	if err != nil {
		return nil, unreadable(err)
	}
	entries, err := roster.Read(bytes.NewReader(file))
	if err != nil {
		return nil, badRequest("Nothing was imported: %v.", err)
	}
	slips, err := s.DB.Import(c.ctx, c.account, c.class.ID, entries)
	return slipsView{c.class, slips, len(entries) - len(slips)}, err
}

func (s *server) replaceUnusedCodes(c *call) (any, error) {
	members, err := s.members(c)
	if err != nil {
		return nil, err
	}
	var unused []db.Student
	for _, m := range members {
		if m.Client.Seen == 0 && m.Registered == 0 && m.Patterns == 0 {
			unused = append(unused, m.Student)
		}
	}
	slips, err := s.DB.ReplaceCodes(c.ctx, c.account, unused...)
	return slipsView{Class: c.class, Slips: slips}, err
}

func (s *server) addProctor(c *call) (any, error) {
	name := c.accountName()
	if c.invalid != nil {
		return nil, c.invalid
	}
	a, err := s.DB.AccountNamed(c.ctx, name)
	if errors.Is(err, db.ErrNotFound) {
		return nil, badRequest("There is no account named %s. An admin can invite them.", name)
	} else if err != nil {
		return nil, err
	}
	return done{next: classPage(c.class), notice: name + " can now see this class."}, s.DB.AddProctor(c.ctx, c.class.ID, a.ID)
}

func (s *server) removeProctor(c *call) (any, error) {
	if c.id("id") == c.account.ID && c.account.Role != db.Admin {
		return nil, db.Refusal("You cannot remove yourself. Ask another of the class's proctors.")
	}
	return done{next: classPage(c.class), notice: "The proctor is removed."}, s.DB.RemoveProctor(c.ctx, c.class.ID, c.id("id"))
}

func (s *server) eraseClass(c *call) (any, error) {
	return done{next: "/classes", notice: "The class is erased."}, s.DB.DeleteClass(c.ctx, c.class.ID)
}
