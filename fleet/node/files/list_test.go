//go:build unix

package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/fleet"
)

// names reads every page, and calls between after each.
func (d disk) names(filter fleet.FileFilter, limit int, between func()) (names []string) {
	for page := (fleet.PageRequest{Limit: limit}); ; between() {
		list := must(d.List(d.t.Context(), filter, page))
		for _, f := range list.Items {
			names = append(names, f.Name)
		}
		if page.Cursor = list.Next; list.Next == "" {
			return names
		}
	}
}

func TestAFolderIsListedInNaturalOrder(t *testing.T) {
	d := newDisk(t, "v10/", "v9/", "to-folder -> v9", "Zebra", "a10.txt", "a2.txt=four", "A02.txt", "école", "f", "to-file -> a2.txt", "to-data -> data", "to-outside -> ../outside/key")
	check(syscall.Mkfifo(filepath.Join(d.dir, "pipe"), 0o600))
	var got []string
	list := must(d.List(t.Context(), fleet.FileFilter{}, fleet.PageRequest{}))
	for _, f := range list.Items {
		got = append(got, fmt.Sprint(f.Name, ":", f.Type, ":", f.Size))
	}
	equal(t, "the list", strings.Join(got, " "), "to-folder:folder:0 v9:folder:0 v10:folder:0 A02.txt:file:0 a2.txt:file:4 a10.txt:file:0 école:file:0 "+
		"f:file:0 pipe:other:0 to-data:link:0 to-file:file:4 to-outside:link:0 Zebra:file:0")
	equal(t, "the total", list.Total, len(got))
	equal(t, "a filtered list", fmt.Sprint(d.names(fleet.FileFilter{Match: "ECO"}, 1, func() {})), "[école]")
	_, err := d.List(t.Context(), fleet.FileFilter{}, fleet.PageRequest{Cursor: "stale!"})
	equal(t, "a bad cursor", fleet.CodeOf(err), fleet.ErrInvalid)
}

func TestPagesMissAndRepeatNothingWhileFilesComeAndGo(t *testing.T) {
	d := newDisk(t)
	random := rand.New(rand.NewPCG(3, 4))
	var want []string
	for i := range 200 {
		want = append(want, fmt.Sprintf("file%d.txt", i*7))
		d.add("many/" + want[i])
	}
	for _, limit := range []int{3, 50, 199, 200} {
		passing := ""
		got := d.names(fleet.FileFilter{Path: "many"}, limit, func() {
			_ = os.Remove(d.dir + "/many/file" + passing)
			passing = fmt.Sprint(random.IntN(1400), ".tmp")
			d.add("many/file" + passing)
		})
		got = slices.DeleteFunc(got, func(name string) bool { return strings.HasSuffix(name, ".tmp") })
		equal(t, fmt.Sprint("pages of ", limit), fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestEveryNameThatIsListedCanBeOpened(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse a name that is not UTF-8")
	}
	d := newDisk(t, "odd/")
	random, made := rand.New(rand.NewPCG(5, 6)), map[string]bool{}
	pieces := []string{"\xff", "\xe9", "\xc3", "\xa9", "é", "\uefff", "\uefe9", "\xee\xbf", "\ufffd", "\n", " ", `\`, "%", "-", "\x1b"}
	for range 200 {
		name := pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
		made[name] = true
		d.add("odd/" + name + "=" + name)
	}
	for _, name := range d.names(fleet.FileFilter{Path: "odd"}, 7, func() {}) {
		text := d.read("odd/" + name)
		if !utf8.ValidString(name) || !made[text] {
			t.Errorf("%q reads as %q", name, text)
		}
		delete(made, text)
	}
	equal(t, "names left out", len(made), 0)
}
