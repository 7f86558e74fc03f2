//go:build linux || darwin

package proc_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

func TestAShellReadsALineAsTheSameWords(t *testing.T) {
	words := []string{"", "plain", "--flag=a", "two words", "it's", `"$HOME"`, "`pwd`", "~", "*", "a;b", `back\slash`, "#", "é\n", "!", "{a,b}"}
	got, err := exec.Command("sh", "-c", proc.Line(append([]string{"printf", "%s|"}, words...)...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
		t.Errorf("the shell read %q, want %q (%v)", got, want, err)
	}
}
