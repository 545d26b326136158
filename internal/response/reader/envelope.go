package reader

import (
	"encoding/json"
	"strings"

	"ratescope/internal/response/scan"
)

// envelope is what the outer fields of a body say about a response whose status is a success.
// Only they can make it an error. What lies deeper is content, and content may talk about limits freely.
type envelope struct {
	// failure names the field that declares an error.
	failure string
	// suspect bodies declare nothing, but hold only a notice. They are errors if the notice is a refusal.
	suspect bool
	// isText is true of a sentence or a page of few words, which may be a notice or content.
	isText bool
	// oddCode names the field in which a suspect body gives a code that is not one of success.
	oddCode string
	partial bool
	prose   string
}

const (
	errorKeys  = "error errors errorresponse fault error_message errormessage error_code errorcode error_msg errmsg err"
	codeKeys   = "code statuscode status_code retcode ret_code ret errcode err_code errno err_no resultcode result_code infocode"
	noticeKeys = codeKeys + " status message msg note info information detail description reason retmsg ret_msg err_msg " +
		"time timestamp request_id requestid trace_id traceid log_id retry_after"
	contentKeys = "data items results choices content"
	wrapperKeys = "json response meta status"
	emptyValues = "null false 0 none ok success"
)

func inspectEnvelope(body string, pairs []scan.Pair, prose string) (e envelope) {
	isNotice := len(pairs) == 0 && len(body) <= 60 && strings.Count(prose, " ") <= 4
	if first, _ := cutLetters(body); isNotice || first == "error" && len(body) <= 300 && !strings.Contains(body, "\n") {
		return envelope{suspect: true, prose: prose}
	}
	isStream := strings.HasPrefix(body, "data:") || strings.HasPrefix(body, "event:") || body[0] == ':'
	if body[0] != '{' && body[0] != '<' && !isStream {
		isText := len(body) <= maxNotice && (body[0] != '[' || !json.Valid([]byte(body)))
		return envelope{suspect: isText, isText: isText, prose: body}
	}
	e.suspect = body[0] == '{'
	isRecord, isCall := false, isStream
	for _, pair := range pairs {
		root, value := strings.ToLower(pair.Root), strings.ToLower(pair.Value)
		isEmpty := value == "" || scan.Among(value, emptyValues)
		isOuter := pair.Depth == 1
		if isOuter && root == "errors" && !pair.Quoted {
			// A count, as in a page of statistics.
			isEmpty, e.suspect = true, false
		}
		switch {
		case !isEmpty && (scan.Among(root, errorKeys) ||
			scan.Among(root, wrapperKeys) && (scan.Among(pair.Key, errorKeys) || scan.Among(pair.Parent, errorKeys))),
			!isEmpty && body[0] == '<' && scan.Among(pair.Key, "errmsg errormessage"),
			isOuter && scan.Among(root, "ok success status") && value == "false",
			isOuter && scan.Among(root, "status stat result message type") && scan.Among(value, "error fail failed failure notok"),
			root == "responses" && pair.Key == "status" && value == "429":
			e.failure = pair.Root
		case scan.Among(root, contentKeys) && !isEmpty:
			e.partial = true
		}
		isCode := isOuter && (scan.Among(root, codeKeys) || root == "status" && value != "" && scan.IsDigit(value[0]))
		isSuccess := (isCode || isOuter && root == "status") && (scan.Among(value, "ok success 0") || len(value) == 3 && value[0] == '2')
		// A status of 0 is success to some APIs and failure to others.
		isSuccess = isSuccess && (root != "status" || value != "0")
		if isCode && !isEmpty {
			e.oddCode = pair.Root
		}
		e.suspect = e.suspect && !isSuccess && (pair.Depth <= 2 && isNoticeKey(pair.Root) || isEmpty)
		isRecord = isRecord || isOuter && scan.Among(root, "id title")
		isCall = isCall || root == "jsonrpc" || root == "error" && scan.Among(pair.Key, "code") && pair.Value == "429"
	}
	if body[0] == '<' && e.failure == "" {
		return envelope{suspect: true, isText: true, prose: wordsOfPage(pairs)}
	}
	if isRecord && !isCall {
		// A record with an error of its own, such as a failed job, was delivered as asked.
		return envelope{}
	}
	return e
}

// maxNotice is the most text that a body which only refuses is expected to have.
const maxNotice = 300

// wordsOfPage returns the words of a page that has few. A longer page is content, whatever its title.
func wordsOfPage(pairs []scan.Pair) string {
	if text := strings.Join(valuesOf(pairs), "\n"); len(text) <= maxNotice {
		return text
	}
	return ""
}

// isNoticeKey also knows a code or a message by a stem, as in "resMsg" and "codigoRetorno".
func isNoticeKey(key string) bool {
	key = strings.ToLower(key)
	for stem := range strings.FieldsSeq("msg messag mensa code codi") {
		if strings.Contains(key, stem) && !strings.HasSuffix(key, "s") {
			return true
		}
	}
	return scan.Among(key, noticeKeys)
}

// covers reports whether a pair belongs to the envelope and not to the content.
func (e envelope) covers(pair scan.Pair) bool {
	return !e.isText && !scan.Among(pair.Root, contentKeys) && (e.failure != "" || pair.Depth <= 4)
}
