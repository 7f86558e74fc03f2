package acpclient

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichFoldersMayRunTheirOwnCode(t *testing.T) {
	const hook, plugin = "work/repo/.github/hooks/a.json", "work/repo/opencode.json"
	for name, c := range map[string]struct {
		profile       Profile
		file, text    string
		trusts, wants string
	}{
		"a hook":                     {Copilot(""), hook, "", "", "refused"},
		"a hook, in a lower folder":  {Copilot(""), "work/repo/.github/hooks/more/a.json", "", "", "refused"},
		"a hook of git's":            {Copilot(""), "work/repo/.github/hooks/pre-commit", "", "", "starts"},
		"outside the repository":     {Copilot(""), "work/.github/hooks/a.json", "", "", "starts"},
		"trusted from above":         {Copilot(""), hook, "", "work", "starts"},
		"another folder is trusted":  {Copilot(""), hook, "", "work/rep", "refused"},
		"a plugin":                   {OpenCode(""), plugin, `{"plugin":["a"]}`, "", "refused"},
		"a plugin, spelled oddly":    {OpenCode(""), plugin, `{"\u0070lugins":["a"]}`, "", "refused"},
		"settings without a plugin":  {OpenCode(""), plugin, `{"model":"a"}`, "", "left out"},
		"settings that Claude reads": {Claude(""), "work/repo/.mcp.json", "", "", "left out"},
	} {
		home := t.TempDir()
		config := fmt.Sprintf(`{"trustedFolders":["", %q]}`, filepath.Join(home, "none"))
		if c.trusts != "" {
			config = fmt.Sprintf(`{"trustedFolders":[%q]}`, filepath.Join(home, c.trusts))
		}
		for file, text := range map[string]string{c.file: c.text, "work/repo/.git": "", "work/repo/src/a": "", ".copilot/config.json": config} {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, file)), 0o700))
			must(t, os.WriteFile(filepath.Join(home, file), []byte(text), 0o600))
		}
		asking, err := c.profile.Asking.inFolder(Config{Profile: c.profile, Dir: filepath.Join(home, "work/repo/src"), Env: []string{"HOME=" + home, "USERPROFILE=" + home}})
		got := "starts"
		if errors.Is(err, ErrMustAsk) {
			got = "refused"
		} else if strings.Contains(asking.notice, "left out") {
			got = "left out"
		}
		if got != c.wants {
			t.Errorf("%s: got %q, want %q", name, got, c.wants)
		}
	}
}
