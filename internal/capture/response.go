// Package capture turns what people bring (pastes, HAR entries) into responses that the reader can explain.
package capture

import "time"

// Header is a name and its value, as sent. A response may repeat a name.
type Header = [2]string

// Response is one HTTP response, as much of it as is known.
type Response struct {
	// Status is 0 when the source does not say.
	Status  int      `json:"status"`
	Headers []Header `json:"headers"`
	Body    string   `json:"body,omitempty"`
	URL     string   `json:"url,omitempty"`
	// Received is when the response arrived, by the client's clock.
	Received time.Time `json:"received"`
}
