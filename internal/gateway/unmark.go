package gateway

import (
	"errors"
	"maps"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
)

// unmark shows each placeholder that is left in a name or a sentence as {NAME}.
func unmark(d *config.Deployment) {
	for i := range d.Server.Limits {
		limit := &d.Server.Limits[i]
		limit.Name, limit.Budget, limit.Refusal.Body = unmarked(limit.Name), unmarked(limit.Budget), unmarked(limit.Refusal.Body)
	}
	for i := range d.Server.Unknown {
		d.Server.Unknown[i].Reason = unmarked(d.Server.Unknown[i].Reason)
	}
	for i := range d.Sites {
		d.Sites[i].Name = unmarked(d.Sites[i].Name)
	}
	for _, notes := range [...][]config.Note{d.Explanation.List, d.Unknown.List} {
		for i := range notes {
			notes[i].Says = unmarkedMessage(notes[i].Says)
		}
	}
	for i := range d.Traps {
		d.Traps[i].Says, d.Traps[i].Fix = unmarkedMessage(d.Traps[i].Says), unmarkedMessage(d.Traps[i].Fix)
	}
}

func unmarked(text string) string {
	for name, found := config.Unset(text); found; name, found = config.Unset(text) {
		text = strings.ReplaceAll(text, config.MarkUnset(name), "{"+name+"}")
	}
	return text
}

func unmarkedMessage(m message.Message) message.Message {
	if _, found := config.Unset(m.Text); !found {
		return m
	}
	m.Text, m.Params = unmarked(m.Text), maps.Clone(m.Params)
	for name, param := range m.Params {
		switch param := param.(type) {
		case string:
			m.Params[name] = unmarked(param)
		case message.Message:
			m.Params[name] = unmarkedMessage(param)
		}
	}
	return m
}

func unmarkedError(err error) error {
	if fault, isMessage := errors.AsType[message.Message](err); isMessage {
		return unmarkedMessage(fault)
	}
	return err
}
