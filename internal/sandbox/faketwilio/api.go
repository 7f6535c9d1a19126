package faketwilio

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const apiVersion = "2010-04-01"

var phoneNumber = regexp.MustCompile(`^(whatsapp:)?\+[1-9][0-9]{6,14}$`)

type object = map[string]any

// refusal is the body of an error.
type refusal struct {
	Status  int    `json:"status"`
	Code    int    `json:"code"`
	Message string `json:"message"`

	retryAfter time.Duration
}

var notFound = &refusal{Status: http.StatusNotFound, Code: 20404, Message: "There is no such resource"}

func invalid(code int, message string) *refusal {
	return &refusal{Status: http.StatusBadRequest, Code: code, Message: message}
}

func (r *refusal) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(r.retryAfter.Seconds())))
	}
	answer(w, r.Status, r)
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have died
}

func (s *Server) accountPath() string { return "/" + apiVersion + "/Accounts/" + s.account }

func (s *Server) routes() http.Handler {
	mux, account := http.NewServeMux(), s.accountPath()
	mux.Handle("/", notFound)
	mux.HandleFunc("POST "+account+"/Messages.json", s.create)
	mux.HandleFunc("GET "+account+"/Messages.json", s.list)
	mux.HandleFunc("GET "+account+"/Messages/{message}/Media.json", s.listMedia)
	mux.HandleFunc("GET "+account+"/Messages/{message}/Media/{media}", s.redirectMedia)
	mux.HandleFunc("GET "+account+".json", s.describeAccount)
	mux.HandleFunc("GET "+account+"/IncomingPhoneNumbers.json", s.listNumbers)
	mux.HandleFunc("GET /v1/Services/{service}", s.describeService)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		down := s.faults.down
		s.mu.Unlock()
		var handler http.Handler = mux
		if down {
			handler = &refusal{Status: http.StatusServiceUnavailable, Code: 20503, Message: "The service is unavailable"}
		} else if user, password, _ := r.BasicAuth(); user != s.account || password != s.token {
			handler = &refusal{Status: http.StatusUnauthorized, Code: 20003, Message: "The credentials are wrong"}
		}
		handler.ServeHTTP(w, r)
	})
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		invalid(20001, "The form is malformed").ServeHTTP(w, r)
		return
	}
	form := r.PostForm
	e := &entry{service: form.Get("MessagingServiceSid"), Message: Message{
		SID: newSID("SM"), Phone: bare(form.Get("To")), From: form.Get("From"), To: form.Get("To"),
		Body: form.Get("Body"), Status: "delivered",
	}}
	if e.From == "" && e.service != "" {
		e.From = strings.TrimSuffix(e.To, e.Phone) + bare(s.number)
	}
	if problem := s.validate(e); problem != nil {
		problem.ServeHTTP(w, r)
		return
	}
	loseAnswer, problem := s.admit(e)
	if problem != nil {
		problem.ServeHTTP(w, r)
		return
	}
	s.add(e)
	s.report(e, form.Get("StatusCallback"))
	if loseAnswer {
		panic(http.ErrAbortHandler) // how a handler hangs up
	}
	created := s.resource(e)
	created["status"], created["date_sent"], created["error_code"] = "queued", nil, nil
	answer(w, http.StatusCreated, created)
}

func (s *Server) validate(e *entry) *refusal {
	switch {
	case !phoneNumber.MatchString(e.To):
		return invalid(21211, "To is not a valid phone number")
	case e.service != "" && e.service != s.service:
		return invalid(21701, "There is no such Messaging Service")
	case e.From == "":
		return invalid(21603, "From or MessagingServiceSid is required")
	case bare(e.From) != bare(s.number):
		return invalid(21606, "From is not a number of this account")
	case strings.HasPrefix(e.From, "whatsapp:") != strings.HasPrefix(e.To, "whatsapp:"):
		return invalid(21910, "From and To are on different channels")
	case strings.TrimSpace(e.Body) == "":
		return invalid(21602, "Body is required")
	case len(utf16.Encode([]rune(e.Body))) > 1600:
		return invalid(21617, "Body is longer than 1600 characters")
	}
	return nil
}

// admit applies opt-outs and injected faults to a valid message.
func (s *Server) admit(e *entry) (loseAnswer bool, problem *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f := &s.faults; {
	case take(&f.rateLimits):
		return false, &refusal{Status: http.StatusTooManyRequests, Code: 20429, Message: "Too many requests", retryAfter: f.retryAfter}
	case take(&f.rejections):
		return false, invalid(f.rejectionCode, "The message was rejected")
	case s.optedOut[e.To]:
		return false, invalid(21610, "The recipient has unsubscribed")
	}
	if e.ErrorCode = s.faults.undeliverable[e.Phone]; e.ErrorCode != 0 {
		e.Status = "undelivered"
	}
	return take(&s.faults.lostAnswers), nil
}

// list pages from the newest message back. A page's token is a position in the log, so new messages don't shift it.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	size, err := strconv.Atoi(cmp.Or(query.Get("PageSize"), "50"))
	if err != nil || size < 1 || size > 1000 {
		invalid(20007, "PageSize must be from 1 to 1000").ServeHTTP(w, r)
		return
	}
	s.mu.Lock()
	entries := s.lists[filter{query.Get("From"), query.Get("To")}]
	s.mu.Unlock()
	if token := query.Get("PageToken"); token != "" {
		end, err := strconv.Atoi(strings.TrimPrefix(token, "PA"))
		if err != nil || end < 0 || end > len(entries) {
			invalid(20001, "PageToken is not valid").ServeHTTP(w, r)
			return
		}
		entries = entries[:end]
	}

	start, messages := max(len(entries)-size, 0), []object{}
	for i := len(entries) - 1; i >= start; i-- {
		messages = append(messages, s.resource(entries[i]))
	}
	number, _ := strconv.Atoi(query.Get("Page")) // absent on the first
	page := object{"messages": messages, "page": number, "page_size": size, "next_page_uri": nil}
	if start > 0 {
		query.Set("Page", strconv.Itoa(number+1))
		query.Set("PageToken", "PA"+strconv.Itoa(start))
		page["next_page_uri"] = (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
	}
	answer(w, http.StatusOK, page)
}

func (s *Server) resource(e *entry) object {
	at := e.At.UTC().Format(time.RFC1123Z)
	resource := object{
		"sid": e.SID, "account_sid": s.account, "messaging_service_sid": nil, "from": e.From, "to": e.To, "body": e.Body,
		"status": e.Status, "direction": "outbound-api", "error_code": nil, "num_media": strconv.Itoa(len(e.Media)),
		"date_created": at, "date_sent": at, "date_updated": at,
	}
	if e.Inbound {
		resource["direction"] = "inbound"
	}
	if e.service != "" {
		resource["messaging_service_sid"] = e.service
	}
	if e.ErrorCode != 0 {
		resource["error_code"] = e.ErrorCode
	}
	return resource
}
