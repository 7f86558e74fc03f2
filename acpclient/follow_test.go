package acpclient

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/agenttest"
)

func followed(t *testing.T) (Config, *agenttest.Terminal) {
	t.Parallel()
	home, dir := t.TempDir(), t.TempDir()
	return Config{Profile: Copilot(""), Env: []string{"COPILOT_HOME=" + home}, Dir: dir, SessionID: "s-1"}, agenttest.OpenTerminal(t, home, "s-1", dir)
}

func outlineOf(items []Past) string {
	var words []string
	for _, p := range items {
		words = append(words, fmt.Sprintf("%s:%.40s%s", p.Kind, p.Text, p.Tool.Status))
	}
	return strings.Join(words, " ")
}

func readOnce(t *testing.T, cfg Config) (all []Past) {
	t.Helper()
	must(t, Follow(t.Context(), cfg, true, func(h History, _ Doing) { all = append(all, h.Items...) }))
	return all
}

func TestFollowCopesWithWhatIsDoneToTheFile(t *testing.T) {
	cfg, terminal := followed(t)
	type report struct {
		outline string
		doing   Doing
	}
	reports, ended := make(chan report, 100), make(chan error, 1)
	go func() {
		ended <- Follow(t.Context(), cfg, false, func(h History, d Doing) { reports <- report{outlineOf(h.Items), d} })
	}()
	expect := func(outline string, doing Doing) {
		t.Helper()
		for got := receive(t, reports); got != (report{outline, doing}); {
			if !strings.HasPrefix(outline, got.outline) {
				t.Fatalf("got %+v, want %q", got, outline)
			}
			next := receive(t, reports)
			got = report{strings.TrimSpace(got.outline + " " + next.outline), next.doing}
		}
	}
	expect("", Doing{})

	line := terminal.Line("user.message", `{"content":"héllo"}`)
	terminal.Append("not JSON\n" + terminal.Line("of.the.future", `[1]`) + line[:50])
	expect("", Doing{})
	terminal.Append(line[50:])
	expect("prompt:héllo", Doing{Working: true})
	kept := terminal.Text()

	terminal.Event("tool.execution_start", `{"toolCallId":"a","toolName":"bash","arguments":{"command":"make","description":"Build"}}`)
	terminal.Event("permission.requested", `{"requestId":"r","permissionRequest":{"fullCommandText":"make"}}`)
	expect("", Doing{Waiting: true, Title: "make"})
	terminal.Event("permission.completed", `{"requestId":"r"}`)
	terminal.Event("assistant.message", `{"content":"a sub-agent's","parentToolCallId":"a"}`)
	expect("", Doing{Working: true, Title: "Build"})
	terminal.Event("tool.execution_complete", `{"toolCallId":"a","success":true,"result":{"content":"`+strings.Repeat("x", maxLine)+`"}}`)
	terminal.Event("session.error", `{"message":"quota"}`)
	expect("error:An event of 32 MiB is left out here. tool:cancelled error:quota", Doing{})

	terminal.Replace(kept + terminal.Line("assistant.message", `{"content":"rewound"}`))
	expect("message:rewound", Doing{Working: true})
	terminal.Event("tool.execution_start", `{"toolCallId":"b","toolName":"ask_user","arguments":{"message":"Which?"}}`)
	expect("", Doing{Waiting: true, Title: "Which?"})

	terminal.Append(`{"type":"assistant.message","data":{"content":"torn`)
	terminal.Kill()
	must(t, receive(t, ended))
	expect("tool:cancelled", Doing{})
}

// However often a reader stops and goes on from its last place, it gets what one reading gives.
func TestFollowingInStretchesLosesAndRepeatsNothing(t *testing.T) {
	cfg, terminal := followed(t)
	random := rand.New(rand.NewPCG(6, 1))
	var pieces []Past
	for i := range 300 {
		terminal.Now = terminal.Now.Add(time.Duration(random.IntN(4)-2) * time.Second) // clocks also stand still and go back
		switch call := fmt.Sprintf(`{"toolCallId":"c%d","toolName":"view","success":true}`, i-random.IntN(2)); random.IntN(7) {
		case 0:
			terminal.Event("user.message", fmt.Sprintf(`{"content":"%d"}`, i))
		case 1:
			terminal.Event("assistant.message", fmt.Sprintf(`{"content":"%d","reasoningText":"why %[1]d"}`, i))
		case 2, 3:
			terminal.Event("tool.execution_start", call)
		case 4, 5:
			terminal.Event("tool.execution_complete", call)
		default:
			if pieces = append(pieces, readOnce(t, cfg)...); len(pieces) > 0 {
				cfg.HistoryFrom = pieces[len(pieces)-1].Place + 1
			}
			terminal.Event("session.resume", `{}`)
		}
	}
	pieces = append(pieces, readOnce(t, cfg)...)
	cfg.HistoryFrom = 0
	if whole := readOnce(t, cfg); len(whole) < 150 || outlineOf(whole) != outlineOf(pieces) {
		t.Errorf("in stretches:\n%s\nat once:\n%s", outlineOf(pieces), outlineOf(whole))
	}
}

func TestFollowRefusesAnotherFolderAndAnIDThatIsAPath(t *testing.T) {
	cfg, terminal := followed(t)
	terminal.Event("user.message", `{"content":"private"}`)
	other, path := cfg, cfg
	other.Dir, path.SessionID = t.TempDir(), "../session-state/s-1"
	for want, cfg := range map[error]Config{errOtherFolder: other, ErrUnsupported: path} {
		if err := Follow(context.Background(), cfg, false, func(h History, _ Doing) { t.Errorf("reported %+v", h) }); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestOnlyALiveProgramCountsAsATerminal(t *testing.T) {
	cfg, terminal := followed(t)
	folder, pid := cfg.copilotFolder("s-1"), os.Getpid()
	expect := func(what string, want bool) {
		t.Helper()
		if got := InTerminal(cfg)("s-1"); got != want {
			t.Errorf("%s: in a terminal = %t", what, got)
		}
	}
	byPID := func(record string) {
		t.Helper()
		expect("a running process", true)
		must(t, os.Chtimes(record, time.Time{}, time.Now().Add(-24*time.Hour)))
		expect("a later process with the same pid", false)
	}
	expect("a held lock", true)
	terminal.Kill()
	expect("a stale lock", false)
	must(t, os.Remove(filepath.Join(folder, fmt.Sprintf("inuse.%d.hold", pid))))
	byPID(filepath.Join(folder, fmt.Sprintf("inuse.%d.lock", pid)))

	home := t.TempDir()
	cfg.Profile, cfg.Env = Claude(""), []string{"CLAUDE_CONFIG_DIR=" + home}
	must(t, os.Mkdir(filepath.Join(home, "sessions"), 0o700))
	ended := exec.Command(self(t), "--version")
	must(t, ended.Run())
	record := func(pid int) string {
		path := filepath.Join(home, "sessions", fmt.Sprint(pid, ".json"))
		must(t, os.WriteFile(path, []byte(`{"sessionId":"s-1"}`), 0o600))
		return path
	}
	record(ended.Process.Pid)
	expect("a process that has ended", false)
	byPID(record(pid))
}

func TestTheResumeCommandIsSafeToPaste(t *testing.T) {
	t.Parallel()
	p := Profile{Terminal: Terminal{Resume: "pwd; echo "}}
	for _, id := range []string{"", "--yolo", "a b", "a;b", "$(a)", "a\nb"} {
		if command := p.ResumeCommand("/a", id); command != "" {
			t.Errorf("the id %q gave %q", id, command)
		}
	}
	if command := p.ResumeCommand("/a\x1b[2K", "a"); command != "" {
		t.Errorf("a folder with an escape gave %q", command)
	}
	if runtime.GOOS == "windows" {
		return
	}
	dir := filepath.Join(t.TempDir(), `it's  $(echo a) "é" *`)
	must(t, os.Mkdir(dir, 0o700))
	out, err := exec.Command("sh", "-c", p.ResumeCommand(dir, "ses_A-1")).Output()
	if must(t, err); string(out) != dir+"\nses_A-1\n" {
		t.Errorf("the shell printed %q", out)
	}
}

func TestAHistoryKeepsItsNewestPart(t *testing.T) {
	t.Parallel()
	for size, want := range map[int]int{1: MaxHistoryItems, MaxPastText: MaxHistoryBytes / MaxPastText} {
		var r recollection
		text := strings.Repeat("x", size)
		for range MaxHistoryItems + 7 {
			r.next(Past{Kind: PastMessage, Text: text})
		}
		h := r.take()
		if len(h.Items) != want || h.Omitted != MaxHistoryItems+7-want || !slices.ContainsFunc(h.Items, func(p Past) bool { return p.Place == r.place }) {
			t.Errorf("of items of %d bytes, %d were kept and %d omitted", size, len(h.Items), h.Omitted)
		}
	}
}
