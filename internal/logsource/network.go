package logsource

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"
)

const (
	connectLimit = 20 * time.Second
	// silenceLimit gives up on a server that has stopped answering, however large the log.
	silenceLimit = 2 * time.Minute
	// httpTries counts the first try too.
	httpTries = 3
)

// dial connects for as long as ctx lasts, since the HDFS client takes no context of its own.
func dial(ctx context.Context) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: connectLimit}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
	}
}

type watchedConn struct {
	net.Conn
	unwatch func() bool
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit)) // It fails only when the read will.
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Write(p)
}

func (c watchedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

// newTransport trusts the system's authorities and the site's own, and presents the site's certificate.
func newTransport(ctx context.Context, site Site) (*http.Transport, error) {
	config := &tls.Config{}
	if file := site.Getenv("SPARKTUNE_CA_FILE"); file != "" {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("SPARKTUNE_CA_FILE: %w", err)
		}
		system, _ := x509.SystemCertPool()
		if config.RootCAs = cmp.Or(system, x509.NewCertPool()); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("SPARKTUNE_CA_FILE: %s holds no certificate in PEM form", file)
		}
	}
	if file := site.Getenv("SPARKTUNE_CLIENT_CERT"); file != "" {
		certificate, err := tls.LoadX509KeyPair(file, cmp.Or(site.Getenv("SPARKTUNE_CLIENT_KEY"), file))
		if err != nil {
			return nil, fmt.Errorf("SPARKTUNE_CLIENT_CERT and SPARKTUNE_CLIENT_KEY must name PEM files: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial(ctx), TLSClientConfig: config,
		MaxIdleConnsPerHost: 64, DisableCompression: true,
	}, nil
}

// refusal is an answer other than 200.
type refusal struct {
	status int
	header http.Header
}

func (r refusal) Error() string {
	return fmt.Sprintf("the server answered %d %s", r.status, http.StatusText(r.status))
}

// statusOf is zero for an error that is no refusal.
func statusOf(err error) int {
	refused, _ := errors.AsType[refusal](err)
	return refused.status
}

// get fetches a URL, and tries again while the server is busy. Its errors do not repeat the URL.
func get(ctx context.Context, transport http.RoundTripper, target *url.URL, authorize func(*http.Request) error) (io.ReadCloser, error) {
	for try := 1; ; try++ {
		request := (&http.Request{Method: http.MethodGet, URL: target, Header: http.Header{}}).WithContext(ctx)
		if err := authorize(request); err != nil {
			return nil, err
		}
		response, err := (&http.Client{Transport: transport}).Do(request)
		if err != nil {
			return nil, networkError(err)
		}
		if response.StatusCode == http.StatusOK {
			return response.Body, nil
		}
		_ = response.Body.Close()
		if busy := response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500; !busy || try == httpTries {
			return nil, refusal{response.StatusCode, response.Header}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(try*try) * 250 * time.Millisecond):
		}
	}
}

// networkError drops the URL, which may hold a token, and says what to do.
func networkError(err error) error {
	withURL, isNetwork := errors.AsType[*url.Error](err)
	switch {
	case !isNetwork:
		return err
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w; set SPARKTUNE_CA_FILE to the authority's certificate", withURL.Err)
	}
	return fmt.Errorf("%w; check the address, and that the server is up", withURL.Err)
}
