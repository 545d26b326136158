package table

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
)

// maxRequestBytes bounds a request that a person types or pastes.
const maxRequestBytes = 100_000

// ReadRequest takes a curl command, or a URL or path with any method before it and any header lines below it.
// Its host is empty where the text gives none.
func ReadRequest(text string) (r match.Request, err error) {
	if len(text) > maxRequestBytes {
		return r, message.New("table.request_too_long", "most", maxRequestBytes)
	}
	text = strings.TrimLeft(strings.NewReplacer("\r", "", "“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(text), "$> \t\n")
	first, below, _ := strings.Cut(text, "\n")
	words := strings.Fields(first)
	switch {
	case len(words) == 0:
		return r, message.New("table.no_request")
	case strings.TrimSuffix(words[0], ".exe") == "curl":
		return readCurl(text)
	case len(words) > 1 && slices.Contains(match.Methods, strings.ToUpper(words[0])):
		r.Method, words = strings.ToUpper(words[0]), words[1:]
	}
	if len(words) > 1 && !strings.HasPrefix(words[1], "HTTP/") {
		return r, message.New("table.no_request")
	}
	r = withURL(r, words[0])
	for line := range strings.Lines(below) {
		if strings.TrimSpace(line) == "" {
			break
		}
		r = withHeader(r, line)
	}
	r.Method = cmp.Or(r.Method, "GET")
	return r, nil
}

func withURL(r match.Request, url string) match.Request {
	url, _, _ = strings.Cut(url, "#")
	if scheme, rest, found := strings.Cut(url, "://"); found && !strings.ContainsAny(scheme, "/?") {
		url = rest
	}
	end := strings.IndexAny(url+"/", "/?")
	r.Host = cmp.Or(r.Host, url[strings.LastIndexByte(url[:end], '@')+1:end])
	return r.With(match.PathPart, "/"+strings.TrimPrefix(url[end:], "/"))
}

func withHeader(r match.Request, line string) match.Request {
	name, value, _ := strings.Cut(line, ":")
	if name, value = strings.TrimSpace(name), strings.TrimSpace(value); strings.EqualFold(name, "Host") {
		r.Host = value
	} else if value != "" {
		r.Headers = append(r.Headers, [2]string{name, value})
	}
	return r
}

// curlHeaders are curl's options that set one header, and the others are those that take an argument.
var (
	curlHeaders = map[string]string{
		"-A": "User-Agent: ", "--user-agent": "User-Agent: ", "-b": "Cookie: ", "--cookie": "Cookie: ", "-e": "Referer: ",
		"--referer": "Referer: ", "--oauth2-bearer": "Authorization: Bearer ", "-H": "", "--header": "",
	}
	curlBodies = strings.Fields("-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form")
	curlOthers = strings.Fields("-X --request -u --user --url -T --upload-file -o --output -m --max-time -w --write-out -x --proxy -c " +
		"--cookie-jar -D --dump-header --connect-timeout --retry --resolve --cacert --cert -E --key --interface --limit-rate --connect-to")
)

func takesArgument(option string) bool {
	_, isHeader := curlHeaders[option]
	return isHeader || slices.Contains(curlBodies, option) || slices.Contains(curlOthers, option)
}

// curlOptions gives each option with its argument, and a URL as --url. It takes -sSX POST and -XPOST apart.
func curlOptions(words []string) (options [][2]string) {
	for i := 0; i < len(words) && words[i] != "|"; i++ {
		option, argument := words[i], ""
		if !strings.HasPrefix(option, "-") {
			option, argument = "--url", option
		}
		for len(option) > 2 && option[1] != '-' {
			if takesArgument(option[:2]) {
				option, argument = option[:2], option[2:]
			} else {
				options, option = append(options, [2]string{option[:2]}), "-"+option[2:]
			}
		}
		if argument == "" && takesArgument(option) && i+1 < len(words) {
			i++
			argument = words[i]
		}
		options = append(options, [2]string{option, argument})
	}
	return options
}

func readCurl(command string) (r match.Request, err error) {
	if strings.Contains(command, `^"`) {
		// Windows' cmd escapes with carets.
		command = strings.NewReplacer("^\n", " ", "^", "").Replace(command)
	}
	words, err := shellquote.Split(strings.ReplaceAll(command, " $'", " '"))
	if err != nil {
		return r, message.New("table.open_quote")
	}
	var implied string
	var data []string
	inQuery := false
	for _, given := range curlOptions(words[1:]) {
		option, argument := given[0], given[1]
		switch name, isHeader := curlHeaders[option]; {
		case isHeader:
			r = withHeader(r, name+argument)
		case option == "-X" || option == "--request":
			r.Method = argument
		case option == "-u" || option == "--user":
			r = withHeader(r, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(argument)))
		case option == "--url" && r.Path == "":
			r = withURL(r, argument)
		case option == "-G" || option == "--get":
			inQuery = true
		case option == "-I" || option == "--head":
			implied = "HEAD"
		case option == "-T" || option == "--upload-file":
			implied = "PUT"
		case slices.Contains(curlBodies, option):
			implied, data = "POST", append(data, argument)
		}
	}
	if inQuery {
		implied, r.Query = "", strings.Trim(r.Query+"&"+strings.Join(data, "&"), "&")
	}
	if r.Method = cmp.Or(r.Method, implied, "GET"); r.Path == "" {
		return r, message.New("table.no_request")
	}
	return r, nil
}
