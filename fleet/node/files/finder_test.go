//go:build unix

package files

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func (d disk) find(f *Finder, search fleet.FileSearch) string {
	var paths []string
	for _, match := range f.Find(d.t.Context(), d.Root, search, func(context.Context) []string { return nil }).Items {
		paths = append(paths, match.Path)
	}
	return strings.Join(paths, ", ")
}

func TestTheBestMatchComesFirst(t *testing.T) {
	d := newDisk(t, "README.md", "docs/read me later.md", "src/main.go", "src/main_test.go", "src/domain/user.go", "src/domain/user_controller.go",
		"vendor/a/b/c/d/e/main.go", "docs/Résumé.pdf", "node_modules/main.js", "node_modules/x", "node_modules_x.md", "out -> ../outside")
	var finder Finder
	for query, want := range map[string]string{
		"main": "src/main.go", "main.go": "src/main.go", "./src/main_": "src/main_test.go", "usrctl": "src/domain/user_controller.go", "readme": "README.md",
		"later read": "docs/read me later.md", "RESUME": "docs/Résumé.pdf", "e/main": "vendor/a/b/c/d/e/main.go", "domain": "src/domain",
		"node_modules/x": "node_modules/x", "out/key": "", "data/key": "", "key": "", "data": "", "main.js": "",
	} {
		equal(t, "the best for "+query, d.find(&finder, fleet.FileSearch{Query: query, Limit: 1}), want)
	}
	equal(t, "folders", d.find(&finder, fleet.FileSearch{Type: fleet.TypeFolder, Limit: 3}), "docs, src, vendor")
	equal(t, "files", d.find(&finder, fleet.FileSearch{Query: "src/domain/", Type: fleet.TypeFile}), "src/domain/user.go, src/domain/user_controller.go")
	d.add("just-made.txt")
	equal(t, "a new file", d.find(&finder, fleet.FileSearch{Query: "just"}), "just-made.txt")
}

func TestWhatIsIgnoredIsWhatGitIgnores(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	d := disk{t: t, dir: must(filepath.EvalSymlinks(t.TempDir()))}
	git := func(dir string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
		return string(must(cmd.Output()))
	}
	git(d.dir, "init")
	git(d.dir, "config", "core.ignoreCase", "false")
	for _, folder := range []string{"", "a/", "a/b/", "a/b/a/", "a/b/a/b/", "b/", "b/build/", "a/build/"} {
		d.add(folder+"x.log", folder+"y.txt", folder+"{z}", folder+"#w", folder+"s p ", folder+".env")
	}
	git(d.dir, "add", "a/b/a/x.log", "b/build/y.txt")
	lines := []string{
		"*.log", "!x.log", "/y.txt", "a/", "!a/", "b", "/b/", "a/b", "a/**", "**/b/y.txt", "a/**/y.txt", "a/*", "!*.txt", "build/", "*", "!*/", "{z}", "#w", `\#w`,
		`s p\ `, "y.txt  ", "[xy].*", "[!x].txt", "?.txt", ".*", "a/b/*.log", "**/build", "x.log/", "*/y.txt", "y.txt\r",
	}
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 60 {
		var files []string
		for _, file := range []string{".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"} {
			files = append(files, fmt.Sprintf("%s=%s\n%s\n", file, lines[random.IntN(len(lines))], lines[random.IntN(len(lines))]))
		}
		d.add(files...)
		dir := filepath.Join(d.dir, []string{"", "a"}[round%2])
		listed := func(which ...string) []string {
			return strings.FieldsFunc(git(dir, append([]string{"ls-files", "-z", "--exclude-standard"}, which...)...), func(r rune) bool { return r == 0 })
		}
		want := listed("--others", "--cached")
		if slices.Sort(want); len(want) == 1 && dir != d.dir {
			continue // a root that is itself ignored is searched all the same
		}
		root := must(Open(dir, nil))
		var got []string
		for _, entry := range root.scan(t.Context(), func(context.Context) []string { return listed("--cached", "--ignored") }).entries {
			if !entry.isFolder {
				got = append(got, entry.path)
			}
		}
		root.Close()
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("in %s, with %q:\n got %q\nwant %q", dir, files, got, want)
		}
	}
}
