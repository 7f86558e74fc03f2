package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const answerHelp = `Answer an agent's question. With no values, this asks for each field on the terminal.
To read a question first, with the names of its fields, run "fleet questions ID".

A choice is given by its number, title or value, and several with commas between them.
A field that is left out gets no value, even if the agent suggests one.`

const answerExample = `  fleet answer                       the only pending question, on the terminal
  fleet answer api 2                 the second choice, for the session named api
  fleet answer api Use the old one   words of your own, where the question takes them
  fleet answer 7fq2 port=8080 tls=y  a form, by the start of its id
  fleet answer api --decline`

func (a *app) waitingQuestions() waiting[fleet.Question] {
	return waiting[fleet.Question]{
		noun: "question", list: a.host.Questions,
		sessionOf: func(q fleet.Question) string { return q.SessionID },
		describe: func(q fleet.Question) candidate {
			return candidate{id: q.ID, detail: "session " + short(q.SessionID) + "  " + term.Short(q.Gist(), 80)}
		},
		settled: func(ctx context.Context, id string) error {
			if old, _ := a.host.Question(ctx, id); old.ID == id && old.Status == fleet.QuestionPending {
				return fleet.Errorf(fleet.ErrAlreadyDecided, "the question was already answered, and the answer is on its way to the agent")
			} else if old.ID == id {
				return fleet.Errorf(fleet.ErrAlreadyDecided, "the question is no longer pending: it is %s", old.Status)
			}
			return nil
		},
	}
}

func (a *app) questionsCommand() *cobra.Command {
	cmd := a.command("questions [QUESTION|SESSION]", "List what agents are asking", func(ctx context.Context, args []string) error {
		whole := func(q fleet.Question, _ fleet.Session) { render.Question(a.Out, q) }
		return a.waitingQuestions().show(ctx, a, args, whole, []string{"ID", "SESSION", "LEFT", "QUESTION"}, func(q fleet.Question, s fleet.Session) [][]term.Cell {
			return row(short(q.ID), label(s), render.Span(time.Until(q.ExpiresAt)), term.Short(q.Gist(), 80))
		})
	})
	cmd.Long = "List the pending questions. Given a question or a session, show all of its fields and choices."
	return cmd
}

func (a *app) answerCommand() *cobra.Command {
	var decline, accept bool
	cmd := a.command("answer [QUESTION|SESSION] [VALUE|FIELD=VALUE...]", "Answer an agent's question", func(ctx context.Context, args []string) error {
		if (decline || accept) && len(args) > 1 || decline && accept {
			return usagef("give values, --decline or --accept, and only one of them")
		}
		if len(args) > 1 && strings.TrimSpace(strings.Join(args[1:], "")) == "" { // as from a variable that is not set
			return usagef("the answer is empty: give one, or --decline")
		}
		q, err := a.waitingQuestions().one(ctx, a, args)
		if err != nil {
			return err
		}
		req, verb := fleet.AnswerRequest{Action: fleet.ActionAnswer}, "Answered"
		switch {
		case decline:
			req.Action = fleet.ActionDecline
		case len(args) > 1:
			req.Values, err = readArguments(q, args[1:])
		case !accept:
			req, err = a.askOnTerminal(ctx, q)
		}
		if err != nil {
			return err
		}
		if req.Action == fleet.ActionDecline {
			verb = "Declined"
		}
		switch q, err = a.host.Answer(ctx, q.ID, req); {
		case err != nil:
			return err
		case q.Status == fleet.QuestionPending:
			a.done(q, "%s: %s The agent will be told as soon as its Node is reached.", verb, term.Short(q.Gist(), 80))
		default:
			a.done(q, "%s: %s", verb, term.Short(q.Gist(), 80))
		}
		if !a.json {
			render.Values(a.Out, q, q.Answer.Values)
		}
		return nil
	})
	cmd.Long, cmd.Example = answerHelp, answerExample
	cmd.Flags().BoolVar(&decline, "decline", false, "have the agent go on without an answer")
	cmd.Flags().BoolVar(&accept, "accept", false, "answer with no values, as to a question that only asks whether to go on")
	return cmd
}

// readArguments reads FIELD=VALUE pairs or, for a question that asks one thing, the words of its value.
func readArguments(q fleet.Question, args []string) (map[string]any, error) {
	values := map[string]any{}
	for i, arg := range args {
		at := slices.IndexFunc(q.Fields, func(f fleet.Field) bool { return strings.HasPrefix(arg, f.Name+"=") })
		if parts := newForm(q).parts; at < 0 && i == 0 && len(parts) == 1 {
			readValue(q, parts[0], strings.Join(args, " "), values)
			break
		} else if at < 0 {
			var names []string
			for _, f := range q.Fields {
				names = append(names, f.Name)
			}
			if len(names) == 0 {
				return nil, usagef("this question takes no values: give --accept or --decline")
			}
			return nil, usagef("give each value as FIELD=VALUE, with quotes around any that has spaces; the fields are %s", term.Line(strings.Join(names, ", ")))
		}
		readValue(q, q.Fields[at], arg[len(q.Fields[at].Name)+1:], values)
	}
	return values, nil
}

func (a *app) askOnTerminal(ctx context.Context, q fleet.Question) (req fleet.AnswerRequest, _ error) {
	ask := newAsker(a, nil, func(_ context.Context, _ string, typed fleet.AnswerRequest) { req = typed })
	defer ask.close()
	if ask.prepare(); ask.keyboard == nil {
		if !a.json {
			render.Question(a.Err, q)
		}
		return req, usagef("there is no terminal to ask on, so give the answer as arguments: %s", a.answerHint(q))
	}
	ask.trackQuestion(q)
	for ask.askNext(ctx, ""); ask.open; {
		select {
		case r := <-ask.replies:
			ask.take(ctx, r)
		case <-ctx.Done():
			return req, context.Cause(ctx)
		}
	}
	if req.Action == "" {
		return req, usagef("the terminal could not be read, so nothing was answered")
	}
	return req, nil
}

// answerHint says how to answer a question with no terminal.
func (a *app) answerHint(q fleet.Question) string {
	values := []string{"--accept", "VALUE", "FIELD=VALUE..."}[min(len(newForm(q).parts), 2)]
	return "`" + a.hint("answer", q.ID, values) + "` or `" + a.hint("answer", q.ID, "--decline") + "`"
}
