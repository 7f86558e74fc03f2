package cli_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestSearchLeadsToAnEntryInItsPlace(t *testing.T) {
	u := parallelUser(t)
	api := u.named("api", "mock: think earlier; tool Push 'git push --force was refused'; say later")
	web := u.named("web", "mock: say 'refused again'")
	u.WaitState(api.ID, fleet.StateIdle)
	u.WaitState(web.ID, fleet.StateIdle)

	contains(t, u.ok("search", "REFUSED"), "api · tool", "git push --force was refused", "web · message")
	contains(t, u.ok("search", strings.Repeat("refused ", 8<<10)), "web · message")
	lacks(t, u.ok("search", "refused", "--session", "web"), "api")
	lacks(t, u.ok("search", "refused", "--workspace", "chats"), "refused")
	page := decode[fleet.SearchPage](u.ok("search", "--json", "--kind", "tool", "--", "--force"))
	equal(t, len(page.Items), 1)
	equal(t, len(decode[fleet.SearchPage](u.ok("search", "--json", "-n", "1", "refused")).Items), 1)

	entry := strconv.FormatInt(page.Items[0].EntryID, 10)
	contains(t, u.ok("show", "-C", "1", "api", entry), "earlier", "▼ entry "+entry, "git push --force was refused", "later")
	lacks(t, u.ok("show", "-C", "0", "api", entry), "earlier", "later")
	u.fails(2, words("search", "x", "--kind", "tools"), "prompt, message")
	u.fails(2, words("show", "api", "first"), "number")
	u.fails(5, words("show", "api", "7"), "no entry 7")
}
