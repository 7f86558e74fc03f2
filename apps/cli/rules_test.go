package cli_test

import (
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestRules(t *testing.T) {
	u := parallelUser(t)
	contains(t, u.ok("rules", "add", "allow", "go test *", "--workspace", "test"), "allow go test *, in test.")
	deny := decode[fleet.Rule](u.ok("--json", "rules", "add", "deny", "--path", ".env"))
	contains(t, u.ok("rules"), "go test *", "in test", "at .env", "everywhere")
	u.fails(2, words("rules", "add", "go test *"), "start with allow, ask or deny")
	u.fails(2, words("rules", "add", "allow", "go", "test"), "quotes")
	u.fails(2, words("rules", "add", "allow", "", "--workspace", "test"), "command is empty")
	u.fails(2, words("rules", "add", "allow", "--kind", "edit", "--path", ""), "--path is empty")
	u.fails(2, words("rules", "add", "deny", "--path", "rules.go", "rules_test.go"), "single quotes")
	u.fails(2, words("rules", "try", "--path", "a"), "give its effect")

	c := u.pipe(strings.NewReader("a\nn\n"), "run", "mock: ask go test ./a; ask cat .env; ask make all; ask make all; ask 'make all > f'").exits(0)
	contains(t, c.out.String()+c.err.String(), "allowed by a rule: go test ./a (Rule ", "denied by a rule: cat .env (Rule "+deny.ID[:8]+": deny at .env)",
		"│ allow make all\n", "[y/N] always\n", "allowed by a rule: make all", "It redirects")
	lacks(t, c.out.String()+c.err.String(), "No rule allows")

	tried := u.ok("rules", "try", "deny", "make *")
	contains(t, tried, "allowed by test", "Rule draft: deny make *")
	lacks(t, tried, "go test")
	contains(t, u.ok("rules", "try", "--on", "go test ./b", "--workspace", "test"), "allow  Rule ")
	contains(t, u.ok("rules", "try", "--on", "go test ./b"), "ask  No rule allows")
	contains(t, u.ok("rules", "rm", deny.ID[:6], "make all"), "deny at .env", "allow make all")
	lacks(t, u.ok("rules"), ".env", "make")
}

func TestApproveAlways(t *testing.T) {
	u := parallelUser(t)
	s := u.Start("mock: ask 'npm run lint | tail -5'; ask npm run build; ask 'npm run $X'")
	u.WaitApproval(s.ID)
	contains(t, u.ok("approvals", s.ID), "--always", "│ allow npm run lint")
	u.fails(2, words("approve", "--always-as", " "), "needs a pattern")
	u.fails(5, words("approve", "--always-as", "npm rnu *"), "would still ask")
	saved := u.ok("approve", "--always-as", "npm run *")
	contains(t, saved, "│ allow npm run *", "│ allow tail -5")
	lacks(t, saved, "allow npm run lint")
	equal(t, u.WaitApproval(s.ID).Command, "npm run $X")
	u.fails(5, words("approve", "--always"), "no rule to offer", "expansion")
}
