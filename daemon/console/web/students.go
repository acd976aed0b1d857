package web

import (
	"errors"
	"net/http"
	"slices"

	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/live"
	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

const (
	maxNote  = 1000
	maxReply = 5000
)

// studentView is a student's page, as the proctor or the student sees it.
type studentView struct {
	member
	Class    db.Class    `json:"class"`
	Exams    []db.Exam   `json:"exams"`
	CheckIns []db.Typing `json:"check_ins"`
	History  []db.Change `json:"history"`
}

func (s *server) me(c *call) (any, error) { return s.studentView(c) }

func (s *server) studentView(c *call) (studentView, error) {
	v := studentView{member: member{Student: c.student, Readiness: evidence.Readiness(c.student, wire.Now())}, Class: c.class}
	var errs [3]error
	v.Exams, errs[0] = s.DB.Exams(c.ctx, c.class.ID)
	v.CheckIns, errs[1] = s.DB.Typings(c.ctx, c.student.ID)
	v.History, errs[2] = s.DB.History(c.ctx, c.student.ID)
	v.Patterns = live.Patterns(v.CheckIns)
	v.CheckIns = slices.DeleteFunc(v.CheckIns, func(y db.Typing) bool { return y.Outcome == db.Pattern || y.Outcome == db.Retired })
	slices.Reverse(v.Exams)
	slices.Reverse(v.CheckIns)
	return v, errors.Join(errs[:]...)
}

func (s *server) student(c *call) (any, error) {
	v, err := s.studentView(c)
	if err != nil {
		return nil, err
	}
	judge, err := s.Hub.Judge(c.ctx, c.class.ID, c.class.ProfilesRev)
	if err != nil {
		return nil, err
	}
	if id := judge.Twins()[c.student.ID]; id != "" {
		twin, err := s.DB.Student(c.ctx, id)
		if err != nil {
			return nil, err
		}
		v.Twin = twin.Name
	}
	return v, nil
}

func (c *call) saved(notice string) done {
	return done{next: "/students/" + c.student.ID, notice: notice}
}

func (s *server) verify(c *call) (any, error) { return c.saved("Saved."), s.mark(c, c.student) }

func (s *server) verifyMany(c *call) (any, error) {
	students, err := s.DB.Students(c.ctx, c.class.ID)
	if err != nil {
		return nil, err
	}
	if c.raw("students") == "" {
		c.reject(badRequest("No student was chosen."))
	}
	students = slices.DeleteFunc(students, func(s db.Student) bool { return !slices.Contains(c.fields["students"], s.ID) })
	return done{next: classPage(c.class), notice: "Saved for " + evidence.Count(len(students), "student") + "."}, s.mark(c, students...)
}

func (s *server) mark(c *call, students ...db.Student) error {
	how := c.choice("verified", "neither", "id", "supervised")
	if c.invalid != nil {
		return c.invalid
	}
	return s.DB.Verify(c.ctx, c.account, how, evidence.Verifications[how], students...)
}

func (s *server) accommodate(c *call) (any, error) {
	note, hand := c.line("note", 0, maxNote), c.choice("hand", "both", "left", "right")
	if c.invalid != nil {
		return nil, c.invalid
	}
	return c.saved("Saved."), s.DB.Accommodate(c.ctx, c.account, c.student, note, hand)
}

func (s *server) reopen(c *call) (any, error) {
	return c.saved("The profile is discarded. The student's next 1,500 or so keystrokes make the new one."), s.DB.Reopen(c.ctx, c.account, c.student)
}

func (s *server) reopenCheckIn(c *call) (any, error) {
	return c.saved("The student can register the passage again."), s.DB.RetirePatterns(c.ctx, c.account, c.student)
}

func (s *server) replaceCode(c *call) (any, error) {
	slips, err := s.DB.ReplaceCodes(c.ctx, c.account, c.student)
	return slipsView{Class: c.class, Slips: slips}, err
}

func (s *server) eraseStudent(c *call) (any, error) {
	return done{next: classPage(c.class), notice: "The student is erased."}, s.DB.EraseStudent(c.ctx, c.student)
}

// withCode finds the student who holds a code.
func (s *server) withCode(c *call, typed string) (student db.Student, err error) {
	code, ok := secret.ParseCode(typed)
	if !ok {
		return student, badRequest("A code has 16 letters and digits, in four groups. Check it against your slip.")
	}
	unknown := problem{http.StatusUnauthorized, "That code is not known here. Check it against your slip, or ask your proctor for a new one."}
	err = s.guess(c, s.codes, "code", unknown, func() error {
		student, err = s.DB.StudentWithCode(c.ctx, code)
		return err
	})
	if err == nil && !s.joins.Allow(student.ID, 1) {
		err = errTooMany
	}
	return student, err
}

func (s *server) enterCode(c *call) (any, error) {
	code := c.raw("code")
	if c.invalid != nil {
		return nil, c.invalid
	}
	student, err := s.withCode(c, code)
	if err != nil {
		return nil, err
	}
	return s.startSession(c, db.Token{Kind: db.StudentSession, Student: student.ID}, "/me")
}

func (s *server) checkIn(c *call) (any, error) {
	var typing struct {
		Keys []checkin.Press `json:"keys"`
	}
	if err := c.decode(&typing, 2*maxForm); err != nil {
		return nil, err
	}
	y, patterns, err := s.Hub.Type(c.ctx, c.class, c.student, typing.Keys)
	// The student gets no score, which would let an impostor practise.
	return struct {
		Outcome  db.Outcome `json:"outcome"`
		Patterns int        `json:"patterns"`
	}{y.Outcome, patterns}, err
}

// ended keeps a report from the student until the exam is over, or a stand-in could watch their own score.
func (c *call) ended() error {
	if c.exam.Ends > wire.Now() {
		return db.Refusal("Your report will be here when the exam has ended.")
	}
	return nil
}

func (s *server) myReport(c *call) (any, error) {
	if err := c.ended(); err != nil {
		return nil, err
	}
	return s.report(c)
}

func (s *server) reply(c *call) (any, error) {
	text := c.text("text", 1, maxReply)
	if c.reject(c.ended()); c.invalid != nil {
		return nil, c.invalid
	}
	return done{next: "/me/exams/" + c.exam.ID, notice: "Your reply is now part of the report."}, s.DB.AddReply(c.ctx, c.exam.ID, c.student.ID, text)
}
