package fakemail

import (
	"strings"

	"github.com/emersion/go-sasl"
)

func (s *Server) mechanisms() []string {
	if s.options.AcceptToken != nil {
		return []string{"XOAUTH2"}
	}
	return []string{sasl.Plain}
}

func (s *Server) acceptsPassword(username, password string) bool {
	return s.options.AcceptToken == nil && strings.EqualFold(username, agentAddress) && password == s.password
}

// login is the server's side of a SASL exchange. verdict gets the result, and returns the protocol's error for it.
func (s *Server) login(mechanism string, verdict func(ok bool) error) sasl.Server {
	if mechanism == "XOAUTH2" && s.options.AcceptToken != nil {
		return &xoauth2{options: s.options, verdict: verdict}
	}
	return sasl.NewPlainServer(func(_, username, password string) error {
		return verdict(s.acceptsPassword(username, password))
	})
}

// xoauth2 refuses as Gmail does: with a challenge that describes the error, and only then with the verdict.
type xoauth2 struct {
	options Options
	verdict func(ok bool) error
	refused bool
}

func (x *xoauth2) Next(response []byte) (challenge []byte, done bool, err error) {
	if x.refused {
		return nil, true, x.verdict(false)
	}
	if response == nil {
		return []byte{}, false, nil
	}
	token, rightUser := strings.CutPrefix(string(response), "user="+agentAddress+"\x01auth=Bearer ")
	token, whole := strings.CutSuffix(token, "\x01\x01")
	if rightUser && whole && x.options.AcceptToken(token) {
		return nil, true, x.verdict(true)
	}
	x.refused = true
	return []byte(`{"status":"401","schemes":"bearer"}`), false, nil
}
