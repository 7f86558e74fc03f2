package cli_test

import (
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

const deployForm = `form Deploy? '{"required":["port"],"properties":{
	"port":{"type":"integer","title":"Port","maximum":65535},
	"size":{"enum":["4","2","8"],"default":"4"},
	"tls":{"type":"boolean"},
	"zones":{"type":"array","items":{"enum":["north","south","east, far"]}},
	"zones_custom":{"type":"string"}}}'`

func TestAnsweringWithArguments(t *testing.T) {
	u := parallelUser(t)
	s := u.named("api", "")
	const choose = "choose 'Which \x1b[2Jstore?' 'SQLite: One file' Postgres"
	for _, c := range []struct {
		step string
		args []string
		told string
	}{
		{choose, words("2"), `answered {"choice":"Postgres"}`},
		{choose, words("sqlite"), `answered {"choice":"SQLite"}`},
		{choose, words("Use", "a=b,", "please"), `answered {"choice_custom":"Use a=b, please"}`},
		{choose, words("choice=1", "choice_custom=with WAL"), `answered {"choice":"SQLite","choice_custom":"with WAL"}`},
		{choose, words("--decline"), "declined"},
		{"form Ready? {}", words("--accept"), "answered {}"},
		{deployForm, words("port=80", "size=2", "tls=No", "zones=1 2"), `answered {"port":80,"size":"2","tls":false,"zones":["north","south"]}`},
		{deployForm, words("port=80", "zones=east, far"), `answered {"port":80,"zones":["east, far"]}`},
		{deployForm, words("port=80", "zones=North, the moon, too"), `answered {"port":80,"zones":["north"],"zones_custom":"the moon, too"}`},
	} {
		before, turn := u.Text(s.ID), u.Prompt(s.ID, "mock: "+c.step)
		u.WaitQuestion(s.ID)
		lacks(t, u.ok(append(words("answer", "api"), c.args...)...), "\x1b")
		u.WaitTurn(s.ID, turn.ID)
		equal(t, strings.TrimPrefix(u.Text(s.ID), before), c.told)
	}
}

func TestAQuestionIsListedAndKeptThroughBadAnswers(t *testing.T) {
	u := parallelUser(t)
	u.fails(5, words("answer"), "no question is pending")
	s := u.named("api", "")
	u.Prompt(s.ID, "mock: "+deployForm)
	q := u.WaitQuestion(s.ID)
	contains(t, u.ok("questions"), q.ID[:8], "(api)", "24h", "Deploy?")
	contains(t, u.ok("questions", "api"), "port (whole number; at most 65535; required)", "suggested: 4", " 3. east, far")
	contains(t, u.ok("ls"), "needs an answer")
	contains(t, u.ok("logs", "api"), "fleet answer "+q.ID+" FIELD=VALUE...")
	equal(t, decode[fleet.Page[fleet.Question]](u.ok("--json", "questions")).Items[0].ID, q.ID)

	u.fails(2, words("answer"), "no terminal", "FIELD=VALUE")
	u.fails(2, words("answer", "api", "80"), "the fields are port, size")
	u.fails(2, words("answer", "api", ""), "the answer is empty")
	u.fails(2, words("answer", "api", "port=80", "--decline"), "only one")
	u.fails(5, words("answer", "api", "tls=y"), "port: needs an answer")
	u.fails(5, words("answer", "api", "port=eighty"), "port: must be a whole number")
	u.fails(5, words("answer", "api", "port=80", "zones=7"), "zones: must be a list of its choices")
	contains(t, u.ok("answer", q.ID[:6], "port=80"), "Answered: Deploy?", "Port: 80")
	u.fails(5, words("answer", q.ID, "port=81"), "no longer pending")
}

func TestPipedLinesAnswerNoQuestion(t *testing.T) {
	u := parallelUser(t)
	c := u.pipe(strings.NewReader("y\n"), "run", "mock: choose Which? Red Green; ask next")
	c.err.await(t, "nobody to ask here. Waiting for `fleet answer ")
	u.ok("answer", u.latest().ID, "green")
	equal(t, c.exits(0).out.String(), "answered {\"choice\":\"Green\"}\nallowed\n")
	contains(t, c.err.String(), " 2. Green", "✓ answered by ", "choice: Green")
}
