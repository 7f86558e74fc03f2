package git_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

func Example() {
	err := git.Git{}.Run(context.Background(), "check-ref-format", "refs/heads/a..b")
	fmt.Println(git.Exited(err, 1), err)
	// Output: true git check-ref-format failed with status 1
}

func TestAURLLosesItsCredentials(t *testing.T) {
	for _, url := range []string{
		"https://user:secret@example.com/app.git", "https://secret@example.com/app.git", "https://u:se/c@ret@example.com/app.git", "https://example.com/app.git?token=secret",
	} {
		if got := git.Redact("unable to access '" + url + "': no"); got != "unable to access 'https://example.com/app.git': no" {
			t.Errorf("%s gave %q", url, got)
		}
	}
	err := git.Git{Dir: t.TempDir()}.Run(t.Context(), "hash-object", "https://user:secret@example.com/app.git")
	if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), "example.com") {
		t.Errorf("got %v", err)
	}
}
