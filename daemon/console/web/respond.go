package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/live"
	"github.com/stillme/stillme/daemon/console/wire"
)

// done is the result of a change. A browser goes to a page and sees the notice; the API gets the value.
type done struct {
	next, notice string
	value        any
}

// download is a CSV file.
type download struct {
	name string
	csv  []byte
}

const noticeCookie = "stillme_notice"

func (s *server) serve(rt route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		c := &call{ctx: r.Context(), w: w, r: r, api: strings.HasPrefix(r.URL.Path, apiPrefix+"/")}
		var result any
		err := s.admit(c, rt.who)
		if err == nil {
			result, err = rt.handle(s, c)
		}
		status := http.StatusOK
		if err != nil {
			status = s.fail(c, rt, err)
		} else {
			s.succeed(c, rt, result)
		}
		s.metrics.observe(rt.pattern, status, time.Since(start))
	})
}

func (s *server) succeed(c *call, rt route, result any) {
	switch r := result.(type) {
	case download:
		c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.name}))
		c.send(http.StatusOK, "text/csv; charset=utf-8", r.csv)
		return
	case done:
		if !c.api {
			if r.notice != "" {
				s.setCookie(c, noticeCookie, url.QueryEscape(r.notice), time.Minute)
			}
			http.Redirect(c.w, c.r, r.next, http.StatusSeeOther)
			return
		}
		if result = r.value; result == nil {
			result = struct{}{}
		}
	}
	if c.api || rt.page == "" {
		s.sendJSON(c, http.StatusOK, result)
	} else {
		s.sendPage(c, http.StatusOK, rt.page, result, "")
	}
}

func (s *server) fail(c *call, rt route, err error) (status int) {
	p := s.explain(c, rt, err)
	if p.status == http.StatusTooManyRequests {
		c.w.Header().Set("Retry-After", "60")
	}
	switch {
	case c.api:
		s.sendJSON(c, p.status, wire.Problem{Error: p.text})
	case p == errSignIn && rt.who == students:
		http.Redirect(c.w, c.r, "/student", http.StatusSeeOther)
	case p == errSignIn:
		http.Redirect(c.w, c.r, "/signin", http.StatusSeeOther)
	case rt.who == anyone && c.r.Method == http.MethodPost && p.status != http.StatusNotFound:
		s.sendPage(c, p.status, rt.page, nil, p.text) // the form again
	default:
		s.sendPage(c, p.status, "problem", nil, p.text)
	}
	return p.status
}

func (s *server) explain(c *call, rt route, err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[db.Refusal](err); ok {
		return problem{http.StatusConflict, string(refusal)}
	}
	if invalid, ok := errors.AsType[live.Invalid](err); ok {
		return problem{http.StatusBadRequest, string(invalid)}
	}
	if errors.Is(err, db.ErrNotFound) {
		return problem{http.StatusNotFound, "There is nothing here, or it is not yours to see."}
	}
	if c.ctx.Err() != nil {
		return problem{http.StatusRequestTimeout, "The request was abandoned."}
	}
	s.Log.Error("request failed", "route", rt.pattern, "error", err)
	return problem{http.StatusInternalServerError, "The console could not do that. Its log has the reason."}
}

func (s *server) sendJSON(c *call, status int, v any) {
	body, err := json.Marshal(v)
	if err != nil {
		s.broken(c, err)
		return
	}
	c.send(status, "application/json", append(body, '\n'))
}

func (s *server) sendPage(c *call, status int, name string, data any, errorText string) {
	v := view{Data: data, Account: c.account, ForStudent: c.token.Kind == db.StudentSession, Path: c.r.URL.Path,
		URL: s.baseURL(c), Fields: c.fields, Error: errorText, Now: wire.Now()}
	if cookie, err := c.r.Cookie(noticeCookie); err == nil {
		v.Notice, _ = url.QueryUnescape(cookie.Value)
		s.setCookie(c, noticeCookie, "", -time.Second)
	}
	var body bytes.Buffer
	if err := s.pages.render(&body, name, v); err != nil {
		s.broken(c, err)
		return
	}
	c.send(status, "text/html; charset=utf-8", body.Bytes())
}

func (s *server) broken(c *call, err error) {
	s.Log.Error("writing a reply", "route", c.r.Pattern, "error", err)
	http.Error(c.w, "The console could not write this page.", http.StatusInternalServerError)
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	return w
}}

// send compresses long replies to GET, which never hold a secret that compression could leak.
func (c *call) send(status int, contentType string, body []byte) {
	c.w.Header().Set("Content-Type", contentType)
	var out io.Writer = c.w
	if len(body) > 8<<10 && c.r.Method == http.MethodGet && strings.Contains(c.r.Header.Get("Accept-Encoding"), "gzip") {
		c.w.Header().Set("Content-Encoding", "gzip")
		zipper := compressors.Get().(*gzip.Writer)
		zipper.Reset(c.w)
		defer compressors.Put(zipper)
		defer zipper.Close()
		out = zipper
	}
	c.w.WriteHeader(status)
	_, _ = out.Write(body) // a caller that has gone cannot be told
}

func (s *server) baseURL(c *call) string {
	switch {
	case s.URL != "":
		return s.URL
	case c.r.TLS != nil:
		return "https://" + c.r.Host
	}
	return "http://" + c.r.Host
}

func (s *server) setCookie(c *call, name, value string, life time.Duration) {
	http.SetCookie(c.w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(s.baseURL(c), "https:")})
}
