package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// The bytes that each part of a drawn summary may take. The summary that the session began with gets all that is left.
const (
	roomForFirst   = 4 << 10
	roomForLater   = 5 << 10
	roomForEach    = 1 << 10 // of the later requests
	roomForPlan    = 2 << 10
	roomForFiles   = 2 << 10
	roomForAnswers = 2 << 10
	roomForLast    = 5 << 10
	roomForEarlier = 1 << 10 // each of the replies before the last
	keptReplies    = 3
	keptFiles      = 100
	keptAnswers    = 20
)

// digest gathers what a summary needs as a transcript is read backwards. Its size does not grow with what it reads.
type digest struct {
	session fleet.Session
	writing string
	seed    string
	prompts []fleet.Entry // the first and the latest, oldest first
	whole   bool          // the transcript was read to its start

	last    fleet.Entry // the end of the latest turn that is over
	ending  fleet.Entry // the same, for one that was not an aside
	answer  excerpt     // all that the agent said in the first of those, if it was asked for a summary
	replies []reply     // newest first
	plan    []fleet.PlanItem
	files   []string // newest first
	answers []string // newest first
}

// reply is the last passage of a turn.
type reply struct {
	turnID string
	text   excerpt
	begun  bool // its first entry has been read
	asked  bool // and its prompt, which is all that parts the turns of a history from outside Fleet
}

// excerpt is a text that is built from its end, and that loses its middle once it is longer than any summary.
type excerpt struct {
	text    string
	omitted int
}

func (x *excerpt) prepend(text string) {
	if x.text = text + x.text; len(x.text) > 2*fleet.MaxSummary {
		kept := wire.Prefix(x.text, fleet.MaxSummary) + wire.Suffix(x.text, fleet.MaxSummary)
		x.text, x.omitted = kept, x.omitted+len(x.text)-len(kept)
	}
}

// within returns at most room bytes of the text, each line behind a margin. What does not fit goes from the middle.
func (x excerpt) within(room int, margin string) string {
	const roomForMark = 64
	text := strings.TrimSpace(strings.ToValidUTF8(x.text, "\uFFFD"))
	if margin != "" {
		text = margin + strings.NewReplacer("\r\n", "\n"+margin, "\r", "\n"+margin, "\n", "\n"+margin).Replace(text)
	}
	if len(text) <= room {
		return text
	}
	room -= roomForMark
	head, tail := wire.Prefix(text, room*2/3), wire.Suffix(text, room/3)
	return fmt.Sprintf("%s\n%s[… about %d bytes left out …]\n%[2]s%[4]s", head, margin, x.omitted+len(text)-len(head)-len(tail), tail)
}

// quote keeps what somebody else wrote from passing for the summary's own headings.
func quote(text string, room int) string { return excerpt{text: text}.within(room, "> ") }

func (d *digest) promptOf(turnID string) string {
	if i := slices.IndexFunc(d.prompts, func(p fleet.Entry) bool { return p.TurnID == turnID }); i >= 0 && turnID != "" {
		return d.prompts[i].Text
	}
	return ""
}

func (d *digest) read(e fleet.Entry) {
	switch {
	case e.Kind == fleet.KindTurn:
		if d.last.ID == 0 {
			d.last = e
		}
		if d.ending.ID == 0 && !isAside(d.promptOf(e.TurnID)) {
			d.ending = e
		}
	case e.Kind == fleet.KindPrompt && len(d.replies) > 0 && d.replies[len(d.replies)-1].turnID == e.TurnID:
		d.replies[len(d.replies)-1].asked = true
	case e.Kind == fleet.KindMessage:
		d.readMessage(e)
	case e.Kind == fleet.KindPlan && d.plan == nil:
		d.plan = append([]fleet.PlanItem{}, e.Plan...)
	case e.Question != nil && e.Question.Status == fleet.QuestionAnswered && e.Question.Heeded() && len(d.answers) < keptAnswers:
		d.answers = append(d.answers, quote(exchangeOf(e.Question), roomForEach))
	case e.Tool != nil && e.Tool.Status == fleet.ToolCompleted:
		for _, diff := range e.Tool.Diffs {
			d.readFile(diff.Path)
		}
		if len(e.Tool.Diffs) == 0 && slices.Contains([]string{"edit", "delete", "move"}, e.Tool.Kind) {
			for _, path := range e.Tool.Paths {
				d.readFile(path)
			}
		}
	}
}

func (d *digest) readMessage(e fleet.Entry) {
	if e.TurnID == d.last.TurnID && asksForSummary(d.promptOf(e.TurnID)) {
		if d.answer.prepend(e.Text); !e.Continues {
			d.answer.prepend("\n\n")
		}
	}
	if n := len(d.replies); n == 0 || d.replies[n-1].turnID != e.TurnID || d.replies[n-1].asked {
		// An earlier summary is worth keeping, and the answer to a /usage is not.
		if n == keptReplies || strings.TrimSpace(e.Text) == "" {
			return
		} else if prompt := d.promptOf(e.TurnID); isAside(prompt) && !asksForSummary(prompt) {
			return
		}
		d.replies = append(d.replies, reply{turnID: e.TurnID})
	}
	if r := &d.replies[len(d.replies)-1]; !r.begun {
		r.text.prepend(e.Text)
		r.begun = !e.Continues
	}
}

func (d *digest) readFile(path string) {
	// The Node's separator need not be the Host's.
	if rest, ok := strings.CutPrefix(path, d.session.LocalPath); ok && strings.IndexAny(rest, `/\`) == 0 {
		path = rest[1:]
	}
	if path = oneLine(path, maxWord); path != "" && len(d.files) < keptFiles && !slices.Contains(d.files, path) {
		d.files = append(d.files, path)
	}
}

// written returns the summary that the agent wrote in the latest turn, if it did.
func (d *digest) written() string {
	if d.last.Outcome != fleet.Completed || d.session.TurnID != "" {
		return ""
	}
	return d.answer.within(fleet.MaxSummary, "")
}

// draw returns the summary as Markdown, or "" if nothing has been said.
func (d *digest) draw() string {
	skipped := len(d.prompts) > summaryPrompts+1
	requests := slices.Clone(d.prompts)
	if skipped {
		requests = slices.Delete(requests, 1, len(requests)-summaryPrompts)
	}
	requests = slices.DeleteFunc(requests, func(p fleet.Entry) bool { return isAside(p.Text) })
	if len(requests) == 0 && len(d.replies) == 0 {
		return excerpt{text: d.seed}.within(fleet.MaxDrawnSummary, "")
	}
	var doc strings.Builder
	omitted := []string{"Tool calls and their output, the agent's reasoning and the contents of attachments."}
	section := func(title, separator string, parts ...string) {
		if len(parts) > 0 {
			doc.WriteString("\n\n## " + title + "\n\n" + strings.Join(parts, separator))
		}
	}
	// fit returns as many of the first parts as there is room for.
	fit := func(parts []string, room int, more bool, rest string) []string {
		n := 0
		for ; n < len(parts) && len(parts[n])+2 <= room; n++ {
			room -= len(parts[n]) + 2
		}
		if more || n < len(parts) {
			omitted = append(omitted, rest)
		}
		return parts[:n]
	}

	var later, plan, files []string
	if len(requests) > 0 {
		section("First request", "", quote(requestOf(requests[0]), roomForFirst))
		for _, p := range slices.Backward(requests[1:]) {
			later = append(later, quote(requestOf(p), roomForEach))
		}
	}
	later = fit(later, roomForLater, skipped, "The requests between the first and those that are shown.")
	slices.Reverse(later)
	section("Later requests, oldest first", "\n\n", later...)
	section("Questions that the user answered, latest first", "\n\n", fit(d.answers, roomForAnswers, len(d.answers) == keptAnswers, "Earlier questions.")...)
	for _, item := range d.plan {
		mark := map[string]string{"completed": "[x]", "in_progress": "[ ] (in progress)"}[item.Status]
		plan = append(plan, "- "+cmp.Or(mark, "[ ]")+" "+oneLine(item.Text, maxWord))
	}
	section("Latest plan", "\n", fit(plan, roomForPlan, false, "The rest of the plan.")...)
	for _, path := range d.files {
		files = append(files, "- "+span(path))
	}
	section("Files changed, latest first", "\n", fit(files, roomForFiles, len(files) == keptFiles, "The files that were changed before those listed.")...)
	for i, r := range slices.Backward(d.replies) {
		if i == 0 {
			section("The agent's last reply", "", r.text.within(roomForLast, "> "))
		} else {
			section("An earlier reply", "", r.text.within(roomForEarlier, "> "))
		}
	}
	section("Where it stood", "", d.standing())
	omitted = append(omitted, "Its other replies, and any files that it changed by running commands.")
	if !d.whole {
		omitted = append(omitted, "Any plan, question or file change from before the end of the transcript, which was too long to read whole.")
	}
	section("Left out", "", "- "+strings.Join(omitted, "\n- "))

	head := fmt.Sprintf("These are excerpts from the transcript of a session in which the agent %s worked in %s.",
		span(d.session.Agent), span(oneLine(d.session.LocalPath, maxWord)))
	if d.seed != "" {
		head += "\n\n## The summary that it began with\n\n"
		head += quote(d.seed, fleet.MaxDrawnSummary-len(head)-doc.Len())
	}
	return head + doc.String()
}

func requestOf(prompt fleet.Entry) string {
	text := prompt.Text
	if len(text) > fleet.MaxEntryText-4 { // it carries on in entries that were not read
		text += " […]"
	}
	for _, a := range prompt.Attachments {
		text += "\n[attached: " + a.Name + "]"
	}
	return text
}

func exchangeOf(q *fleet.Question) string {
	text := q.Message
	for _, f := range q.Fields {
		if value, given := q.Answer.Values[f.Name]; given {
			asked := q.Subject(f)
			text += "\n- " + cmp.Or(asked.Description, asked.Label()) + " → " + f.Describe(value)
		}
	}
	return text
}

func (d *digest) standing() string {
	text := "The transcript does not say how the last request ended."
	switch {
	case d.session.TurnID != "" && d.session.TurnID != d.writing:
		text = "A turn was still under way, so the last request may be half done."
	case d.ending.Outcome == fleet.Completed:
		text = "The last turn was completed."
	case d.ending.Outcome != "":
		text = "The last turn ended as " + string(d.ending.Outcome) + ", so the last request may be half done."
		if d.ending.Error != "" {
			text += " The reason was " + span(oneLine(d.ending.Error, maxWord)) + "."
		}
	}
	if waiting := d.session.Queued + d.session.Undelivered; waiting > 0 {
		text += fmt.Sprintf(" Prompts that had not reached the agent, and are not shown here: %d.", waiting)
	}
	return text
}
