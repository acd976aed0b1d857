package web

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stillme/stillme/engine/testrig"
)

func TestEveryRouteIsDocumentedAndHasItsPage(t *testing.T) {
	docs, err := os.ReadFile(filepath.Join(testrig.Root(t), "docs", "console-api.md"))
	if err != nil {
		t.Fatal(err)
	}
	pages, err := loadPages()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range routes() {
		if last := path.Base(r.pattern); !strings.HasPrefix(last, "{") && !strings.Contains(string(docs), "/"+last+"`") {
			t.Errorf("%s is not in docs/console-api.md", r.pattern)
		}
		if r.page != "" && pages.byName[r.page] == nil {
			t.Errorf("%s has no template %s", r.pattern, r.page)
		}
	}
}
