package console_test

import (
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stillme/stillme/daemon/console"
	. "github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHTTPS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // for its certificate, which is good for loopback
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "console.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	c := Start(t, console.Options{TLSCert: file, TLSKey: file})

	response, err := lender.Client().Post(c.URL+"/api/v1/setup/"+path.Base(c.Setup), "application/json",
		strings.NewReader(`{"name": "admin", "password": "`+Password+`"}`))
	must(t, err)
	response.Body.Close()
	if cookies := response.Cookies(); len(cookies) != 1 || !cookies[0].Secure || !cookies[0].HttpOnly {
		t.Fatalf("cookies: %v", cookies)
	}
	admin := NewCaller(t, c.URL)
	admin.Client.Transport = lender.Client().Transport
	admin.Header.Set("Cookie", response.Cookies()[0].Name+"="+response.Cookies()[0].Value)
	_, slips := admin.Class("Class", 1)
	client, err := wire.NewClient(c.URL, file)
	must(t, err)
	defer client.Close()
	must(t, client.Call(t.Context(), wire.JoinPath, "", wire.Join{Code: slips[0].Code}, nil))
}

func TestTheDatabaseIsPrivateAndNotOpenedByAnOlderRelease(t *testing.T) {
	c := Start(t, console.Options{})
	names, _ := filepath.Glob(c.Options.DB + "*")
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v %v", name, info.Mode(), err)
		}
	}
	c.Stop()
	raw, err := sql.Open("sqlite", c.Options.DB)
	must(t, err)
	_, err = raw.Exec(`INSERT INTO console_version (version_id, is_applied) VALUES (999, TRUE)`)
	must(t, errors.Join(err, raw.Close()))
	if _, err := db.Open(t.Context(), c.Options.DB); err == nil || !strings.Contains(err.Error(), "upgrade this console") {
		t.Errorf("got %v", err)
	}
}
