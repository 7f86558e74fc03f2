package terminal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
)

// save records a terminal that tmux holds. Nothing that it has shown is stored.
func (m *Manager) save(info fleet.Terminal) error {
	if err := private.Dir(m.cfg.Dir); err != nil {
		return err
	}
	info.Title, info.Command, info.Busy = "", "", false
	text, _ := json.Marshal(info) // plain data
	return private.WriteFile(m.path(info.ID, recordFile), text)
}

func (m *Manager) adoptAll(ctx context.Context) {
	files, _ := os.ReadDir(m.cfg.Dir) // there has been none
	var adopting sync.WaitGroup
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), recordFile); ok && validID(id) {
			adopting.Go(func() {
				if info, err := m.adopt(ctx, id); errors.Is(err, errNoServer) {
					m.forget(id)
				} else if err != nil {
					m.cfg.Logger.Warn("a terminal from before is left as it is, out of the Host's reach", "why", err, "attach", info.AttachCommand)
				}
			})
		}
	}
	adopting.Wait()
}

func (m *Manager) adopt(ctx context.Context, id string) (info fleet.Terminal, err error) {
	text, err := os.ReadFile(m.path(id, recordFile))
	if err == nil {
		err = json.Unmarshal(text, &info)
	}
	if err != nil {
		return info, err
	}
	tmux, err := m.tmux()
	if err != nil {
		return info, err
	}
	p := m.newPane(tmux, id)
	clients, err := p.tmux.run(ctx, "list-clients", "-F", "#{?client_control_mode,#{client_pid},}")
	if err != nil {
		return info, err
	}
	// That of a Node that was killed stays if it had output to deliver, and holds up the program.
	for client := range strings.FieldsSeq(clients) {
		if pid, err := strconv.Atoi(client); err == nil && pid > 1 {
			if stale, err := os.FindProcess(pid); err == nil {
				_ = stale.Kill() // it has left
			}
		}
	}
	if err := m.cfg.Permit(info.LocalPath); err != nil {
		return info, err
	}
	info.ID, info.AttachCommand = id, p.attachCommand()
	t := newTerminal(m, info, fleet.TerminalSize{Cols: 80, Rows: 24})
	t.program = p
	if err := p.attach(ctx, t); err != nil {
		return info, err
	}
	t.unread, t.typed = true, true
	m.run(t)
	t.look()
	return info, nil
}

// paneFormat has tmux write what restores the pane's modes, with ^ for ESC.
const paneFormat = "#{?cursor_flag,,^[?25l}#{?insert_flag,^[4h,}#{?keypad_cursor_flag,^[?1h,}#{?keypad_flag,^=,}#{?wrap_flag,,^[?7l}" +
	"#{?mouse_standard_flag,^[?1000h,}#{?mouse_button_flag,^[?1002h,}#{?mouse_all_flag,^[?1003h,}#{?mouse_sgr_flag,^[?1006h,}" +
	"^[#{e|+:#{scroll_region_upper},1};#{e|+:#{scroll_region_lower},1}r^[#{e|+:#{cursor_y},1};#{e|+:#{cursor_x},1}H"

// attach starts a client, and draws on the terminal's screen what the pane shows at that moment.
func (p *pane) attach(ctx context.Context, t *terminal) error {
	show := func(format string) []string { return []string{"display-message", "-p", "-t", "%0", format} }
	capture := func(args ...string) []string {
		return append([]string{"capture-pane", "-p", "-e", "-t", "%0"}, args...)
	}
	c, replies, err := startControl(ctx, p.tmux,
		[]string{"attach-session", "-E", "-f", "ignore-size"},
		show("#{pane_pid} #{pane_tty}"), show("#{pane_width}x#{pane_height}"), show("#{?#{==:#{pane_title},#{host}},,#{pane_title}}"), show("#{@modes}"),
		show(paneFormat), show("#{?alternate_on,^[#{e|+:#{alternate_saved_y},1};#{e|+:#{alternate_saved_x},1}H^[?1049h,}"), show("#{history_size}"),
		capture("-J", "-S", "-"), capture("-J", "-S", "-", "-E", "-1"), capture("-J", "-a", "-q"), capture("-N"),
	)
	if err != nil {
		return err
	}
	said := func(i int) string { return strings.Join(replies[i], "\r\n") }
	size, title, modes, historySize := parseSize(said(2)), said(3), said(4), said(7)
	state, enterAlternate := strings.ReplaceAll(said(5), "^", "\x1b"), strings.ReplaceAll(said(6), "^", "\x1b")
	all, history, hidden, shown := said(8), said(9), said(10), said(11)

	const plain = "\x1b[m\x0f"
	drawing := "\x1b)0" // tmux shifts to G1 for the characters that draw lines
	if enterAlternate == "" {
		drawing += all
	} else {
		if historySize != "0" {
			drawing += history + plain + "\r\n"
		}
		drawing += hidden + plain + enterAlternate + "\x1b[H" + shown
	}
	drawing += plain + "\x1b)B" + state + fmt.Sprintf("\x1b[?%sh\x1b]2;%s\a", strings.ReplaceAll(modes, ",", ";"), title)

	p.modes = modes
	text, _ := os.ReadFile(p.exit) // there is none while it runs
	if code, err := strconv.Atoi(string(bytes.TrimSpace(text))); err == nil {
		p.missed = &code
	}
	t.change(func() {
		if err = p.take(c, said(1)); err != nil {
			return
		}
		t.screen.Reset()
		t.resized(size)
		t.screen.Write(nil, []byte(drawing))
		if t.sizer != nil {
			t.fit(t.sizer)
		}
		for _, v := range t.viewers {
			t.redraw(v)
		}
	})
	return err
}
