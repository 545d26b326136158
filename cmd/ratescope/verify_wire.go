package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ratescope/internal/change/verify"
	"ratescope/internal/model/match"
	"ratescope/internal/response"
)

// sendOptions are the flags of the commands that send real traffic.
type sendOptions struct {
	verify.Bounds
	headers []string
	yes     bool
}

func (o *sendOptions) addFlags(cmd *cobra.Command, usual verify.Bounds) {
	cmd.Flags().StringArrayVarP(&o.headers, "header", "H", nil, "send `'NAME: VALUE'` with every request; a value of $NAME is read from the environment")
	cmd.Flags().IntVar(&o.Requests, "max-requests", usual.Requests, "send at most this `many`")
	cmd.Flags().DurationVar(&o.Time, "max-time", usual.Time, "stop after this `long`")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "send to a host that is not loopback without asking")
}

// httpWire sends to one server and no other: it follows no redirect, and takes only the Host header from a policy.
type httpWire struct {
	context   context.Context
	url       *url.URL
	headers   []response.Header
	transport *http.Transport
	// began anchors a clock that never goes back.
	began time.Time
	most  time.Duration
}

func newWire(ctx context.Context, address string, o sendOptions) (*httpWire, error) {
	target, err := url.Parse(address)
	switch {
	case err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https":
		return nil, errors.New("the URL must start with http:// or https://, and name a host")
	case target.User != nil:
		return nil, errors.New("give credentials with --header, not in the URL")
	case o.Requests < 1 || o.Time <= 0:
		return nil, errors.New("--max-requests and --max-time must be above 0")
	}
	w := &httpWire{context: ctx, url: target, most: o.Time, began: time.Now()}
	w.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, ForceAttemptHTTP2: true}
	for _, header := range o.headers {
		name, value, isPair := strings.Cut(header, ":")
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); !isPair || name == "" || strings.ContainsAny(name, " \t") {
			return nil, errors.New("--header takes 'NAME: VALUE'")
		}
		if before, variable, found := strings.Cut(value, "$"); found && os.Getenv(variable) != "" {
			value = before + os.Getenv(variable)
		}
		w.headers = append(w.headers, response.Header{name, value})
	}
	return w, nil
}

// isLoopback goes by the URL alone. What another name resolves to can change between the question and the requests.
func (w *httpWire) isLoopback() bool {
	address, err := netip.ParseAddr(w.url.Hostname())
	return strings.EqualFold(w.url.Hostname(), "localhost") || err == nil && address.IsLoopback()
}

// request is the one that the URL names.
func (w *httpWire) request() match.Request {
	return match.Request{Method: "GET", Host: w.url.Host, Path: "/" + strings.TrimPrefix(w.url.EscapedPath(), "/"), Query: w.url.RawQuery, Headers: w.headers}
}

// getConsent says what will be sent, and asks unless the host is loopback. The run's time starts after it.
func (w *httpWire) getConsent(cmd *cobra.Command, plan string, yes bool) error {
	defer func() { w.began = time.Now() }()
	if fmt.Fprintln(cmd.ErrOrStderr(), printable(plan)); yes || w.isLoopback() {
		return nil
	}
	if input, isFile := cmd.InOrStdin().(*os.File); !isFile || !term.IsTerminal(int(input.Fd())) {
		return fmt.Errorf("%s is not loopback, so nothing was sent. Add --yes if you may run it into its limits", w.url.Host)
	}
	fmt.Fprint(cmd.ErrOrStderr(), "This uses up real budget, and may get you blocked. Go on only if you may test this server. Send? [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was sent")
	}
	return nil
}

func (w *httpWire) Now() int64 { return w.began.UnixNano() + int64(time.Since(w.began)) }

func (w *httpWire) SleepUntil(moment int64) {
	select {
	case <-time.After(time.Duration(moment - w.Now())):
	case <-w.context.Done():
	}
}

func (w *httpWire) Send(r match.Request, count, atOnce int) (answers []verify.Answer) {
	ctx, cancel := context.WithDeadline(w.context, w.began.Add(w.most))
	defer cancel()
	var group sync.WaitGroup
	var mutex sync.Mutex
	var started atomic.Int64
	var failing atomic.Bool
	for range min(count, atOnce) {
		group.Go(func() {
			for !failing.Load() && started.Add(1) <= int64(count) {
				answer := w.exchange(ctx, r)
				if ctx.Err() != nil {
					return
				}
				if status := answer.Response.Status; status == 0 || status == 502 || status == 504 {
					failing.Store(true)
				}
				mutex.Lock()
				answers = append(answers, answer)
				mutex.Unlock()
			}
		})
	}
	group.Wait()
	return answers
}

func (w *httpWire) exchange(ctx context.Context, r match.Request) verify.Answer {
	const patience, longestBody = 30 * time.Second, 16 << 10
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// Connecting is no part of the time in which the server can have decided.
	var sent atomic.Int64
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.CompareAndSwap(0, w.Now()) }})
	request, err := http.NewRequestWithContext(ctx, r.Method, w.url.Scheme+"://"+w.url.Host+"/"+strings.TrimPrefix(r.Target(), "/"), nil)
	if err != nil {
		return verify.Answer{Failure: "it is no valid HTTP request"}
	}
	request.Host = r.Host
	request.Header.Set("User-Agent", "ratescope")
	for _, header := range r.Headers {
		if request.Header.Set(header[0], header[1]); strings.EqualFold(header[0], "Host") {
			request.Host = header[1]
		}
	}
	// A transport, unlike a client, follows no redirect and puts no URL in its errors.
	got, err := w.transport.RoundTrip(request)
	answer := verify.Answer{Sent: sent.Load(), Received: w.Now()}
	if err != nil {
		answer.Failure, _, _ = strings.Cut(err.Error(), `"`)
		return answer
	}
	defer got.Body.Close()
	answer.Response = response.Response{Status: got.StatusCode, Received: time.Unix(0, answer.Received)}
	for name, values := range got.Header {
		for _, value := range values {
			answer.Response.Headers = append(answer.Response.Headers, response.Header{name, value})
		}
	}
	slices.SortStableFunc(answer.Response.Headers, func(a, b response.Header) int { return strings.Compare(a[0], b[0]) })
	// A stream may never end, and a body that is cut short still says what it can.
	defer time.AfterFunc(time.Second, cancel).Stop()
	if body, _ := io.ReadAll(io.LimitReader(got.Body, longestBody)); got.StatusCode >= 400 {
		answer.Response.Body = string(body)
	}
	return answer
}
