package policy

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	allow = fleet.EffectAllow
	ask   = fleet.EffectAsk
	deny  = fleet.EffectDeny
)

var (
	linux   = Machine{OS: "linux", Folder: "/home/u/shop", Home: "/home/u"}
	mac     = Machine{OS: "darwin", Folder: "/Users/u/shop", Home: "/Users/u"}
	windows = Machine{OS: "windows", Folder: `C:\Users\u\shop`, Home: `C:\Users\u`}
)

type says = fleet.RuleRequest

func rulesOf(t testing.TB, reqs ...says) (rules []fleet.Rule) {
	t.Helper()
	for i, req := range reqs {
		clean, err := Clean(req)
		if err != nil {
			t.Fatalf("%v: %v", req, err)
		}
		rules = append(rules, fleet.Rule{ID: strconv.Itoa(i), RuleRequest: clean})
	}
	return rules
}

func setOf(t testing.TB, reqs ...says) Set { return New(rulesOf(t, reqs...)...) }

func commands(effect fleet.Effect, patterns ...string) (reqs []says) {
	for _, pattern := range patterns {
		reqs = append(reqs, says{Effect: effect, Command: pattern})
	}
	return reqs
}

func on(m Machine, a fleet.Approval) Request {
	a.Resolved = Locate(a, m)
	return Request{Approval: a, WorkspaceID: "shop", NodeID: "laptop"}
}

func run(command string) fleet.Approval { return fleet.Approval{Kind: "execute", Command: command} }

func edit(paths ...string) fleet.Approval { return fleet.Approval{Kind: "edit", Paths: paths} }

func expect(t *testing.T, s Set, req Request, want fleet.Effect, why string) {
	t.Helper()
	if got, _ := s.Decide(req); got.Effect != want || !strings.Contains(got.Why(), why) {
		t.Errorf("%.200q %q: got %s (%s), want %s (%s)", req.Approval.Command, req.Approval.Paths, got.Effect, got.Why(), want, why)
	}
}

func expectAll(t *testing.T, s Set, m Machine, want fleet.Effect, lines ...string) {
	t.Helper()
	for _, line := range lines {
		expect(t, s, on(m, run(line)), want, "")
	}
}

func TestCommandsAreAllowedByTheirWords(t *testing.T) {
	s := setOf(t, commands(allow, "go test *", "git status", "cat src/*.go", "head * log", "echo '*'", "./run.sh", "py* -V", "git show *", "cd *", "find *")...)
	expectAll(t, s, linux, allow,
		"go test", "go  test\t./...", `'go' "test" a\ b`, "go test -run 'A|B$' ./x 2>&1", "go test && git status; go test | go test &",
		"go test \\\n  -v\ngit status\n", "go test # the quick ones", "cat src/a.go", "head -1 log", `echo \*`, "python3 -V", "./run.sh",
		`go test "a; rm -rf /" "done!" "x$"`, "git show HEAD~1 HEAD^ stash@{0} {}", "cd web && go test", "cd /home/u/shop && ./run.sh",
		`go test "^(a$|b$)" "a$\|b" "5$ more"`, "find . -name '*.go'", `find . -exec go test {} \;`)
	expectAll(t, s, linux, ask,
		"go", "go testx", "go vet", "Go test", "./go test", "/tmp/go test", "sudo go test", "'go test'", "git status -s", "go test; ls", "go test | sh",
		"cat src/a.go /etc/passwd.go", "cat src/../../x.go", "head log", "head -1 -2 log", "echo *", "echo x", "py/../evil -V", "py/x -V",
		"cd /tmp && go test", "cd .. && go test", "cd web; cd ..; go test", "cd; go test", "cd - && go test", "cd web && ./run.sh", "", " ", "# go test",
		"go test \"$\\\n(a)\"", "find . -exec rm {} +", `find . -exec go test {} \; -execdir sh -c a \;`)
}

func TestOnlyPlainListsAreEverAllowed(t *testing.T) {
	s := setOf(t, says{Effect: allow, Kind: "execute"}, says{Effect: allow, Command: "*"}, says{Effect: allow, WorkspaceID: "shop"})
	for why, lines := range map[string][]string{
		"expansion": {"a $(b)", "a `b`", `a "$(b)"`, "a $B", `a "${B}"`, "a $((1))", "a <(b)", "a $'b'", `a $"b"`, "a *", "a b?", "a [b]", "a {b,c}", "a {1..3}",
			"{a}", "a ~", "a b=~/c", "a =b", "a $=b", `a "$~b"`, "a !!", `a "!b"`, "a ^b", "a @{b,c}", `a b\`},
		"redirects":     {"a > f", "a >> f", "a < f", "a 2> f", "a &> f", "a >& f", "a > /dev/null", "a 2>&1 >f", "a >| f", "a <> f", "a 3>&1", "> f"},
		"here-document": {"a <<E\nb\nE", "a <<< b"},
		"variable":      {"A=1 a", "A=1", "export A=1", `"export" A`, "env A=1 a", "read A", "command export A=1", "bash -c 'A=1 a'"},
		"more than":     {"(a)", "{ a; }", "if a; then b; fi", "for a in b; do c; done", "a() { b; }", "! a", "time a", "[[ a ]]", "((1))", "coproc a", "2>&1"},
		"cannot be":     {"a 'b", "a &&", "a b(e:c:)", "a ;; b"},
		"control":       {"a\rb", "a \x00", "a \x1b[A", "a \xff"},
		"comment":       {"a # ; b", "a # b \\\nc"},
		"can change":    {"eval a", "alias a=b", "trap a EXIT", "hash -p /x a", "printf -v A b", "printf %n A", "test -v 'a[$(b)]'", "set -k", "exit 'a[$(b)]'"},
		"not certain":   {"builtin cd ..", "pushd +1", "cd a b"},
		"outside":       {"command cd /", "sh -c 'cd /etc; a'"},
		"too long":      {"a " + strings.Repeat("b ", maxParsed), strings.Repeat("sudo -a ", 100) + "a"},
	} {
		for _, line := range lines {
			expect(t, s, on(linux, run(line)), ask, why)
		}
	}
	expectAll(t, s, linux, allow, "a | b && c", "set -euo pipefail; a", `printf '%s\n' a`, "[ -f a ] && b", "sh -c 'a; b'", "a >&2")

	truncated, elsewhere, within, titled := run("a"), run("a"), run("a"), run("")
	truncated.Truncated, elsewhere.Cwd, within.Cwd, titled.Title = true, "../shop-old", "web", "a"
	expect(t, s, on(linux, truncated), ask, "too large")
	expect(t, s, on(linux, elsewhere), ask, "outside")
	expect(t, s, on(linux, within), allow, "")
	expect(t, s, on(linux, titled), ask, "did not say which command")
	expect(t, s, on(linux, edit()), ask, "did not say which files")
	expect(t, s, Request{Approval: run("a")}, ask, "did not say where")
}

func TestADenySeesThroughDisguises(t *testing.T) {
	s := setOf(t, append(commands(deny, "rm -rf *", "git push --force *", "shutdown"), says{Effect: allow, Kind: "execute"})...)
	expectAll(t, s, linux, deny,
		"rm -rf x", `'r'm "-rf" x`, `\rm -rf`, "/bin/rm -rf x", "RM -rf x", `$'\x72m' -rf x`, "rm -fr x", "rm -r x -f", "rm -rfv $X",
		"ls; rm -rf x", "a $(rm -rf x)", "a \"`rm -rf x`\"", "(rm -rf x)", "a <(rm -rf x)", "A=$(rm -rf x)", "A=1 rm -rf x > f", "a ${B:-$(rm -rf x)}",
		"if a; then rm -rf x; fi", "f() { rm -rf x; }", "time rm -rf x", "cat <<E\n$(rm -rf x)\nE", "rm -rf x\na 'unclosed", "ls *(e:x:); rm -rf x",
		"sudo rm -rf x", "sudo -u root -n rm -rf x", "env -i A=1 nice -n 5 timeout 9 rm -rf x", "env -S 'rm -rf x'", "ls | xargs -0 -I {} rm -rf {}",
		`find . -exec rm -rf {} \;`, "sh -c 'rm -rf x'", `sudo bash -o pipefail -lc "sh -c 'rm -rf x'"`, "eval rm -rf x", "ssh -p 2 host rm -rf x",
		"bash <<E\nrm -rf x\nE", "echo 'rm -rf x' | sh", "trap 'rm -rf x' EXIT", "git -C web push origin --force", "git push --force=yes", "shutdown -h",
		strings.Repeat("ls -l;", 1<<20/6)+"rm -rf x")
	expectAll(t, s, linux, allow,
		"rm x", "rm -f x", "echo rm -rf x", "grep 'rm -rf' f", "sudo echo rm -rf", "git stash push --force", "git commit -m 'git push --force'", "git push", "farm -rf x")
	expectAll(t, s, linux, ask, "cat <<E\nrm -rf x\nE")
}

func TestAStarInADenyTakesFurtherWords(t *testing.T) {
	s := setOf(t, append(commands(deny, "git push*", "rm*", "kubectl * prod"), says{Effect: allow, Kind: "execute"})...)
	expectAll(t, s, linux, deny, "git push origin main", "rm a b", "kubectl delete ns prod")
	expectAll(t, s, linux, allow, "git pull origin main", "kubectl delete ns test")
}

func TestAnArgumentNamedCommandIsCaughtButNeverAllowedAsOne(t *testing.T) {
	tool := func(kind, input string, paths ...string) Request {
		return on(linux, fleet.Approval{Kind: kind, Input: []byte(input), Paths: paths})
	}
	s := setOf(t, says{Effect: allow, WorkspaceID: "shop"}, says{Effect: deny, Command: "rm *"}, says{Effect: deny, Path: ".env"})
	expect(t, s, tool("other", `{"command":"ls; rm x"}`), deny, "rm *")
	expect(t, s, tool("other", `{"command":["sh","-c","rm x"]}`), deny, "rm *")
	expect(t, s, tool("search", `{"command":"cat .env"}`), deny, ".env")
	expect(t, s, tool("other", `{"command":"a $(b)"}`), ask, "substitution")
	expect(t, s, tool("other", `{"command":"ls"}`), allow, "")
	expect(t, s, tool("execute", `{"command":["ls",7]}`), ask, "did not say which command")
	expect(t, setOf(t, commands(allow, "ls")...), tool("other", `{"command":"ls"}`), ask, "does not call this a shell command")
	expect(t, setOf(t, says{Effect: allow, Path: "a"}, says{Effect: deny, Kind: "execute"}), tool("edit", `{"command":"create"}`, "a"), allow, "")
}

func TestOnlyARuleThatNamesThemAllowsChangesToHooksAndSettings(t *testing.T) {
	wide := []says{{Effect: allow, Path: "**"}, {Effect: allow, Kind: "edit"}, {Effect: allow, WorkspaceID: "shop"}, {Effect: allow, Path: ".*/**"}, {Effect: allow, Path: ".github/"}}
	s, m := setOf(t, wide...), linked(linux, "/home/u/shop/hooks", "/home/u/shop/.git/hooks")
	for _, path := range []string{
		".git/hooks/pre-commit", ".git", "vendor/a/.GIT/config", "hooks/pre-commit", ".claude/settings.json", ".github/hooks/a.json", "web/opencode.json",
		".codex/config.toml", ".gemini/settings.json", ".mcp.json", "/home/u/.bashrc", "/home/u/.config/opencode/a", "/srv/other/.git/config",
	} {
		req := on(m, edit(path))
		expect(t, s, req, ask, "a rule must name")
		_, always := s.Decide(req)
		expect(t, setOf(t, slices.Concat(wide, always)...), req, allow, "")
		expect(t, s, on(m, fleet.Approval{Kind: "read", Paths: []string{path}}), allow, "")
	}
	expect(t, s, on(m, fleet.Approval{Kind: "other", Paths: []string{".git/config"}}), ask, "a rule must name")
	expect(t, setOf(t, wide[0]), on(m, fleet.Approval{Kind: "move", Paths: []string{"a", ".github"}}), ask, "a rule must name")
	expect(t, s, on(windows, edit(`.Git\config`)), ask, "a rule must name")
	expect(t, s, on(m, edit(".gitignore", ".github/workflows/ci.yml", "a.git/b", "/home/u/notes/.a")), allow, "")
	expect(t, s, on(Machine{OS: "linux", Folder: "/home/u/.claude/worktrees/a", Home: "/home/u"}, edit("a.go")), allow, "")
	expect(t, s, on(Machine{OS: "linux", Folder: "/home/u", Home: "/home/u"}, edit(".bashrc")), ask, "a rule must name")
	named := setOf(t, says{Effect: allow, Path: "**/.claude/**"})
	expect(t, named, on(m, edit("web/.claude/settings.json")), allow, "")
	expect(t, named, on(m, edit(".claude/a/.git/config")), ask, "a rule must name")
}

func TestOnWindowsOnlyAPlainListOfWordsIsAllowed(t *testing.T) {
	s := setOf(t, append(commands(allow, "go test *", `.\build.ps1`, `Get-Content src\*`, "cd *"), commands(deny, "rm *", "git push *")...)...)
	expectAll(t, s, windows, allow, `go test .\...`, "GO Test ./... -run 'A B'", `.\Build.ps1`, `get-content SRC\a.go`, "go test\r\n", `cd C:\users\U\shop\web`)
	expectAll(t, s, windows, ask,
		"go test; go test", "go test | go test", "go test && go test", "go test\ngo test", "go test 2>&1", "go test (calc)", "go test $x", "go test @a", "go test a,b",
		"go test `a", "go test 'a&calc'", "go test '%PATH%'", `go test "$(calc)"`, `go test 'a"b'`, "go test ‘a’", "go test --%", "go test {a}", "go test *", "go test ''",
		"'go' test", "& go test", "go test a'b'", `.\go test`, `Get-Content src\..\..\x`, `cd D:\`, `cd ..`, "go test #a", "go test\u00a0a", "go test env:PATH", "go test -a.b")
	expectAll(t, s, windows, deny,
		"Remove-Item x", "DEL x", `C:\Git\bin\git.exe push`, `& "git" push`, "ls; git push", "go test $(git push)", "g`it push", `g\it push`,
		"cmd /c git push", `powershell -NoProfile -Command "git push"`, "ls | % { rm $_ }", "$a = git push")
	expectAll(t, setOf(t, says{Effect: allow, Kind: "execute"}), windows, ask, ". a.ps1", "iex a", "D:", `cd\`, "cd..", "set a b", "if a", "sal go calc")
}

// linked gives a machine links, each from one whole path to another, and a data folder at /home/u/.fleet.
func linked(m Machine, links ...string) Machine {
	m.Follow = func(path string) fleet.Target {
		t := fleet.Target{Path: path, Real: path, Exists: strings.HasSuffix(path, "/secrets")}
		for pair := range slices.Chunk(links, 2) {
			if rest, ok := strings.CutPrefix(t.Real+"/", pair[0]+"/"); ok {
				t.Via, t.Real = append(t.Via, t.Real), strings.TrimSuffix(pair[1]+"/"+rest, "/")
			}
		}
		t.Private, t.HoldsPrivate = strings.HasPrefix(t.Real, "/home/u/.fleet"), t.Real == "/home/u"
		return t
	}
	return m
}

func TestPaths(t *testing.T) {
	s := setOf(t, says{Effect: allow, Path: "src/**"}, says{Effect: allow, Kind: "edit", Path: "./*.md"}, says{Effect: allow, Path: "~/notes/"},
		says{Effect: allow, Path: "/tmp/**"}, says{Effect: allow, Path: "~/.f*/**"}, says{Effect: allow, Kind: "search"}, says{Effect: allow, Command: "cat *"},
		says{Effect: deny, Path: "**/.env"}, says{Effect: deny, Path: "secrets"}, says{Effect: deny, Path: "~/.ssh/**"}, says{Effect: ask, Path: "src/café"})
	m := linked(linux, "/home/u/shop/src/out", "/etc", "/home/u/shop/src/key", "/home/u/.ssh/id", "/home/u/shop/in", "/home/u/shop/src/a",
		"/home/u/shop/src/hop", "/home/u/shop/secrets/k", "/home/u/shop/secrets/k", "/tmp/k")
	for want, paths := range map[fleet.Effect][]string{
		allow: {"src/a.go", "/home/u/shop/src/deep/a", "README.md", "/home/u/notes/a", "/tmp/a", "./src//a", "src/.ENV", "src/a README.md"},
		ask:   {"a.go", "docs/a.md", "src/../a", "/home/u/shop-old/src/a", "/src/a", "SRC/a", "src/out/passwd", "in", "src/a a.go", "/home/u/.fleet/key", "src/café"},
		deny:  {".env", "src/.env", "secrets/deep/a", "~/.ssh/id", "src/key", "src/hop", "src/a .env", "src/../.env", "file:///home/u/.ssh/id"},
	} {
		for _, path := range paths {
			expect(t, s, on(m, edit(strings.Fields(path)...)), want, "")
		}
	}
	expect(t, s, on(m, fleet.Approval{Kind: "delete", Paths: []string{"README.md"}}), ask, "No rule allows it.")
	expect(t, s, on(m, edit("src/out/passwd")), ask, "No rule allows “/etc/passwd”.")
	expect(t, s, on(m, fleet.Approval{Kind: "other", Paths: []string{"src/a"}}), ask, "")
	expect(t, s, on(m, fleet.Approval{Kind: "search", Paths: []string{"/home/u"}}), ask, "holds one of Fleet's")
	expect(t, s, on(m, fleet.Approval{Kind: "execute", Command: "rm src/a", Paths: []string{"src/a"}}), ask, "No rule allows it.")
	expect(t, s, on(m, run("cat ../.fleet/key")), ask, "Fleet's own data")
	expectAll(t, s, m, deny, "cat .env", "cat src/key", "ls secrets", "a < .env", "a --file=.env", "cat $HOME/.ssh/id", "cd ~ && cat .ssh/id", "sh -c 'cat ~/.ssh/id'", "a -d @.env")
	expectAll(t, s, m, allow, "cat env", "cat .env.example", "cat 'the docs/.env'")
	expect(t, setOf(t, says{Effect: deny, Path: ".*"}), on(m, run("git add .")), ask, "")
	expect(t, setOf(t, says{Effect: allow, Path: "*"}), on(m, edit(".")), ask, "")

	viaLink := linked(Machine{OS: "linux", Folder: "/home/u/shop", Home: "/home/u"}, "/home/u/shop", "/disk/shop")
	for _, path := range []string{"/home/u/shop/src/a", "/disk/shop/src/a", "src/a"} {
		expect(t, s, on(viaLink, edit(path)), allow, "src/**")
		expect(t, setOf(t, says{Effect: deny, Path: "~/shop/src/**"}), on(viaLink, edit(path)), deny, "")
	}

	expect(t, s, on(mac, edit("src/.ENV")), deny, "")
	expect(t, s, on(mac, edit("/users/U/.SSH/id")), deny, "")
	expect(t, s, on(mac, edit("src/cafe\u0301")), ask, "café")
	expect(t, s, on(windows, edit(`c:\users\U\shop\SRC\a.go`)), allow, "")
	expect(t, s, on(windows, edit(`src\a.go:stream`)), ask, "another name")
	expect(t, s, on(windows, edit(`D:\Users\u\shop\src\a`)), ask, "")
	for _, path := range []string{`src\.ENV`, `src\.env. `, `src\.env::$DATA`, `\Users\u\.ssh\id`, `C:\..\Users\u\.ssh\id`} {
		expect(t, s, on(windows, edit(path)), deny, "")
	}
	expect(t, setOf(t, says{Effect: allow, Path: `C:\Temp\`}), on(windows, edit("c:/temp/a")), allow, "")
	expect(t, setOf(t, says{Effect: deny, Path: "/**/.env"}), on(windows, edit(`D:\a\.env`)), deny, "")
}

func TestEveryConditionMustHold(t *testing.T) {
	req := on(linux, run("cat .env"))
	for want, reqs := range map[fleet.Effect][]says{
		deny: {{Command: "cat *", Path: ".env", WorkspaceID: "shop", NodeID: "laptop"}, {Kind: "execute"}, {}},
		ask:  {{Command: "cat *", Path: "a"}, {Command: "ls *", Path: ".env"}, {Kind: "read", Path: ".env"}, {WorkspaceID: "blog"}, {WorkspaceID: "shop", NodeID: "server"}},
	} {
		for _, r := range reqs {
			r.Effect = deny
			expect(t, setOf(t, r), req, want, "")
		}
	}
}

func TestARuleThatCouldNeverMatchIsRefused(t *testing.T) {
	for advice, reqs := range map[string][]says{
		"allow everything":  {{}},
		"is blank":          {{Command: "  ", WorkspaceID: "shop"}, {Kind: "edit", Path: " "}},
		"for each command":  {{Command: "a | b"}, {Command: "a && b"}, {Command: "a; b"}, {Command: "a\nb"}, {Command: "a > f"}, {Command: "a # b"}, {Command: "Bash(a *)"}},
		"not closed":        {{Command: "a 'b"}, {Command: `a "b`}, {Path: "src/[a"}, {Path: "{a,b"}},
		"only wildcard":     {{Command: "git {add,commit} *"}, {Command: "a b?"}},
		"write it out":      {{Command: "a $B"}, {Command: "a ~/b"}},
		"starts with a":     {{Command: "A=1 a"}},
		"grammar":           {{Command: "time go test"}},
		"answer it each":    {{Command: "eval *"}, {Command: "export *"}},
		"write read, edit":  {{Kind: "bash"}},
		"leave out the":     {{Kind: "edit", Command: "a"}, {Command: "a", Path: "b"}, {Kind: "execute", Path: "b"}},
		"resolved first":    {{Path: "../a"}},
		"not expanded":      {{Path: "$HOME/a"}, {Path: "~root/a"}},
		"negated":           {{Path: "!a"}},
		"several rules":     {{Path: strings.Repeat("{a,b}", 4)}},
		"at most":           {{Command: strings.Repeat("a", fleet.MaxPatternBytes+1)}},
		"control character": {{Command: "a\x1b"}},
	} {
		for _, r := range reqs {
			r.Effect = allow
			if _, err := Clean(r); fleet.CodeOf(err) != fleet.ErrInvalid || !strings.Contains(err.Error(), advice) {
				t.Errorf("%.50q: got %v, want %q", r, err, advice)
			}
		}
	}
	same := rulesOf(t, says{Effect: deny, Kind: " Execute", Command: " rm   -rf\t$HOME ", Path: `"./a\b/"`})[0].RuleRequest
	if want := (says{Effect: deny, Command: "rm -rf $HOME", Path: "a/b/**"}); same != want {
		t.Errorf("cleaned to %#v", same)
	}
}

func TestSuggestionsAreExactAndEnough(t *testing.T) {
	have := commands(allow, "ls *")
	for _, c := range []struct {
		machine    Machine
		asked, not fleet.Approval
		want       string
	}{
		{linux, run("ls && go test ./... | tail -5; go test ./..."), run("go test ./x"), "[allow go test ./... allow tail -5]"},
		{linux, run(`grep "it's *" ''`), run(`grep "it's x" ''`), `[allow grep 'it'\''s *' '']`},
		{windows, run(`.\a.ps1 'b c'`), run(`.\a.ps1 b c`), `[allow .\a.ps1 'b c']`},
		{linux, edit("/home/u/shop/app/[id]/{a}*.ts"), edit("app/i/a.ts"), "[allow edit at app/[[]id]/[{]a[}][*].ts]"},
		{linux, edit("/home/u/a", "/etc/a"), edit("a"), "[allow edit at ~/a allow edit at /etc/a]"},
	} {
		_, always := setOf(t, have...).Decide(on(c.machine, c.asked))
		if fmt.Sprint(always) != c.want {
			t.Errorf("suggested %v, want %s", always, c.want)
		}
		with, elsewhere := setOf(t, slices.Concat(have, always)...), on(c.machine, c.asked)
		elsewhere.WorkspaceID = "blog"
		expect(t, with, on(c.machine, c.asked), allow, "")
		expect(t, with, on(c.machine, c.not), ask, "")
		expect(t, with, elsewhere, ask, "")
	}
	for _, a := range []fleet.Approval{run("a > f"), run("git push"), run("cd web && ./a"), run("a;b;c;d;e;f;g;h;i;j;k"), edit("~x/a"), {Kind: "other"}} {
		if _, always := setOf(t, commands(ask, "git push")...).Decide(on(linux, a)); always != nil {
			t.Errorf("for %+v it suggested %v", a, always)
		}
	}
}

func TestPrecedenceIsFreeOfOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	conditions := []says{{Command: "a *"}, {Command: "b"}, {Command: "*"}, {Kind: "execute"}, {Kind: "edit"}, {Path: "src/**"}, {Path: "*.md"}, {WorkspaceID: "shop"}, {NodeID: "server"}}
	calls := []fleet.Approval{run("a x"), run("a | b"), run("b > src/f"), run("c"), edit("src/a"), edit("src/a", "b.md"), {Kind: "fetch"}}
	effects, seen := []fleet.Effect{"", allow, allow, ask, deny}, map[fleet.Effect]bool{}
	for range 2000 {
		var reqs []says
		for range random.IntN(5) {
			r := conditions[random.IntN(len(conditions))]
			r.Effect = effects[1+random.IntN(4)]
			reqs = append(reqs, r)
		}
		req := on(linux, calls[random.IntN(len(calls))])
		req.Opinion.Effect = effects[random.IntN(5)]
		rules := rulesOf(t, reqs...)
		got, _ := New(rules...).Decide(req)
		seen[got.Effect] = true

		// A deny or an ask that holds by itself holds among any others, and nothing else denies.
		want := req.Opinion.Effect
		for _, r := range rules {
			if alone, _ := New(r).Decide(on(linux, req.Approval)); len(alone.Rules) > 0 && slices.Index(effects, alone.Effect) > slices.Index(effects, want) {
				want = alone.Effect
			}
		}
		if (want == ask || want == deny || got.Effect == deny) && got.Effect != want {
			t.Fatalf("%v on %+v gave %+v, want %s", reqs, req, got, want)
		}
		random.Shuffle(len(rules), func(i, j int) { rules[i], rules[j] = rules[j], rules[i] })
		if again, _ := New(rules...).Decide(req); !reflect.DeepEqual(again, got) {
			t.Fatalf("%v gave %+v, and in another order %+v", reqs, got, again)
		}
		random.Shuffle(len(rules), func(i, j int) { rules[i].ID, rules[j].ID = rules[j].ID, rules[i].ID })
		if again, _ := New(rules...).Decide(req); again.Effect != got.Effect {
			t.Fatalf("%v gave %+v, and with other ids %+v", reqs, got, again)
		}
	}
	if len(seen) != 3 {
		t.Errorf("the cases gave only %v", seen)
	}
}

func TestAnOpinionIsOneMoreRule(t *testing.T) {
	allowing := func(command string) Request {
		req := on(linux, run(command))
		req.Opinion = fleet.Opinion{Effect: allow, Reason: "it is known"}
		return req
	}
	s := setOf(t, commands(ask, "git push *")...)
	expect(t, s, allowing("make"), allow, "The decider says allow: it is known")
	expect(t, s, allowing("git push"), ask, "ask git push *")
	expect(t, s, allowing("make > f"), ask, "redirects")
}

func FuzzDecide(f *testing.F) {
	f.Add("a `b \\`c\\`` <<E\n$(d)\nE", "a 'b'*", "~/{a,b}/**")
	f.Fuzz(func(t *testing.T, command, pattern, glob string) {
		var rules []fleet.Rule
		for i, r := range []says{{Effect: allow, Command: pattern}, {Effect: deny, Command: pattern}, {Effect: ask, Path: glob}} {
			if clean, err := Clean(r); err == nil {
				rules = append(rules, fleet.Rule{ID: strconv.Itoa(i), RuleRequest: clean})
			}
		}
		for _, m := range []Machine{linux, windows} {
			for _, a := range []fleet.Approval{run(command), edit(command)} {
				if got, _ := New(rules...).Decide(on(m, a)); got.Effect == allow && pattern != "" && a.Command != "" {
					t.Errorf("%q was allowed by %q, which also denies", command, pattern)
				}
			}
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	reqs := commands(allow, "go *", "tail *")
	for i := range fleet.MaxRules - len(reqs) {
		r := says{Effect: []fleet.Effect{allow, ask, deny}[i%3], Command: fmt.Sprintf("%s task%d *", []string{"go", "make", "npm"}[i%5%3], i)}
		if i%2 == 0 {
			r.Command, r.Path = "", fmt.Sprintf("**/private%d/**", i)
		}
		reqs = append(reqs, r)
	}
	s := setOf(b, reqs...)
	for name, c := range map[string]struct {
		fleet.Approval
		want fleet.Effect
	}{
		"command":       {run("go vet ./... && go test -race ./... 2>&1 | tail -20"), allow},
		"path":          {edit("src/cart/total.go"), ask},
		"1MiB-list":     {run(strings.Repeat("go vet ./a;", 1<<20/11)), ask},
		"1MiB-one-line": {run("go vet " + strings.Repeat("./a ", 1<<20/4)), ask},
	} {
		req := on(linux, c.Approval)
		b.Run("1000-rules/"+name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if got, _ := s.Decide(req); got.Effect != c.want {
					b.Fatal(got)
				}
			}
		})
	}
}
