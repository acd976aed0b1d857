package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/roster"
)

// The most bytes that a request may carry.
const (
	maxForm   = 64 << 10
	maxUpload = 2 << 20
)

// A call is one request, with who made it and what its path names.
type call struct {
	ctx context.Context
	w   http.ResponseWriter
	r   *http.Request
	api bool

	token   db.Token
	account db.Account
	device  db.Device
	class   db.Class
	student db.Student
	exam    db.Exam

	fields url.Values
	// invalid is the first fault found in the fields. Handlers read them all, then check it.
	invalid error
}

// A problem is an error for the caller to read.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

func badRequest(format string, args ...any) error {
	return problem{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// unreadable explains why a body could not be read.
func unreadable(err error) error {
	if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem{http.StatusRequestEntityTooLarge, fmt.Sprintf("That is larger than the limit of %d KiB.", tooLong.Limit>>10)}
	}
	return badRequest("The request could not be read: %v.", err)
}

func (c *call) limitBody(n int64) io.Reader {
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, n)
	return c.r.Body
}

func (c *call) decode(into any, limit int64) error {
	if err := json.NewDecoder(c.limitBody(limit)).Decode(into); err != nil && err != io.EOF {
		return unreadable(err)
	}
	return nil
}

func (c *call) reject(err error) {
	if c.invalid == nil {
		c.invalid = err
	}
}

// raw returns a field of the query, of a page's form, or of the API's JSON object.
func (c *call) raw(name string) string {
	switch {
	case c.fields != nil:
	case c.r.Method != http.MethodPost:
		c.fields = c.r.URL.Query()
	case c.api:
		var object map[string]any
		c.reject(c.decode(&object, maxForm))
		c.fields = url.Values{}
		for name, value := range object {
			values, isList := value.([]any)
			if !isList && value != nil {
				values = []any{value}
			}
			for _, v := range values {
				c.fields.Add(name, fmt.Sprint(v))
			}
		}
	default:
		c.limitBody(maxForm)
		if err := c.r.ParseForm(); err != nil {
			c.reject(unreadable(err))
		}
		c.fields = c.r.PostForm
	}
	return c.fields.Get(name)
}

// text returns a field that may have several lines.
func (c *call) text(name string, least, most int) string {
	lines := strings.Split(c.raw(name), "\n")
	for i := range lines {
		lines[i] = roster.OneLine(lines[i])
	}
	s := strings.TrimSpace(strings.Join(lines, "\n"))
	switch n := utf8.RuneCountInString(s); {
	case !utf8.ValidString(s):
		c.reject(badRequest("The %s is not UTF-8 text.", name))
	case n == 0 && least > 0:
		c.reject(badRequest("The %s is missing.", name))
	case n < least || n > most:
		c.reject(badRequest("The %s has %d characters. It needs %d to %d.", name, n, least, most))
	}
	return s
}

func (c *call) line(name string, least, most int) string {
	return roster.OneLine(c.text(name, least, most))
}

// choice returns a field that must be one of options. The first is the default.
func (c *call) choice(name string, options ...string) string {
	s := strings.ToLower(c.raw(name))
	if s == "" {
		return options[0]
	}
	if !slices.Contains(options, s) {
		c.reject(badRequest("The %s must be one of: %s.", name, strings.Join(options, ", ")))
	}
	return s
}

func (c *call) number(name string, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(c.raw(name)))
	if err != nil || n < least || n > most {
		c.reject(badRequest("The %s must be a whole number from %d to %d.", name, least, most))
	}
	return n
}

// id returns a wildcard of the path, in a form that either database accepts as text.
func (c *call) id(name string) string {
	return roster.OneLine(strings.ToValidUTF8(c.r.PathValue(name), "?"))
}
