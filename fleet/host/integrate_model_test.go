//go:build unix

package host_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
)

// scribble makes one random change to the files of a checkout.
func scribble(rng *rand.Rand, r gittest.Repo) {
	names := []string{"a", "b", "c é", "d/e", "d/f", "g", "g/h", "i"}
	name, other := names[rng.IntN(len(names))], names[rng.IntN(len(names))]
	makeRoom := func(name string) {
		_ = os.RemoveAll(r.Path(name))
		if dir := filepath.Dir(name); dir != "." && r.Read(dir) != "" {
			_ = os.Remove(r.Path(dir))
		}
	}
	lines := strings.SplitAfter(r.Read(name), "\n")
	switch choice := rng.IntN(10); {
	case len(lines) < 2:
		makeRoom(name)
		r.Write(name, strings.ReplaceAll(numberedLines(12), "line", fmt.Sprint(rng.Uint32())))
	case choice == 0:
		makeRoom(name)
	case choice == 1:
		makeRoom(name)
		makeRoom(other)
		r.Write(other, strings.Join(lines, ""))
	case choice == 2:
		_ = os.Chmod(r.Path(name), 0o755)
	default:
		lines[rng.IntN(len(lines)-1)] = fmt.Sprintln(rng.Uint32())
		r.Write(name, strings.Join(lines, ""))
	}
}

// Each history is integrated by Fleet, and by git merge in a copy of the checkout. FLEET_TEST_HISTORIES asks for more of them.
func TestIntegrationAgreesWithPlainGit(t *testing.T) {
	d := newReviewRig(t)
	d.ctx = t.Context() // a long run needs longer than other tests
	histories, _ := strconv.Atoi(os.Getenv("FLEET_TEST_HISTORIES"))
	seen := map[fleet.IntegrationResult]int{}
	for seed := range uint64(max(histories, 6)) {
		rng := rand.New(rand.NewPCG(seed, 1))
		change := func(r gittest.Repo, most int) {
			for range rng.IntN(most + 1) {
				scribble(rng, r)
			}
		}
		commit := func(r gittest.Repo) {
			r.Git("add", "--all")
			r.Git("commit", "--quiet", "--allow-empty", "--message=Change")
		}
		change(d.repo, 8)
		commit(d.repo)
		p := d.piece(fleet.WorktreeOptions{Branch: fmt.Sprint("work-", seed)})
		change(p.Repo, 2)
		commit(p.Repo)
		change(p.Repo, 2)
		p.Write(p.branch, "x\n")
		change(d.repo, 3)
		commit(d.repo)
		change(d.repo, 2)
		d.repo.Git("add", "--all")
		change(d.repo, 2)
		strategy := []fleet.Strategy{fleet.StrategyMerge, fleet.StrategySquash}[rng.IntN(2)]

		// Plain git commits the work, merges it in a clean checkout, and brings the owner's up to that.
		work := p.Repo
		work.Env = append(slices.Clip(work.Env), "GIT_INDEX_FILE="+filepath.Join(t.TempDir(), "index"))
		work.Git("add", "--all")
		tip := work.Git("commit-tree", "-p", "HEAD", "-m", "Work", work.Git("write-tree"))
		owner, clean := d.repo.At(t.TempDir()), d.repo.At(t.TempDir())
		d.repo.Git("clone", "--quiet", "--shared", "--template=", ".", clean.Dir)
		want, conflicts := fleet.Integrated, ""
		if _, err := clean.Try("merge", "--no-ff", tip); err != nil {
			want, conflicts = fleet.IntegrationConflicted, clean.Git("diff", "--name-only", "--diff-filter=U")
		} else {
			d.repo.Git("clone", "--quiet", "--shared", "--template=", "--no-checkout", ".", owner.Dir)
			owner.Git("read-tree", d.repo.Git("--no-optional-locks", "write-tree"))
			for _, name := range strings.Split(d.repo.Git("ls-files", "--cached", "--others"), "\n") {
				if info, err := os.Stat(d.repo.Path(name)); err == nil && !info.IsDir() {
					owner.Write(name, d.repo.Read(name))
					d.sure(os.Chmod(owner.Path(name), info.Mode()))
				}
			}
			// Git would bring back a file that the owner has deleted, and drop what is staged where a file and a folder swap. Fleet spares both.
			touched := strings.Split(clean.Git("diff", "--name-only", "--no-renames", "--diff-filter=d", "HEAD~"), "\n")
			deleted := strings.Split(owner.Git("ls-files", "--deleted"), "\n")
			staged := strings.Split(owner.Git("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=d"), "\n")
			spared := slices.ContainsFunc(touched, func(name string) bool {
				return slices.Contains(deleted, name) || slices.ContainsFunc(staged, func(a string) bool { return filepath.Dir(a) == name || filepath.Dir(name) == a })
			})
			if _, err := owner.Try("pull", "--quiet", "--ff-only", clean.Dir); err != nil || spared {
				want = fleet.IntegrationBlocked
			}
		}

		before := everyByte(d.repo)
		in := p.integrate(strategy)
		seen[in.Result]++
		state := func(r gittest.Repo) string {
			return r.Git("rev-parse", "HEAD^{tree}") + r.Git("ls-files", "--stage") + r.Git("diff") + r.Status()
		}
		sides := func(names string) string { // git names a file that made way for a folder after its side
			list := strings.Split(regexp.MustCompile(`~.*`).ReplaceAllString(names, ""), "\n")
			return strings.Join(slices.Compact(slices.Sorted(slices.Values(list))), "\n")
		}
		switch {
		case in.Result != want:
			t.Fatalf("seed %d: git has it %s, and Fleet %+v\nThe owner has\n%s\nand the merge\n%s", seed, want, in, d.repo.Status(), clean.Git("diff", "--raw", "HEAD~"))
		case want == fleet.Integrated && (state(d.repo) != state(owner) || p.fresh().ChangedFiles != 0):
			t.Fatalf("seed %d: git has\n%s\nand Fleet\n%s\n%+v", seed, state(owner), state(d.repo), in)
		case want != fleet.Integrated && (everyByte(d.repo) != before || len(in.Files) == 0):
			t.Fatalf("seed %d: %+v changed the checkout, or names no file", seed, in)
		case want == fleet.IntegrationConflicted && strings.Join(in.Files, "\n") != sides(conflicts):
			t.Fatalf("seed %d: git has conflicts in %q, and Fleet in %q", seed, conflicts, in.Files)
		}
	}
	if len(seen) != 3 {
		t.Errorf("the histories gave only %v", seen)
	}
}
