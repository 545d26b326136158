package export

import (
	"ratescope/internal/export/docspage"
	"ratescope/internal/gateway"
	"ratescope/internal/message/locale"
)

// documenting is a target that describes limits to the API's users.
func documenting(name, title, file string, document func(*docspage.Page) (docspage.Document, error)) Target {
	write := func(from source, options Options, out *Exported) error {
		s := from.alone()
		// An imported server is named for its gateway, which is nothing to the API's users.
		if server := &s.Servers[0]; gateway.IsTitle(server.Name) {
			server.Name = ""
		}
		page, err := docspage.New(*s, docspage.Options{Lang: options.Lang, Image: options.Image})
		if err != nil {
			return err
		}
		written, err := document(page)
		out.Text, out.Image, out.Notes = written.Text, written.Image, append(out.Notes, written.Notes...)
		return err
	}
	return Target{Name: name, Title: title, File: file, Languages: locale.Tags(), HasImage: name == "markdown", write: write}
}
