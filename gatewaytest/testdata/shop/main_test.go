package main

import (
	"errors"
	"testing"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/gatewaytest"
	"github.com/gateway/gateway/thread"
)

func TestARefundWaitsForAManager(t *testing.T) {
	s := gatewaytest.New(t, gatewaytest.Setup{}, options...)
	s.SMS("ada", "refund order 42")
	s.Press("max", s.AwaitSlack("Approval needed"), "Approve")
	s.AwaitSMS("ada", "Order 42 is refunded for Ada.")
}

func TestRefund(t *testing.T) {
	ada := thread.Sender{Person: "ada", Name: "Ada"}
	if got, err := gatewaytest.CallTool(t, ada, "refund", `{"number": 7}`, options...); got != "Order 7 is refunded for Ada." {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := gatewaytest.CallTool(t, ada, "refund", `{"number": 13}`, options...); !errors.Is(err, agent.ErrUnknownOutcome) {
		t.Errorf("got %v", err)
	}
}
