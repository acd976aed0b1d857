package wire

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlainHTTPIsOnlyForThisMachine(t *testing.T) {
	for given, want := range map[string]string{
		"http://127.0.0.1:8080/":             "http://127.0.0.1:8080",
		"http://[::1]:8080":                  "http://[::1]:8080",
		"HTTP://localhost:8080/student":      "http://localhost:8080",
		" exams.example.edu ":                "https://exams.example.edu",
		"https://exams.example.edu":          "https://exams.example.edu",
		"http://exams.example.edu":           "",
		"http://192.0.2.1":                   "",
		"http://localhost.example.edu":       "",
		"http://127.0.0.1@exams.example.edu": "",
		"ftp://localhost":                    "",
		"":                                   "",
	} {
		if got, err := ParseURL(given); got != want || (err == nil) != (want != "") {
			t.Errorf("ParseURL(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
	if onlyLoopback("tcp", "192.0.2.1:80", nil) == nil || onlyLoopback("tcp", "127.0.0.1:80", nil) != nil {
		t.Error("the dialer's guard is wrong")
	}
}

func TestClientChecksCertificatesAndFollowsNoRedirect(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == JoinPath {
			http.Redirect(w, r, SyncPath, http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ ca, path, want string }{{"", SyncPath, "certificate"}, {ca, JoinPath, "HTTP 307"}, {ca, SyncPath, ""}} {
		client, err := NewClient(server.URL, c.ca)
		if err != nil {
			t.Fatal(err)
		}
		if err := client.Call(t.Context(), c.path, "", nil, nil); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		client.Close()
	}
}
