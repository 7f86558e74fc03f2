//go:build linux || darwin

package proc_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

func TestAShellReadsALineAsTheSameWords(t *testing.T) {
	words := []string{"", "plain", "--flag=a", "two words", "it's", `"$HOME"`, "`pwd`", "~", "*", "a;b", `back\slash`, "#", "é", "a!b", "{a,b}", `a\'; echo b; \`}
	for shell, more := range map[string]string{"sh": "\n", "zsh": "\n", "fish": "\n", "tcsh": "it cannot quote a line's end"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil && shell != "sh" {
				t.Skip(err)
			}
			words := append(words, more)
			got, err := exec.Command(shell, "-c", proc.Line(append([]string{"printf", "%s|"}, words...)...)).Output()
			if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
				t.Errorf("the shell read %q, want %q (%v)", got, want, err)
			}
		})
	}
}
