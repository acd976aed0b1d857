package web

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
)

//go:embed pages assets
var files embed.FS

// A view is what every template is given.
type view struct {
	Data          any
	Account       db.Account
	ForStudent    bool
	Path, URL     string
	Fields        url.Values
	Notice, Error string
	Now           wire.Time
}

type pages struct {
	byName map[string]*template.Template
}

func loadPages() (*pages, error) {
	layout, err := template.New("layout.html").Funcs(template.FuncMap{
		"asset":         assetPaths(),
		"date":          timeTag("date", "2 Jan 2006, 15:04 MST"),
		"clock":         timeTag("clock", "15:04:05 MST"),
		"duration":      evidence.Duration,
		"count":         evidence.Count,
		"gap":           evidence.GapLabel,
		"outcome":       evidence.OutcomeLabel,
		"accommodation": evidence.Accommodation,
		"verification":  func(how string) string { return evidence.Verifications[how] },
		"caution":       func() string { return evidence.Caution },
		"patterns":      func() int { return checkin.Patterns },
		"minPassword":   func() int { return minPassword },
		"trust":         exam.Trust,
		"percent":       func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"under":         strings.HasPrefix,
	}).ParseFS(files, "pages/layout.html")
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(files, "pages/*.html")
	if err != nil {
		return nil, err
	}
	p := &pages{map[string]*template.Template{}}
	for _, name := range names {
		page, err := layout.Clone()
		if err == nil {
			_, err = page.ParseFS(files, name)
		}
		if err != nil {
			return nil, err
		}
		p.byName[strings.TrimSuffix(path.Base(name), ".html")] = page
	}
	return p, nil
}

func (p *pages) render(w io.Writer, name string, v view) error {
	page := p.byName[name]
	if page == nil {
		page = p.byName["problem"]
	}
	return page.Execute(w, v)
}

// timeTag writes a time in UTC, which the page's script rewrites in the reader's zone.
func timeTag(style, layout string) func(wire.Time) template.HTML {
	return func(t wire.Time) template.HTML {
		return template.HTML(`<time class="` + style + `" datetime="` + t.String() + `">` + t.UTC().Format(layout) + `</time>`)
	}
}

// assetPaths names each asset by its content, so browsers may keep it for good.
func assetPaths() func(name string) string {
	paths := map[string]string{}
	entries, _ := files.ReadDir("assets") // embedded, so present
	for _, entry := range entries {
		content, _ := files.ReadFile("assets/" + entry.Name())
		sum := sha256.Sum256(content)
		paths[entry.Name()] = fmt.Sprintf("/assets/%s?v=%x", entry.Name(), sum[:4])
	}
	return func(name string) string { return paths[name] }
}

func (*pages) assets() http.Handler {
	serve := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		serve.ServeHTTP(w, r)
	})
}
