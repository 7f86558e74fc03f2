package acpclient

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAWorktreeSharesTheTrustOfItsCheckout(t *testing.T) {
	home := t.TempDir()
	tree, hooks := filepath.Join(home, "trees", "a"), filepath.Join(home, "trees", "a", ".github", "hooks")
	must(t, os.MkdirAll(hooks, 0o700))
	must(t, os.WriteFile(filepath.Join(hooks, "a.json"), nil, 0o600))
	for checkout, refused := range map[string]bool{"work/repo": false, "other/repo": true} {
		profile := Copilot("")
		profile.Asking.Untrusted.Except, profile.Asking.Untrusted.CopyOf = []string{filepath.Join(home, "work")}, filepath.Join(home, checkout)
		if _, err := profile.Asking.inFolder(Config{Profile: profile, Dir: tree, Env: []string{"HOME=" + home, "USERPROFILE=" + home}}); errors.Is(err, ErrMustAsk) != refused {
			t.Errorf("a worktree of %s: %v", checkout, err)
		}
	}
}
