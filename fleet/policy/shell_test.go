//go:build unix

package policy

import (
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var scripts = flag.Int("scripts", 120, "how many allowed scripts each real shell runs")

// generate writes shell that is mostly plain, with pieces that change its meaning, or only seem to. It names no real program.
func generate(random *rand.Rand, plain, odd []string) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := pick("good run", "good run ", "fine ", "'good' r\"un\" ")
	for range 1 + random.IntN(7) {
		if random.IntN(2) == 0 {
			text += pick(plain...)
		} else {
			text += pick(odd...)
		}
	}
	return text
}

// stubs makes programs that only record their words, and returns a function that runs a script among them and returns those.
func stubs(t *testing.T, shell ...string) (run func(script string) (ran [][]string)) {
	program, err := exec.LookPath(shell[0])
	if err != nil {
		t.Skip(err)
	}
	bin, work, log := t.TempDir(), t.TempDir(), t.TempDir()
	for _, name := range []string{"good", "fine", "evil"} {
		stub := "#!/bin/sh\nprintf '%s\\000' " + name + ` "$@" > "$LOG/$$"` + "\n"
		for path, text := range map[string]string{filepath.Join(bin, name): stub, filepath.Join(work, name): ""} { // the second is for globs to find
			if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	return func(script string) (ran [][]string) {
		cmd := exec.CommandContext(t.Context(), program, append(shell[1:], script)...)
		cmd.Dir, cmd.Env = work, []string{"PATH=" + bin, "HOME=" + t.TempDir(), "LOG=" + log, "X=evil", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
		if out, err := cmd.CombinedOutput(); err != nil { // this also waits for what runs in the background
			t.Logf("%.200q: %v: %.500s", script, err, out)
		}
		records, _ := filepath.Glob(log + "/*")
		for _, record := range records {
			text, _ := os.ReadFile(record)
			ran = append(ran, strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"))
			os.Remove(record)
		}
		if files, _ := os.ReadDir(work); len(files) != 3 {
			t.Fatalf("%q made a file", script)
		}
		return ran
	}
}

func TestARealShellRunsOnlyWhatWasAllowed(t *testing.T) {
	plain := []string{" ", " ", "a", "-v", " evil", "; fine ", " && good run ", " | fine ", "\nfine ", " || fine ", " & fine ", " 2>&1 ", "'a b'", `"a b"`, `\ `}
	odd := []string{
		";", "&", "|", "\n", "\r", "\t", "'", `"`, `\`, `\\`, "\\\n", "\\\\\n", "#", " #", "$", "$X", "${X}", "$(evil)", "`evil`", "(", ")", "{", "}", "{}", "@{1}", ",", "..",
		"*", "?", "[", "]", "~", "=", ":", "!", "^", "%", "+", "@", ">", "<", ">&", "2", "1", "-", "evil", "; evil", "$'", `$"`, "''", `""`, `"\a"`, `'\'`, `"\""`, `"\$X"`,
		"'$X'", `"$"`, `"$|a$ b$)"`, `"$\|"`, "\"$\\\n(evil)\"", "\"$\\\nX\"", "\"\\\n\"", "'\\\n'", "\u00a0", "é", "X=1 ", "|&", "&!", "&>", "=evil", "$=X", "<<", "\\\r\n",
	}
	rules := setOf(t, commands(allow, "good run *", "fine *")...)
	for _, shell := range [][]string{{"sh", "-c"}, {"bash", "-c"}, {"zsh", "-f", "-c"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			runScript, random, total := stubs(t, shell...), rand.New(rand.NewPCG(3, 4)), 0
			for allowed := 0; allowed < *scripts; {
				script := generate(random, plain, odd)
				if ruling, _ := rules.Decide(on(linux, run(script))); ruling.Effect != allow {
					continue
				}
				allowed++
				read := readScript(script, false).commands
				for _, words := range runScript(script) {
					total++
					if words[0] != "fine" && !slices.Equal(words[:min(2, len(words))], []string{"good", "run"}) {
						t.Errorf("%q was allowed, and ran %q", script, words)
					} else if !slices.ContainsFunc(read, func(have []string) bool { return slices.Equal(have, words) }) {
						t.Errorf("%q was read as %q, and ran %q", script, read, words)
					}
				}
			}
			if total < *scripts {
				t.Errorf("%d scripts ran only %d commands", *scripts, total)
			}
		})
	}
}

// PowerShell takes a second to start, so all the commands go in one script.
func TestARealPowerShellPassesTheWordsThatWereAllowed(t *testing.T) {
	plain := []string{" ", " ", " a", " -v", " --b=c", " 'a b'", ` "a;b"`, " 1", " ./a"}
	odd := strings.Split(`;|&|'|"|\|#|$X|(|)|{|}|,|.|:|=|+|-|--|~|@|%|*|>|1|0x1|1kb|e|evil|é|‘|–| '(evil)'| '#'| '@a'|`+"`|\n", "|")
	runScript, rules, random := stubs(t, "pwsh", "-NoProfile", "-NonInteractive", "-Command"), setOf(t, commands(allow, "good run *", "fine *")...), rand.New(rand.NewPCG(5, 6))
	var lines []string
	read := map[string]bool{}
	for len(lines) < *scripts {
		line := generate(random, plain, odd)
		if ruling, _ := rules.Decide(on(windows, run(line))); ruling.Effect == allow {
			lines, read[strings.Join(readScript(line, true).commands[0], "\x00")] = append(lines, line), true
		}
	}
	ran := runScript(strings.Join(lines, "\n"))
	for _, words := range ran {
		if !read[strings.Join(words, "\x00")] {
			t.Errorf("it ran %q, as which no line was read", words)
		}
	}
	if len(ran) != len(lines) {
		t.Errorf("%d lines ran %d commands", len(lines), len(ran))
	}
}
