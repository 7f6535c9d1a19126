package deploybot

import (
	"testing"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/sandboxtest"
)

const deploy = "deploy_backend_to_prod"

func TestLatestTagIsDeployedOnceApproved(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{File: "gateway.yaml"})
	s.Mention("rohit", "deploy the latest backend")
	card := s.AwaitSlack("Approval needed: " + deploy)
	if n := s.Model.Count(); n != 1 {
		t.Errorf("the model was asked %d times, though the tags were prefetched", n)
	}
	s.Click("rohit", card, "Approve")
	s.AwaitSlack("You ")
	if calls := s.Tools.Calls(deploy); len(calls) != 0 {
		t.Fatalf("deployed before ops approved: %v", calls)
	}
	s.Click("priya", card, "Approve")
	s.AwaitSlack("is in production")
	if calls := s.Tools.Calls(deploy); len(calls) != 1 || calls[0].Args["tag"] != "v1.2.3" || calls[0].Key == "" {
		t.Errorf("deploys: %v", calls)
	}
}

func TestDenialAndUnknownTagDeployNothing(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{File: "gateway.yaml"})
	s.Mention("rohit", "deploy v9.9.9")
	s.AwaitSlack("There is no tag v9.9.9")
	s.Mention("rohit", "deploy v1.2.2")
	s.Click("priya", s.AwaitSlack("Approval needed"), "Deny")
	s.AwaitSlack("Not run: Priya Shah denied it")
	if calls := s.Tools.Calls(deploy); len(calls) != 0 {
		t.Errorf("deploys: %v", calls)
	}
}
