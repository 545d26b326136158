package har

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/traffic/record"
)

// How much of an initiator's stack is looked at. web/traffic/har.ts has the same two numbers.
const (
	maxStackDepth = 8
	maxFrames     = 12
)

// jsonBody is in the file, or else attached to it in an archive.
type jsonBody struct {
	Text, Encoding any
	File           any `json:"_file"`
	Params         []jsonHeader
}

type jsonHeader struct{ Name, Value any }

type jsonStack struct {
	CallFrames []struct{ URL, FunctionName, LineNumber any }
	Parent     *jsonStack
}

type jsonEntry struct {
	StartedDateTime, Time, ServerIPAddress any

	Timings struct{ Blocked, DNS, Connect, SSL, Send, Wait, Receive any }
	Request struct {
		Method, URL      any
		Headers, Cookies []jsonHeader
		PostData         jsonBody
	}
	Response struct {
		Status, HeadersSize any
		Headers, Cookies    []jsonHeader
		Content             jsonBody
		Error               any `json:"_error"`
		FailureText         any `json:"_failureText"`
		TransferSize        any `json:"_transferSize"`
		ViaWorker           any `json:"_fetchedViaServiceWorker"`
		WorkerSource        any `json:"_serviceWorkerResponseSource"`
	}
	Simulated    any                        `json:"_simulated"`
	FromCache    any                        `json:"_fromCache"`
	FetchType    any                        `json:"_fetchType"`
	ResourceType any                        `json:"_resourceType"`
	Initiator    struct{ Stack *jsonStack } `json:"_initiator"`
}

func (j *jsonEntry) entry(attached Attachments) Entry {
	request, response, timings := &j.Request, &j.Response, &j.Timings
	e := Entry{
		Started: text(j.StartedDateTime), Time: text(j.Time),
		Blocked: text(timings.Blocked), DNS: text(timings.DNS), Connect: text(timings.Connect), SSL: text(timings.SSL),
		Send: text(timings.Send), Wait: text(timings.Wait), Receive: text(timings.Receive),
		Method: text(request.Method), URL: text(request.URL), RequestBody: request.PostData.sent(),
		Status: text(response.Status), Error: text(response.Error),
		HeadersSize: text(response.HeadersSize), TransferSize: text(response.TransferSize),
		Encoding:  text(response.Content.Encoding),
		FromCache: text(j.FromCache), FetchType: text(j.FetchType),
		ResourceType: text(j.ResourceType), ServerAddr: text(j.ServerIPAddress),
		RequestHeaders:  withCookies(headers(request.Headers), "cookie", request.Cookies),
		ResponseHeaders: withCookies(headers(response.Headers), "set-cookie", response.Cookies),
		ViaWorker:       text(response.ViaWorker), WorkerSource: text(response.WorkerSource), Simulated: text(j.Simulated),
		Frames: frames(j.Initiator.Stack),
	}
	if e.Error == "" {
		e.Error = text(response.FailureText)
	}
	if body, isText := response.Content.Text.(string); isText {
		e.Body = text(body)
	}
	if name := text(request.PostData.File); name != "" {
		// The name is a hash of the body, and so tells bodies apart even if the attachment is lost.
		e.RequestBody = cmp.Or(attached.read(name), name)
	}
	if name := text(response.Content.File); name != "" {
		e.Body, e.Encoding = attached.read(name), ""
	}
	return e
}

func text(value any) string {
	switch v := value.(type) {
	case string:
		return strings.ReplaceAll(v, "\x00", "\ufffd")
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

func headers(list []jsonHeader) []record.Header {
	headers := make([]record.Header, 0, len(list))
	for _, header := range list {
		if name, _ := header.Name.(string); name != "" {
			headers = append(headers, record.Header{text(name), text(header.Value)})
		}
	}
	return headers
}

// sent writes a form's fields where its text is missing, and before a multipart text, which keeps names and values apart.
func (b *jsonBody) sent() string {
	body := text(b.Text)
	if len(b.Params) == 0 || body != "" && !strings.HasPrefix(body, "--") {
		return body
	}
	return joined(b.Params, "&") + "&" + body
}

// withCookies adds the header that an exporter left out, although it lists the cookies.
func withCookies(list []record.Header, name string, cookies []jsonHeader) []record.Header {
	if len(cookies) == 0 || slices.ContainsFunc(list, func(header record.Header) bool { return strings.EqualFold(header[0], name) }) {
		return list
	}
	return append(list, record.Header{name, joined(cookies, "; ")})
}

func joined(fields []jsonHeader, separator string) string {
	pairs := make([]string, len(fields))
	for i, field := range fields {
		pairs[i] = text(field.Name) + "=" + text(field.Value)
	}
	return strings.Join(pairs, separator)
}

func frames(stack *jsonStack) (frames []record.Frame) {
	for depth := 0; stack != nil && depth < maxStackDepth; depth, stack = depth+1, stack.Parent {
		for _, frame := range stack.CallFrames {
			if url := text(frame.URL); url != "" && len(frames) < maxFrames {
				frames = append(frames, record.Frame{URL: url, Function: text(frame.FunctionName), Line: text(frame.LineNumber)})
			}
		}
	}
	return frames
}
