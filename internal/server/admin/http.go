package admin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/server/intake"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

const maxBody = 1 << 20

// Error is the API's answer to a request that it didn't carry out.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

func refuse(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}

// A handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (a api) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := handle(w, r)
		if err == nil {
			return
		}
		failure, refused := errors.AsType[*Error](err)
		switch {
		case refused:
		case errors.Is(err, store.ErrNotFound), errors.Is(err, agent.ErrNoSuchEvent):
			failure = &Error{http.StatusNotFound, err.Error()}
		case errors.Is(err, intake.ErrKeyReused):
			failure = &Error{http.StatusUnprocessableEntity, err.Error()}
		default:
			failure = &Error{http.StatusServiceUnavailable, "the store failed: " + a.Secrets.Hide(err.Error())}
			if r.Context().Err() == nil {
				a.Log.Warn("an admin request failed", "route", r.Pattern, "error", failure)
			}
		}
		if failure.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		w.Header().Del("ETag")
		_ = reply(w, failure.Status, failure)
	}
}

func reply[T any](w http.ResponseWriter, status int, body T) error {
	text, err := encode(body)
	if err != nil {
		return refuse(http.StatusInternalServerError, "write the answer: %v", err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // a caller that has gone needs no answer
	return nil
}

// decode reads a JSON body, whatever its declared type. An empty one is the zero value.
func decode[T any](r *http.Request) (body T, err error) {
	text, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil {
		return body, refuse(http.StatusBadRequest, "read the body: %v", err)
	}
	if len(text) > maxBody {
		return body, refuse(http.StatusRequestEntityTooLarge, "the body is larger than 1 MiB")
	}
	if !utf8.Valid(text) { // the decoder would replace what it can't read
		return body, refuse(http.StatusBadRequest, "the body is not UTF-8")
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if len(text) == 0 {
		return body, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&body)
	mismatch, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case mistyped && mismatch.Field != "":
		return body, refuse(http.StatusBadRequest, "%s can't be a JSON %s", mismatch.Field, mismatch.Value)
	case mistyped, err == nil && decoder.InputOffset() < int64(len(text)):
		return body, refuse(http.StatusBadRequest, "the body must be one JSON object")
	case err != nil:
		return body, refuse(http.StatusBadRequest, "the body is not the JSON that this route takes: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return body, nil
}

func threadID(r *http.Request) (thread.ID, error) {
	id := thread.ID(strings.ToLower(r.PathValue("id")))
	if !id.Valid() {
		return "", refuse(http.StatusNotFound, "no such thread: an id is 24 hexadecimal digits, and %.60q is not", id)
	}
	return id, nil
}

// number reads a parameter that is zero when left out.
func number(name, text string) (int64, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 0 {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from 0 to 2147483647, not %.60q", name, text)
	}
	return n, nil
}

var personalLink = regexp.MustCompile(`/answer/[0-9a-f]{24}-\w+`)

// encode writes JSON without the personal links of approval cards, wherever they are quoted. Whoever has one decides in
// its approver's name, and the admin token gives no such right.
func encode[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	return personalLink.ReplaceAllLiteral(text, []byte("/answer/[personal link]")), err
}
