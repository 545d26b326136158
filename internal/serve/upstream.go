package serve

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/response"
)

// Upstream passes requests on to one server, streaming both ways.
type Upstream struct {
	target    *url.URL
	guard     Guard
	transport *http.Transport
	buffers   bufferPool
}

// NewUpstream takes the server's address, which may end in a path to put before each request's.
func NewUpstream(address string, guard Guard) (*Upstream, error) {
	target, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(address), "/"))
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, message.New("mock.bad_upstream")
	}
	if target.User != nil || target.RawQuery != "" || target.Fragment != "" {
		return nil, message.New("mock.upstream_extras")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := dial(ctx, network, address)
		return quicken(c), err
	}
	return &Upstream{target: target, guard: guard, transport: transport}, nil
}

// Target is the server's address.
func (u *Upstream) Target() url.URL { return *u.target }

// ServeHTTP passes every request on, with no limit.
func (u *Upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case isControl(r):
		tapOf(r).unrecorded = true
		fail(w, http.StatusNotFound, message.New("mock.only_records"))
	case u.admits(w, r):
		u.pass(w, r, nil)
	}
}

func isControl(r *http.Request) bool { return strings.HasPrefix(r.URL.Path+"/", "/_mock/") }

// admits answers a request that may not reach the upstream.
func (u *Upstream) admits(w http.ResponseWriter, r *http.Request) bool {
	err := u.guard.check(r)
	if r.Method == http.MethodConnect || r.URL.Opaque != "" {
		err = message.New("mock.not_a_proxy")
	}
	if err != nil {
		tapOf(r).unrecorded = true
		fail(w, http.StatusForbidden, err)
	}
	return err == nil
}

// pass puts the limit's headers on the upstream's response, and returns its status, or 0 if there was none.
func (u *Upstream) pass(w http.ResponseWriter, r *http.Request, added []response.Header) (status int) {
	// A stream takes as long as it takes.
	controller := http.NewResponseController(w)
	controller.SetReadDeadline(time.Time{})
	controller.SetWriteDeadline(time.Time{})
	proxy := httputil.ReverseProxy{
		Rewrite: u.rewrite, Transport: u.transport, BufferPool: &u.buffers, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(answer *http.Response) error {
			status = answer.StatusCode
			u.pointLinksHere(answer.Header, r)
			overlay(w.Header(), answer, added)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { u.explain(w, r, err) },
	}
	proxy.ServeHTTP(w, r)
	return status
}

func (u *Upstream) rewrite(p *httputil.ProxyRequest) {
	p.SetURL(u.target)
	p.Out.URL.RawQuery = p.In.URL.RawQuery
	for name := range p.Out.Header {
		if strings.HasPrefix(name, "X-Mock-") {
			delete(p.Out.Header, name)
		}
	}
	// The record has to read refusals, and knows only gzip.
	p.Out.Header.Del("Accept-Encoding")
	if accepted := p.In.Header.Get("Accept-Encoding"); strings.Contains(accepted, "gzip") && !strings.Contains(accepted, "gzip;") {
		p.Out.Header.Set("Accept-Encoding", "gzip")
	}
}

// pointLinksHere keeps a client that follows redirects and pages from going round the mock.
func (u *Upstream) pointLinksHere(headers http.Header, r *http.Request) {
	prefix, _ := tokenPrefix(r)
	repoint := func(address string) string {
		if rest, found := strings.CutPrefix(address, u.target.String()+"/"); found {
			return "http://" + r.Host + prefix + "/" + rest
		}
		if rest, found := strings.CutPrefix(address, u.target.Path+"/"); found && !strings.HasPrefix(address, "//") {
			return prefix + "/" + rest
		}
		return address
	}
	for i, list := range headers["Link"] {
		links := strings.Split(list, "<")
		for j := 1; j < len(links); j++ {
			links[j] = repoint(links[j])
		}
		headers["Link"][i] = strings.Join(links, "<")
	}
	if location := headers.Get("Location"); location != "" {
		headers.Set("Location", repoint(location))
	}
}

// overlay sends the limit's headers in place of the upstream's of the same name. Both may expose headers.
// Where the upstream may itself have refused, its headers stand, since the client has to wait for that limit.
func overlay(sent http.Header, answer *http.Response, added []response.Header) {
	mayBeRefusal := answer.StatusCode == http.StatusTooManyRequests || answer.StatusCode == http.StatusForbidden
	for _, header := range added {
		name := header[0]
		if mayBeRefusal && !strings.HasPrefix(name, "Access-Control-") {
			continue
		}
		if name != "Access-Control-Expose-Headers" {
			answer.Header.Del(name)
		}
		sent[name] = append(sent[name], header[1])
	}
}

func (u *Upstream) explain(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, context.Canceled) && r.Context().Err() != nil {
		tapOf(r).failure = message.New("mock.left").Text
		// Returning would send a 200 to a client that is still there when the mock stops.
		panic(http.ErrAbortHandler)
	}
	failure := message.New("mock.upstream_failed", "upstream", u.target.Host, "cause", err.Error())
	tapOf(r).failure = failure.Text
	drain(r)
	allowOrigin(w, r)
	fail(w, http.StatusBadGateway, failure)
}

// bufferPool saves making a buffer for each response.
type bufferPool struct{ pool sync.Pool }

type buffer = [32 << 10]byte

func (p *bufferPool) Get() []byte {
	if used, found := p.pool.Get().(*buffer); found {
		return used[:]
	}
	return new(buffer)[:]
}

func (p *bufferPool) Put(used []byte) { p.pool.Put((*buffer)(used)) }
