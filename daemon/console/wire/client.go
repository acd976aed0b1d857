package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	maxReply = 64 << 10
	timeout  = 20 * time.Second
)

// A Client calls one console.
type Client struct {
	// URL is the console's, in its one spelling.
	URL  string
	http *http.Client
}

// A Refused error is the console's own answer, as against a failure to reach it.
type Refused struct {
	Status int
	Reason string
}

func (r *Refused) Error() string { return r.Reason }

// IsRevoked reports whether the console no longer knows the token.
func IsRevoked(err error) bool {
	refused, ok := errors.AsType[*Refused](err)
	return ok && refused.Status == http.StatusUnauthorized
}

// ParseURL returns the scheme and host of a console's URL. It refuses plain
// HTTP to anywhere but this machine.
func ParseURL(address string) (string, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%q is not a console's URL, such as https://exams.example.edu", address)
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && !ip.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
		return "", fmt.Errorf("refusing plain HTTP to %s, where anyone on the way could read your typing profile: use the console's https:// URL", u.Host)
	}
	return u.Scheme + "://" + u.Host, nil
}

// NewClient returns a client that trusts the system's authorities, and those in caFile if it is set.
func NewClient(address, caFile string) (*Client, error) {
	address, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: timeout}
	transport := &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, IdleConnTimeout: Beat + timeout,
		HTTP2: &http.HTTP2Config{SendPingTimeout: Beat + timeout}}
	if strings.HasPrefix(address, "https:") {
		transport.Proxy = http.ProxyFromEnvironment
	} else {
		dialer.Control = onlyLoopback
	}
	if caFile != "" {
		roots, err := authorities(caFile)
		if err != nil {
			return nil, fmt.Errorf("the policy's console.ca_file: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	// Following a redirect could carry the token to plain HTTP.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{address, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// onlyLoopback holds even if a resolver sends "localhost" elsewhere.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if to, _ := netip.ParseAddrPort(address); !to.Addr().IsLoopback() {
		return errors.New("refusing plain HTTP beyond this machine")
	}
	return nil
}

func authorities(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err == nil && !roots.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", file)
	}
	return roots, err
}

// Call posts request to path, and decodes the answer into reply unless that is nil.
func (c *Client) Call(ctx context.Context, path, token string, request, reply any) error {
	limit := timeout
	if path == WaitPath {
		limit += Beat
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(r)
	if err != nil {
		return fmt.Errorf("cannot reach the console at %s: %w", c.URL, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxReply)); err != nil {
		return fmt.Errorf("the console at %s broke off: %w", c.URL, err)
	}
	var problem Problem
	switch {
	case response.StatusCode == http.StatusOK && (reply == nil || json.Unmarshal(body, reply) == nil):
		return nil
	case json.Unmarshal(body, &problem) == nil && problem.Error != "":
		return &Refused{response.StatusCode, Clean(problem.Error)}
	}
	return fmt.Errorf("%s did not answer as a stillme console does (HTTP %d)", c.URL, response.StatusCode)
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }
