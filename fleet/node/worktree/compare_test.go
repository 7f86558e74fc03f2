package worktree

import (
	"fmt"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func TestFilesPastTheLimitAreCountedButNotListed(t *testing.T) {
	var raw, counts []string
	for i := range fleet.MaxChangedFiles + 3 {
		raw, counts = append(raw, ":000000 100644 000 abc A", fmt.Sprint(i)), append(counts, fmt.Sprint("2\t0\t", i))
	}
	var c comparison
	if err := c.read(append(raw, counts...), nil); err != nil {
		t.Fatal(err)
	}
	last := c.page(wire.ListChanges{Offset: fleet.MaxChangedFiles - 1, Limit: 10})
	if len(last.Items) != 1 || last.Omitted != 3 || last.Files != fleet.MaxChangedFiles+3 || last.Additions != 2*last.Files {
		t.Errorf("the last page is %+v", last)
	}
}
