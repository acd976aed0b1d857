package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/roster"
	"github.com/stillme/stillme/daemon/console/wire"
)

const (
	// machinesShown bounds a page; the API lists them all.
	machinesShown = 300
	locksShown    = 25
	eventsShown   = 500
	silent        = "silent"
)

// A standing is a state of the fleet's machines.
type standing struct {
	State string `json:"state"`
	Label string `json:"-"`
	Tone  string `json:"-"`
	Count int    `json:"count"`
}

// standings lists the states, the most pressing first.
func standings() []standing {
	return []standing{
		{"suspicious", "Suspicious", "bad", 0},
		{"blind", "Blind", "bad", 0},
		{silent, "Silent", "warn", 0},
		{"off", "Off", "warn", 0},
		{"paused", "Paused", "warn", 0},
		{"learning", "Learning", "idle", 0},
		{"protecting", "Protected", "good", 0},
	}
}

// A machine's State is silent once it has not been heard for too long.
type machine struct {
	db.Machine
	Standing *standing `json:"-"`
	rank     int
}

// readFleet leaves out a silent machine that has joined again since, as after being reinstalled.
func readFleet(ctx context.Context, store *db.DB) ([]machine, []standing, error) {
	stored, err := store.Machines(ctx)
	machines, totals, now := make([]machine, 0, len(stored)), standings(), wire.Now()
	for i, m := range stored {
		rank := slices.IndexFunc(totals, func(s standing) bool { return s.State == m.State })
		if rank < 0 || now.Sub(m.Seen) > evidence.Silent {
			if i > 0 && stored[i-1].Host == m.Host && stored[i-1].Login == m.Login {
				continue
			}
			m.State, m.Cause = silent, ""
			rank = slices.IndexFunc(totals, func(s standing) bool { return s.State == silent })
		}
		totals[rank].Count++
		machines = append(machines, machine{m, &totals[rank], rank})
	}
	slices.SortStableFunc(machines, func(a, b machine) int { return cmp.Compare(a.rank, b.rank) })
	return machines, totals, err
}

func matching(machines []machine, state, part string) []machine {
	part = strings.ToLower(part)
	return slices.DeleteFunc(machines, func(m machine) bool {
		return state != "" && m.State != state || part != "" && !strings.Contains(strings.ToLower(m.Host+"\n"+m.Login), part)
	})
}

type fleetView struct {
	Totals   []standing `json:"totals"`
	Machines []machine  `json:"machines"`
	Locks    []db.Event `json:"recent_locks"`
	Tokens   []db.Token `json:"tokens"`
	Hidden   int        `json:"-"`
}

func (s *server) fleet(c *call) (any, error) {
	var v fleetView
	var errs [3]error
	v.Machines, v.Totals, errs[0] = readFleet(c.ctx, s.DB)
	v.Locks, errs[1] = s.DB.RecentLocks(c.ctx, locksShown)
	v.Tokens, errs[2] = s.DB.Tokens(c.ctx, db.Fleet, "")
	v.Machines = matching(v.Machines, c.raw("state"), strings.TrimSpace(c.raw("q")))
	if !c.api && len(v.Machines) > machinesShown {
		v.Machines, v.Hidden = v.Machines[:machinesShown], len(v.Machines)-machinesShown
	}
	return v, errors.Join(errs[:]...)
}

func (s *server) addFleetToken(c *call) (any, error) {
	return s.show(c, db.Token{Kind: db.Fleet, Label: c.line("label", 1, roster.MaxName)})
}

func (s *server) revokeFleetToken(c *call) (any, error) {
	return done{next: "/fleet", notice: "The token is revoked. Its machines stay silent until their policy has a new one."},
		s.DB.Revoke(c.ctx, db.Token{ID: c.id("id"), Kind: db.Fleet})
}

func (s *server) machine(c *call) (any, error) {
	machines, _, err := readFleet(c.ctx, s.DB)
	if err != nil {
		return nil, err
	}
	id := c.id("id")
	i := slices.IndexFunc(machines, func(m machine) bool { return m.ID == id })
	if i < 0 {
		return nil, db.ErrNotFound
	}
	events, err := s.DB.Events(c.ctx, id, eventsShown)
	return struct {
		machine
		Events []db.Event `json:"events"`
	}{machines[i], events}, err
}

func (s *server) eraseMachine(c *call) (any, error) {
	return done{next: "/fleet", notice: "The machine and its events are erased."}, s.DB.EraseMachine(c.ctx, c.id("id"))
}

type peopleView struct {
	Accounts []db.Account `json:"accounts"`
	Students []db.Match   `json:"students,omitempty"`
	Machines []machine    `json:"machines,omitempty"`
}

// people lists the staff, and with a query finds everything held about a person.
func (s *server) people(c *call) (any, error) {
	var v peopleView
	var errs [3]error
	v.Accounts, errs[0] = s.DB.Accounts(c.ctx)
	if part := c.line("q", 0, roster.MaxName); part != "" {
		v.Students, errs[1] = s.DB.FindStudents(c.ctx, part)
		v.Machines, _, errs[2] = readFleet(c.ctx, s.DB)
		v.Machines = matching(v.Machines, "", part)
	}
	return v, errors.Join(c.invalid, errors.Join(errs[:]...))
}
