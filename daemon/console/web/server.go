// Package web is the console's HTTP interface. Each handler is written once and
// served twice: as a page, and under /api/v1 as JSON.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/limit"
	"github.com/stillme/stillme/daemon/console/live"
	"github.com/stillme/stillme/daemon/console/wire"
)

const apiPrefix = "/api/v1"

// Config is what a Server needs.
type Config struct {
	DB  *db.DB
	Hub *live.Hub
	Log *slog.Logger
	// URL is where people reach the console. If empty, each request's host is used.
	URL string
	// Proxies are the load balancers whose X-Forwarded-For is believed.
	Proxies []netip.Prefix
}

type server struct {
	Config
	pages   *pages
	metrics *metrics

	codes     *limit.Limiter // wrong codes and links, by address
	passwords *limit.Limiter // wrong passwords, by address and account
	signIns   *limit.Limiter // wrong passwords, by address
	requests  *limit.Limiter // by token
	items     *limit.Limiter // by device
	joins     *limit.Limiter // by student
}

// A route is one thing that the console does.
type route struct {
	pattern string
	who     access
	page    string // the template that shows the result
	handle  func(*server, *call) (any, error)
}

// The wildcards {class}, {student} and {exam} are loaded, and checked against
// the caller's rights, before a handler runs.
func routes() []route {
	return []route{
		{"GET /signin", anyone, "signin", (*server).blank},
		{"POST /signin", anyone, "signin", (*server).signIn},
		{"GET /setup/{token}", anyone, "setup", (*server).setupForm},
		{"POST /setup/{token}", anyone, "setup", (*server).setUp},
		{"GET /invitation/{token}", anyone, "invitation", (*server).invitationForm},
		{"POST /invitation/{token}", anyone, "invitation", (*server).acceptInvitation},
		{"GET /student", anyone, "code", (*server).blank},
		{"POST /student", anyone, "code", (*server).enterCode},

		{"GET /me", students, "me", (*server).me},
		{"POST /me/signout", students, "", (*server).signOut},
		{"GET /me/check-in", students, "checkin", (*server).me},
		{"POST /me/check-in", students, "", (*server).checkIn},
		{"GET /me/exams/{exam}", students, "report", (*server).myReport},
		{"POST /me/exams/{exam}/replies", students, "", (*server).reply},

		{"POST /signout", staff, "", (*server).signOut},
		{"GET /account", staff, "account", (*server).account},
		{"POST /account/password", staff, "", (*server).changePassword},
		{"POST /account/tokens", staff, "secret", (*server).addAPIToken},
		{"POST /account/tokens/{id}/revoke", staff, "", (*server).revokeAPIToken},

		{"GET /classes", staff, "classes", (*server).classes},
		{"POST /classes", staff, "", (*server).addClass},
		{"GET /classes/{class}", staff, "class", (*server).class},
		{"POST /classes/{class}/roster", staff, "slips", (*server).importRoster},
		{"POST /classes/{class}/codes", staff, "slips", (*server).replaceUnusedCodes},
		{"GET /classes/{class}/verification", staff, "verification", (*server).class},
		{"POST /classes/{class}/verification", staff, "", (*server).verifyMany},
		{"POST /classes/{class}/proctors", staff, "", (*server).addProctor},
		{"POST /classes/{class}/proctors/{id}/remove", staff, "", (*server).removeProctor},
		{"POST /classes/{class}/exams", staff, "", (*server).addExam},
		{"POST /classes/{class}/erase", staff, "", (*server).eraseClass},

		{"GET /students/{student}", staff, "student", (*server).student},
		{"POST /students/{student}/verification", staff, "", (*server).verify},
		{"POST /students/{student}/accommodation", staff, "", (*server).accommodate},
		{"POST /students/{student}/reopen", staff, "", (*server).reopen},
		{"POST /students/{student}/reopen-check-in", staff, "", (*server).reopenCheckIn},
		{"POST /students/{student}/code", staff, "slips", (*server).replaceCode},
		{"POST /students/{student}/erase", staff, "", (*server).eraseStudent},

		{"GET /exams/{exam}", staff, "board", (*server).board},
		{"GET /exams/{exam}/results.csv", staff, "", (*server).results},
		{"GET /exams/{exam}/students/{student}", staff, "report", (*server).report},
		{"POST /exams/{exam}/extend", staff, "", (*server).extendExam},
		{"POST /exams/{exam}/end", staff, "", (*server).endExam},
		{"POST /exams/{exam}/erase", staff, "", (*server).eraseExam},

		{"GET /fleet", admins, "fleet", (*server).fleet},
		{"POST /fleet/tokens", admins, "secret", (*server).addFleetToken},
		{"POST /fleet/tokens/{id}/revoke", admins, "", (*server).revokeFleetToken},
		{"GET /machines/{id}", admins, "machine", (*server).machine},
		{"POST /machines/{id}/erase", admins, "", (*server).eraseMachine},
		{"GET /people", admins, "people", (*server).people},
		{"POST /accounts", admins, "secret", (*server).addAccount},
		{"POST /accounts/{id}/invitation", admins, "secret", (*server).reinvite},
		{"POST /accounts/{id}/erase", admins, "", (*server).eraseAccount},
	}
}

func deviceRoutes() []route {
	return []route{
		{"POST " + wire.JoinPath, anyone, "", (*server).join},
		{"POST " + wire.RegisterPath, devices, "", (*server).register},
		{"POST " + wire.SyncPath, devices, "", (*server).sync},
		{"POST " + wire.WaitPath, devices, "", (*server).wait},
		{"POST " + wire.LeavePath, devices, "", (*server).leave},
	}
}

// New returns the console's handler.
func New(c Config) (http.Handler, error) {
	s := &server{
		Config:    c,
		metrics:   newMetrics(c.DB),
		codes:     limit.New(30, 3*time.Second),
		passwords: limit.New(10, time.Minute),
		signIns:   limit.New(60, 5*time.Second),
		requests:  limit.New(3000, 20*time.Millisecond),
		items:     limit.New(20_000, 500*time.Millisecond),
		joins:     limit.New(20, 10*time.Minute),
	}
	var err error
	if s.pages, err = loadPages(); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for _, r := range routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		mux.Handle(r.pattern, s.serve(r))
		mux.Handle(method+" "+apiPrefix+path, s.serve(r))
	}
	for _, r := range deviceRoutes() {
		mux.Handle(r.pattern, s.serve(r))
	}
	mux.Handle("GET /{$}", http.RedirectHandler("/classes", http.StatusSeeOther))
	mux.Handle("GET /assets/", s.pages.assets())
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.Handle("/", s.serve(route{"unknown", anyone, "", func(*server, *call) (any, error) { return nil, db.ErrNotFound }}))

	forgery := http.NewCrossOriginProtection()
	return s.withHeaders(forgery.Handler(mux)), nil
}

func (s *server) withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if err := s.DB.Ping(ctx); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}

func (*server) blank(*call) (any, error) { return struct{}{}, nil }
