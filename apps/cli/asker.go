package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const (
	approvalLine = "Allow? [y/N] "
	longestLine  = 4095 // Linux drops what is typed after this many bytes
)

// asker puts approvals and questions to a person, one at a time. Its caller's loop drives it.
type asker struct {
	app    *app
	decide func(ctx context.Context, id string, req fleet.DecisionRequest)
	answer func(ctx context.Context, id string, req fleet.AnswerRequest)

	replies <-chan reply     // nil unless a line is being read
	expired <-chan time.Time // nil unless a request is open

	queue  []request
	open   bool            // the first in the queue has been asked
	seen   map[string]bool // requests that are pending as far as the transcript says
	closed bool

	prepared   bool
	keyboard   *os.File      // where a person answers,
	script     *bufio.Reader // or else lines of answers; both are nil if there is nobody to ask
	display    *term.Stream  // nil if the JSON stream is all that shows the request
	opened     []*os.File
	stopTyping context.CancelFunc
}

// request is an approval or a question.
type request struct {
	id       string
	approval *fleet.Approval
	form     *form
	deadline time.Time
}

type reply struct {
	text string
	err  error
}

func newAsker(a *app, decide func(context.Context, string, fleet.DecisionRequest), answer func(context.Context, string, fleet.AnswerRequest)) *asker {
	return &asker{app: a, decide: decide, answer: answer, seen: map[string]bool{}}
}

// prepare finds out who can answer.
func (k *asker) prepare() {
	a := k.app
	if k.prepared = true; !a.json {
		k.display = a.Err
	}
	typed := term.IsTerminal(a.Stdin)
	if !typed && !a.stdinSpent {
		k.script = bufio.NewReader(a.Stdin)
		return
	}
	// A request must show where it is answered, even with standard error sent elsewhere.
	if typed && term.IsTerminal(a.Stderr) {
		k.keyboard, k.display = a.Stdin.(*os.File), a.Err
	} else if a.Terminal {
		if in, out, err := term.Open(); err == nil {
			k.keyboard, k.display, k.opened = in, a.Err, []*os.File{in, out}
			if !term.IsTerminal(a.Stderr) {
				k.display = a.Attach(out)
			}
		}
	}
}

// trackApproval takes an approval as its entry now has it.
func (k *asker) trackApproval(a fleet.Approval) {
	k.track(request{id: a.ID, approval: &a}, a.Open(), a.Status == fleet.Pending, a.ExpiresAt.Sub(a.CreatedAt))
}

// trackQuestion takes a question as its entry now has it.
func (k *asker) trackQuestion(q fleet.Question) {
	k.track(request{id: q.ID, form: newForm(q)}, q.Open(), q.Status == fleet.QuestionPending, q.ExpiresAt.Sub(q.CreatedAt))
}

func (k *asker) track(r request, open, pending bool, lasts time.Duration) {
	switch {
	case !open:
		k.settle(r.id)
		if !pending {
			delete(k.seen, r.id)
		}
	case !k.seen[r.id] && !k.closed:
		// The keeper enforces the deadline. This one, which no clock's error can bring forward, is for when its Node is away.
		k.seen[r.id], r.deadline = true, time.Now().Add(lasts+time.Second)
		k.queue = append(k.queue, r)
	}
}

// settle drops a request that needs no answer any more.
func (k *asker) settle(id string) {
	if k.open && k.queue[0].id == id {
		k.withdraw("(no longer needed)")
	}
	k.queue = slices.DeleteFunc(k.queue, func(waiting request) bool { return waiting.id == id })
}

// recheck drops the requests that the Host says are no longer open.
func (k *asker) recheck(ctx context.Context) {
	for _, r := range slices.Clone(k.queue) {
		if r.form != nil {
			if q, err := k.app.host.Question(ctx, r.id); err == nil && !q.Open() {
				k.settle(r.id)
			}
		} else if a, err := k.app.host.Approval(ctx, r.id); err == nil && !a.Open() {
			k.settle(r.id)
		}
	}
}

func (k *asker) onTerminal() bool { return k.open && k.keyboard != nil }

// askNext asks the next request, unless one is open.
func (k *asker) askNext(ctx context.Context, folder string) {
	for !k.open && len(k.queue) > 0 {
		if !k.prepared {
			k.prepare()
		}
		next := k.queue[0]
		switch {
		case k.display == nil:
		case next.approval != nil:
			render.Approval(k.display, *next.approval, folder)
			render.Always(k.display, `The answer "a" allows it always, by saving for this workspace:`, next.approval.Always)
		case k.keyboard != nil:
			next.form.show(k.display)
		default:
			render.Question(k.display, next.form.Question)
		}
		_ = k.app.Flush()
		switch {
		case k.keyboard != nil && term.DiscardTyped(k.keyboard) == nil:
			k.readKeyboard(ctx)
		case k.script == nil, next.form != nil: // a script's lines are for approvals, and "y" answers no question
			k.leave()
			continue
		case k.replies == nil:
			k.read(k.script)
		}
		k.open, k.expired = true, time.After(time.Until(k.queue[0].deadline))
		k.prompt()
	}
}

func (k *asker) prompt() {
	line := approvalLine
	if form := k.queue[0].form; form != nil {
		line = form.prompt()
	}
	if k.display != nil {
		k.display.EndLine()
		k.display.Print(k.display.Paint(term.Bold, line))
		_ = k.app.Flush()
	}
}

func (k *asker) readKeyboard(ctx context.Context) {
	var typing context.Context
	typing, k.stopTyping = context.WithCancel(ctx)
	k.read(bufio.NewReader(term.Keyboard(typing, k.keyboard)))
}

func (k *asker) read(from *bufio.Reader) {
	replies := make(chan reply, 1)
	k.replies = replies
	go func() {
		text, more, err := from.ReadLine()
		answer := string(text)
		for more && err == nil { // the rest of a long line is not another answer
			answer = ""
			_, more, err = from.ReadLine()
		}
		replies <- reply{answer, err}
	}()
}

// take takes the line that was read.
func (k *asker) take(ctx context.Context, r reply) {
	if k.replies = nil; r.err != nil {
		k.script = nil
	}
	if !k.open {
		return // it was meant for a request that has been withdrawn
	}
	// Ctrl-D on a terminal is a person who does not say yes.
	if r.err != nil && (k.keyboard == nil || !errors.Is(r.err, io.EOF)) {
		k.withdraw("")
		k.leave()
		return
	}
	if k.queue[0].form != nil {
		k.takeForForm(ctx, r)
		return
	}
	decision, echo := decisionIn(r.text, *k.queue[0].approval)
	if k.keyboard != nil && r.err == nil {
		k.display.Entered()
		echo = ""
	}
	k.decide(ctx, k.queue[0].id, decision)
	k.withdraw(echo)
	k.queue = k.queue[1:]
}

func (k *asker) takeForForm(ctx context.Context, r reply) {
	req, echo := &fleet.AnswerRequest{Action: fleet.ActionDecline}, "(declined)"
	if r.err == nil {
		k.display.Entered()
		if req, echo = nil, ""; len(r.text) < longestLine && !term.MoreTyped(k.keyboard) {
			req = k.queue[0].form.take(k.display, r.text)
		} else { // an answer cannot be taken back, so its start must not go as the whole
			k.display.EndLine()
			k.display.Row(k.display.Paint(term.Red, "That is more than one line can hold, so it was not taken. Give it in quotes to `"+k.app.hint("answer", k.queue[0].id)+"`."))
		}
	}
	if req == nil {
		k.stopTyping()
		_ = term.DiscardTyped(k.keyboard) // it is no answer to a field that was not yet shown
		k.readKeyboard(ctx)
		k.prompt()
		return
	}
	k.answer(ctx, k.queue[0].id, *req)
	k.withdraw(echo)
	_ = term.DiscardTyped(k.keyboard)
	k.queue = k.queue[1:]
}

// leave passes over a request that nobody here can answer.
func (k *asker) leave() {
	r := k.queue[0]
	k.queue = k.queue[1:]
	how := "`" + k.app.hint("approve", r.id) + "` or `" + k.app.hint("deny", r.id) + "`"
	if r.form != nil {
		how = k.app.answerHint(r.form.Question)
	}
	k.app.status(term.Yellow, "There is nobody to ask here. Waiting for %s.", how)
}

// withdraw ends the open request, with a last word on its line.
func (k *asker) withdraw(word string) {
	if !k.open {
		return
	}
	if k.keyboard != nil {
		// A half-typed answer must reach neither the next request nor the shell.
		if k.stopTyping(); k.replies != nil {
			<-k.replies
			_ = term.DiscardTyped(k.keyboard)
		}
		k.replies = nil
	}
	if k.open, k.expired = false, nil; k.display != nil {
		k.display.Print(word)
		k.display.EndLine()
	}
}

func (k *asker) expire() {
	k.withdraw("(expired)")
	k.queue = k.queue[1:]
}

// postpone withdraws the open request, to be asked again in full.
func (k *asker) postpone() {
	if k.onTerminal() {
		k.withdraw("(asking again below)")
	}
}

// aside prints something, and then the open request's line again.
func (k *asker) aside(say func()) {
	say()
	if k.onTerminal() {
		k.prompt()
	}
}

// close withdraws every request, and asks no more.
func (k *asker) close() {
	k.withdraw("")
	k.queue, k.closed = nil, true
	if len(k.opened) > 0 {
		_ = k.app.Flush()
	}
	for _, f := range k.opened {
		f.Close()
	}
	k.opened = nil
}
