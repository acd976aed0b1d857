package web

import (
	"net/http"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/wire"
)

const maxProfile = 512 << 10

func (s *server) join(c *call) (any, error) {
	var j wire.Join
	if err := c.decode(&j, maxForm); err != nil {
		return nil, err
	}
	j.Host, j.Login, j.OS = wire.Clean(j.Host), wire.Clean(j.Login), wire.Clean(j.OS)
	if j.FleetToken != "" {
		return s.joinFleet(c, j)
	}
	student, err := s.withCode(c, j.Code)
	if err != nil {
		return nil, err
	}
	class, err := s.DB.Class(c.ctx, student.Class)
	if err != nil {
		return nil, err
	}
	token, err := s.DB.JoinStudent(c.ctx, student, j.OS)
	return wire.Joined{Token: token, StudentID: student.ID, Student: student.Name, Class: class.Name}, err
}

func (s *server) joinFleet(c *call, j wire.Join) (any, error) {
	var fleet db.Token
	wrong := problem{http.StatusUnauthorized, "The policy's console token is unknown or revoked."}
	err := s.guess(c, s.codes, "fleet", wrong, func() (err error) {
		fleet, err = s.DB.Token(c.ctx, db.Fleet, j.FleetToken)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !s.requests.Allow(fleet.ID, 1) {
		return nil, errTooMany
	}
	token, err := s.DB.JoinMachine(c.ctx, fleet, j)
	return wire.Joined{Token: token}, err
}

func (s *server) register(c *call) (any, error) {
	var r wire.Register
	if err := c.decode(&r, maxProfile); err != nil {
		return nil, err
	}
	return done{}, s.Hub.Register(c.ctx, c.device, r)
}

func (s *server) sync(c *call) (any, error) {
	var request wire.Sync
	if err := c.decode(&request, maxUpload/2); err != nil {
		return nil, err
	}
	if !s.items.Allow(c.device.ID, min(len(request.Items), wire.MaxItems)) {
		return nil, errTooMany
	}
	orders, windows, err := s.Hub.Sync(c.ctx, c.device, request)
	s.metrics.windows.Add(float64(windows))
	return orders, err
}

func (s *server) wait(c *call) (any, error) {
	var w wire.Wait
	if err := c.decode(&w, maxForm); err != nil {
		return nil, err
	}
	if w.Revision == c.device.OrdersRev {
		s.Hub.Await(c.ctx, c.device.Student.Class, w.Revision)
		if err := s.admit(c, devices); err != nil { // reads the revision again
			return nil, err
		}
	}
	return wire.Wait{Revision: c.device.OrdersRev}, nil
}

func (s *server) leave(c *call) (any, error) { return done{}, s.DB.Leave(c.ctx, c.device) }
