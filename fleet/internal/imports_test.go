package internal

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/agentfleet/agentfleet/"

func TestImportRules(t *testing.T) {
	rules := []struct{ packages, mustNotLink string }{
		{`^fleet$`, `.`},
		{`^(acpclient|enroll|transport)(/|$)`, `^(fleet/|store|openapi)`},
		{`^fleet/host(/|$)`, `^(fleet/(node|runs|board|notify|auth)|acpclient|openapi)(/|$)`},
		{`^fleet/node(/|$)`, `^(fleet/host|store)(/|$)`},
		{`^(apps/node|apps/cli|openapi/client)(/|$)`, `sqlite|uptrace/bun|huma`},
		{`^(fleet|acpclient|enroll|transport|store|openapi)(/|$)`, `^apps/`},
		{`^examples/`, `^apps/`}, // the compiler keeps them from importing an internal package
	}
	for _, system := range []string{"linux", "windows"} {
		// Each line is a package, and then all that it links outside the standard library.
		cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...")
		cmd.Env = append(os.Environ(), "GOOS="+system)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, rule := range rules {
			packages, forbidden, checked := regexp.MustCompile(rule.packages), regexp.MustCompile(rule.mustNotLink), 0
			for line := range strings.Lines(string(out)) {
				names := strings.Fields(line)
				if name := strings.TrimPrefix(names[0], module); packages.MatchString(name) {
					checked++
					for _, dep := range names[1:] {
						first, _, _ := strings.Cut(dep, "/")
						if strings.HasPrefix(name, "examples/") && dep == module+"apps/web" {
							continue // the UI is there to be embedded
						}
						if strings.Contains(first, ".") && forbidden.MatchString(strings.TrimPrefix(dep, module)) {
							t.Errorf("on %s, %s links %s", system, name, dep)
						}
					}
				}
			}
			if checked == 0 {
				t.Errorf("no package matches %s", rule.packages)
			}
		}
	}
}

func TestTheTopLevelHoldsOnlyTheAgreedFolders(t *testing.T) {
	allowed := strings.Fields("acpclient apps docs enroll examples fleet openapi store transport")
	entries, err := os.ReadDir("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name[0] != '.' && !slices.Contains(allowed, name) || strings.HasSuffix(name, ".go") {
			t.Errorf("%s does not belong at the top level", name)
		}
	}
}
