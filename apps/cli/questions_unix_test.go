//go:build unix

package cli_test

import (
	"strings"
	"testing"
)

func TestQuestionsOnATerminal(t *testing.T) {
	u := parallelUser(t)
	u.env["NO_COLOR"] = "1"
	s := onTerminal(t, u.process("run", "mock: choose First? Red Green; choose Second? Red Green; choose Third? Red Green;"+deployForm))
	for _, step := range [][2]string{
		{"Answer (", "\n"},
		{"type an answer", ""}, {"Answer (", "3\n"},
		{"must be one of its choices", ""}, {"Answer (", "2\n"},
		{`answered {"choice":"Green"}`, ""},
		{"Second?", ""}, {"Answer (", "\x04"},
		{"Third?", ""}, {"Answer (", "half"}, {"half", ""},
	} {
		s.sees(step[0])
		s.press(step[1])
	}
	u.ok("answer", u.latest().ID, "1")
	for _, step := range [][2]string{
		{"no longer needed", ""},
		{"Port (", "70000\n"}, {"port: must be at most 65535", ""}, {"Port (", "80\n"},
		{"suggested: 4", "8\n"}, {"tls (", "y\n"}, {"zones (", "1\n"}, {"Send this?", "n\n"},
		{"Port (", "443\n"}, {"suggested: 4", "\n"}, {"tls (", "\n"}, {"zones (", "2, mars\n"}, {"Send this?", "\n"},
		{`answered {"port":443,"size":"4","zones":["south"],"zones_custom":"mars"}`, ""},
	} {
		s.sees(step[0])
		s.press(step[1])
	}
	s.exits(0)
	contains(t, s.String(), "✗ declined by ")
}

func TestAnswerAsksOnTheTerminal(t *testing.T) {
	u := parallelUser(t)
	session := u.named("api", "")
	turn := u.Prompt(session.ID, "mock: choose Which? Red Green")
	q := u.WaitQuestion(session.ID)
	s := onTerminal(t, u.process("answer"))
	s.sees("Answer (")
	s.press("\x03")
	s.exits(130)
	equal(t, u.WaitQuestion(session.ID).ID, q.ID)

	s = onTerminal(t, u.process("answer"))
	for _, paste := range []string{"Teal, because\nit is calm", strings.Repeat("x", 5000) + "\n"} {
		s.sees("Answer (")
		s.press(paste)
		s.sees("it was not taken")
	}
	s.sees("Answer (")
	s.press("Blue\n")
	s.exits(0)
	u.WaitTurn(session.ID, turn.ID)
	equal(t, u.Text(session.ID), `answered {"choice_custom":"Blue"}`)
}
