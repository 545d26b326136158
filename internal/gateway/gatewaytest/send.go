package gatewaytest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// SleepHeader asks the backend to wait before it answers. Its value is a duration, such as 300ms.
const SleepHeader = "X-Backend-Sleep"

// Response is a gateway's answer. Status is 0 where it closed the connection without one.
type Response struct {
	Status int
	Header http.Header
	// Refused is from nginx's own log. For the other gateways it means a status of 403, 429 or 503.
	Refused bool
}

// Send makes one request, byte for byte, on a connection of its own from the request's address.
func (g *Gateway) Send(r Request) (response Response, err error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(r.IP)}, Timeout: patience}
	connection, err := dialer.Dial("tcp", g.Address)
	if err != nil {
		return response, err
	}
	defer connection.Close()
	if err := connection.SetDeadline(time.Now().Add(patience)); err != nil {
		return response, err
	}
	// A gateway that refuses a connection may reset it at any point, which is an answer too.
	_, _ = io.WriteString(connection, r.onTheWire())
	answer, err := io.ReadAll(connection)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return response, err
	}
	if read, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(answer)), nil); err == nil {
		response.Status, response.Header = read.StatusCode, read.Header
	}
	if g.name == "nginx" {
		response.Refused = g.loggedRefusal(connection.LocalAddr().(*net.TCPAddr).Port)
	} else {
		response.Refused = slices.Contains([]int{403, 429, 503}, response.Status)
	}
	return response, nil
}

func (r Request) onTheWire() string {
	headers := slices.Concat([][2]string{{"Host", r.Host}}, r.Headers, [][2]string{{"Connection", "close"}})
	if slices.Contains([]string{"POST", "PUT", "PATCH"}, r.Method) {
		headers = append(headers, [2]string{"Content-Length", "0"})
	}
	text := r.Method + " " + r.Path + " HTTP/1.1\r\n"
	for _, header := range headers {
		text += header[0] + ": " + header[1] + "\r\n"
	}
	return text + "\r\n"
}

// loggedRefusal finds the last request from a port. nginx writes its line before it closes the connection.
func (g *Gateway) loggedRefusal(port int) bool {
	log, _ := os.ReadFile(filepath.Join(g.Folder, "verdicts.log"))
	for _, line := range slices.Backward(strings.Split(string(log), "\n")) {
		if words := strings.Fields(line); len(words) > 0 && words[0] == strconv.Itoa(port) {
			return slices.Contains(words, "REJECTED")
		}
	}
	return false
}

// Answer sends requests one after another, and returns them with their answers.
func (g *Gateway) Answer(requests []Request) ([]Request, error) {
	answered := slices.Clone(requests)
	for i, r := range requests {
		response, err := g.Send(r)
		if err != nil {
			return nil, err
		}
		answered[i].Status, answered[i].Refused = response.Status, response.Refused
	}
	return answered, nil
}

// serveBackend does without net/http, which would refuse some of the paths that a gateway passes on.
func serveBackend(listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer connection.Close()
			reader := textproto.NewReader(bufio.NewReader(connection))
			_, _ = reader.ReadLine()
			header, _ := reader.ReadMIMEHeader()
			sleep, _ := time.ParseDuration(header.Get(SleepHeader))
			time.Sleep(sleep)
			_, _ = io.WriteString(connection, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
		}()
	}
}

// traefikHasRouters asks Traefik's API, since a request to the entry point would be counted.
func traefikHasRouters(apiAddress string) (ready bool, err error) {
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + apiAddress + "/api/rawdata")
	if err != nil {
		return false, nil
	}
	defer response.Body.Close()
	var state struct {
		Routers map[string]struct {
			Status string
			Error  []string
		}
	}
	if json.NewDecoder(response.Body).Decode(&state) != nil {
		return false, nil
	}
	for name, router := range state.Routers {
		if router.Status == "disabled" {
			return false, fmt.Errorf("%w: router %s: %v", ErrRejected, name, router.Error)
		}
		ready = ready || strings.HasSuffix(name, "@file")
	}
	if ready {
		// Entry points get their routers one after another.
		time.Sleep(50 * time.Millisecond)
	}
	return ready, nil
}
