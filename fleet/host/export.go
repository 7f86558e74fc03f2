package host

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	// Text that continues over many entries is joined into blocks of about this size.
	maxExportBlock = 1 << 20
	// The reference Markdown parser counts a fence only up to 255, so a longer run of backticks could close any.
	maxBackticks = 100
)

// Export writes a session's transcript as Markdown, a page at a time, up to the entry that was last when it began.
// All that a person or an agent wrote is in code, so none of it can pass for the document's own
// headings, or bring in HTML or an image. Nothing is written if the session cannot be read.
func (h *Host) Export(ctx context.Context, sessionID string, w io.Writer) error {
	view, err := h.Session(ctx, sessionID)
	if err != nil {
		return err
	}
	doc := markdown{out: bufio.NewWriter(w)}
	doc.line("# Session %s", span(cmp.Or(view.Name, view.Title, view.ID)))
	doc.line("Agent %s in %s, started %s.", span(view.Agent), span(view.LocalPath), view.CreatedAt.Format(time.RFC3339))
	for req, last := (fleet.PageRequest{Limit: fleet.MaxPageSize}), int64(math.MaxInt64); ; {
		page, err := h.Entries(ctx, sessionID, req)
		if err != nil {
			return err
		}
		last = min(last, wire.EntryID(page.Seq))
		for i := range page.Items {
			if page.Items[i].ID > last {
				page.Next = ""
				break
			}
			doc.entry(&page.Items[i])
		}
		if req.Cursor = page.Next; req.Cursor == "" {
			doc.endProse()
			return doc.out.Flush()
		}
		if err := doc.out.Flush(); err != nil {
			return err
		}
	}
}

// markdown writes entries. Its writer keeps the first error.
type markdown struct {
	out   *bufio.Writer
	kind  fleet.EntryKind // of the prose that is being gathered
	prose strings.Builder
}

func (m *markdown) line(format string, args ...any) { fmt.Fprintf(m.out, format+"\n\n", args...) }

// span returns text as inline code.
func span(text string) string {
	return "`" + cmp.Or(strings.ReplaceAll(oneLine(text, fleet.MaxPathBytes), "`", "'"), " ") + "`"
}

// block writes text in a fence that nothing in it can close.
func (m *markdown) block(language, text string) {
	if text == "" {
		return
	}
	run := strings.Repeat("`", maxBackticks)
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), run, run+"\u200b")
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	m.line("%s%s\n%s\n%s", fence, language, strings.TrimSuffix(text, "\n"), fence)
}

func (m *markdown) endProse() {
	language := "text"
	if m.kind == fleet.KindMessage {
		language = "markdown"
	}
	m.block(language, m.prose.String())
	m.prose.Reset()
}

func (m *markdown) entry(e *fleet.Entry) {
	continues := e.Continues && e.Kind == m.kind
	if !continues || m.prose.Len() >= maxExportBlock {
		m.endProse()
	}
	if m.kind = e.Kind; !continues {
		m.heading(e)
	}
	m.prose.WriteString(e.Text)
}

// heading writes all of an entry but its text.
func (m *markdown) heading(e *fleet.Entry) {
	switch {
	case e.Kind == fleet.KindPrompt:
		m.line("## Prompt, %s", e.At.Format(time.RFC3339))
		for _, a := range e.Attachments {
			m.line("Attached %s (%s, %d bytes).", span(a.Name), span(a.Type), a.Size)
		}
	case e.Kind == fleet.KindMessage:
		m.line("### Reply")
	case e.Kind == fleet.KindThought:
		m.line("### Thought")
	case e.Kind == fleet.KindPlan:
		m.line("### Plan")
		var items strings.Builder
		for _, item := range e.Plan {
			fmt.Fprintf(&items, "[%s] %s\n", item.Status, item.Text)
		}
		m.block("text", items.String())
	case e.Kind == fleet.KindTurn:
		m.line("**The turn is %s.**", e.Outcome)
		m.block("text", e.Error)
	case e.Tool != nil:
		m.line("### Tool %s: %s", span(e.Tool.Title), e.Tool.Status)
		m.call(e.Tool.Input, e.Tool.Diffs)
	case e.Question != nil:
		m.question(e.Question)
	case e.Approval != nil:
		a := e.Approval
		if m.line("### Approval %s: %s", span(a.Title), a.Status); a.DecidedBy != "" {
			m.line("%s answered %s.", span(a.DecidedBy), span(string(a.Decision)))
		}
		if a.Ruled() {
			m.block("text", a.Ruling.Why())
		}
		m.block("text", a.Reason)
		m.block("sh", a.Command)
		m.call(a.Input, a.Diffs)
	case e.Level == fleet.LevelSummary:
		m.line("## Summary of the session that it continues")
	default:
		m.line("### Notice")
	}
}

func (m *markdown) call(input []byte, diffs []fleet.Diff) {
	if string(input) != "null" {
		m.block("json", string(input))
	}
	for _, d := range diffs {
		var text strings.Builder
		for line := range strings.Lines(d.OldText) {
			text.WriteString("-" + strings.TrimSuffix(line, "\n") + "\n")
		}
		for line := range strings.Lines(d.NewText) {
			text.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
		}
		m.line("%s:", span(d.Path))
		m.block("diff", text.String())
	}
}
