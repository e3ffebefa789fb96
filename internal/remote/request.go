package remote

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/spnego"
)

// Tries is how often a busy server is asked, the first time included.
const Tries = 3

// Request is one that is safe to repeat.
type Request struct {
	// Method is GET if empty.
	Method string
	URL    *url.URL
	// Body is JSON.
	Body string
	// Authorize may be nil.
	Authorize func(*http.Request) error
}

// Send returns the answer's body, and tries again while the server is busy. Its errors do not repeat the URL.
func (r Request) Send(ctx context.Context, transport http.RoundTripper) (io.ReadCloser, error) {
	for try := 1; ; try++ {
		response, err := r.once(ctx, transport)
		if err != nil {
			return nil, NetworkError(err)
		}
		if response.StatusCode/100 == 2 {
			return response.Body, nil
		}
		_ = response.Body.Close()
		if busy := response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500; !busy || try == Tries {
			return nil, refusal{response.StatusCode, response.Header}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(try*try) * 250 * time.Millisecond):
		}
	}
}

func (r Request) once(ctx context.Context, transport http.RoundTripper) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	if r.Body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	if r.Authorize != nil {
		if err := r.Authorize(request); err != nil {
			return nil, err
		}
	}
	return (&http.Client{Transport: transport}).Do(request)
}

// Negotiator sends requests with Kerberos, once a server has asked for that.
type Negotiator struct {
	Site      Site
	Transport http.RoundTripper

	mutex    sync.Mutex
	kerberos *client.Client
}

// Send is Request.Send.
func (n *Negotiator) Send(ctx context.Context, request Request) (io.ReadCloser, error) {
	user, _ := n.user(false)
	if user == nil {
		body, err := request.Send(ctx, n.Transport)
		if refused, _ := errors.AsType[refusal](err); refused.status != http.StatusUnauthorized ||
			!strings.Contains(strings.Join(refused.header.Values("WWW-Authenticate"), ","), "Negotiate") {
			return body, err
		}
		if user, err = n.user(true); err != nil {
			return nil, err
		}
	}
	request.Authorize = func(r *http.Request) error { return spnego.SetSPNEGOHeader(user, r, "HTTP/"+r.URL.Hostname()) }
	return request.Send(ctx, n.Transport)
}

func (n *Negotiator) user(logIn bool) (_ *client.Client, err error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.kerberos == nil && logIn {
		n.kerberos, err = n.Site.Kerberos()
	}
	return n.kerberos, err
}

// Close logs out, and ends its connections.
func (n *Negotiator) Close() {
	(&http.Client{Transport: n.Transport}).CloseIdleConnections()
	if user, _ := n.user(false); user != nil {
		user.Destroy()
	}
}

// refusal is an answer that is no success.
type refusal struct {
	status int
	header http.Header
}

func (r refusal) Error() string {
	return fmt.Sprintf("the server answered %d %s", r.status, http.StatusText(r.status))
}

// StatusOf is zero for an error that is no refusal.
func StatusOf(err error) int {
	refused, _ := errors.AsType[refusal](err)
	return refused.status
}

// NetworkError drops the URL, which may hold a token, and says what to do.
func NetworkError(err error) error {
	withURL, isNetwork := errors.AsType[*url.Error](err)
	switch {
	case !isNetwork:
		return err
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w; set SPARKTUNE_CA_FILE to the authority's certificate", withURL.Err)
	}
	return fmt.Errorf("%w; check the address, and that the server is up", withURL.Err)
}
