package web

import (
	"time"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/roster"
	"github.com/stillme/stillme/daemon/console/wire"
)

func (c *call) minutes() time.Duration {
	return time.Duration(c.number("minutes", 1, int(wire.LongestExam.Minutes()))) * time.Minute
}

func (s *server) addExam(c *call) (any, error) {
	e := db.Exam{Class: c.class.ID, Exam: wire.Exam{Name: c.line("name", 1, roster.MaxName), Starts: wire.Now()}}
	if starts := c.raw("starts"); starts != "" {
		t, err := time.Parse(time.RFC3339, starts)
		if err != nil {
			c.reject(badRequest("The start must be a time with its zone, such as 2030-06-01T09:00:00+02:00."))
		} else if time.Since(t) > 2*time.Minute {
			c.reject(badRequest("The start is in the past. Leave it empty to start now."))
		}
		e.Starts = max(e.Starts, wire.TimeOf(t))
	}
	if e.Ends = e.Starts.Add(c.minutes()); c.invalid != nil {
		return nil, c.invalid
	}
	return s.saveExam(c, e, "")
}

func (s *server) saveExam(c *call, e db.Exam, notice string) (any, error) {
	e, err := s.DB.SaveExam(c.ctx, e)
	return done{"/exams/" + e.ID, notice, e}, err
}

func (s *server) extendExam(c *call) (any, error) {
	e := c.exam
	e.Ends = e.Ends.Add(c.minutes())
	switch {
	case c.invalid != nil:
		return nil, c.invalid
	case c.exam.Ends <= wire.Now():
		return nil, db.Refusal("The exam has ended. Start another one.")
	case e.Ends.Sub(e.Starts) > wire.LongestExam:
		return nil, db.Refusal("An exam lasts " + evidence.Duration(wire.LongestExam) + " at most.")
	}
	return s.saveExam(c, e, "The exam is extended.")
}

func (s *server) endExam(c *call) (any, error) {
	e := c.exam
	if e.Ends = wire.Now(); !c.exam.Running(e.Ends) {
		return nil, db.Refusal("The exam is not running.")
	}
	return s.saveExam(c, e, "The exam has ended. Students can now read their reports.")
}

func (s *server) eraseExam(c *call) (any, error) {
	return done{next: classPage(c.class), notice: "The exam is erased."}, s.DB.DeleteExam(c.ctx, c.exam)
}

func (s *server) source(c *call) (evidence.Source, error) {
	judge, err := s.Hub.Judge(c.ctx, c.class.ID, c.class.ProfilesRev)
	return evidence.Source{DB: s.DB, Judge: judge, Class: c.class, Anonymous: c.token.Kind == db.StudentSession}, err
}

func (s *server) readBoard(c *call) (*evidence.Board, error) {
	source, err := s.source(c)
	if err != nil {
		return nil, err
	}
	return source.Board(c.ctx, c.exam)
}

func (s *server) board(c *call) (any, error) { return s.readBoard(c) }

func (s *server) results(c *call) (any, error) {
	b, err := s.readBoard(c)
	if err != nil {
		return nil, err
	}
	return download{c.class.Name + " - " + c.exam.Name + ".csv", b.CSV()}, nil
}

func (s *server) report(c *call) (any, error) {
	source, err := s.source(c)
	if err != nil {
		return nil, err
	}
	return source.Report(c.ctx, c.exam, c.student.ID)
}
