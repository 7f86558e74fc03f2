package main

import (
	"embed"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// Each file is one session: "@prompt TEXT", the story that answers it (see package mockagent), and so on.
//
//go:embed stories
var storyFiles embed.FS

// role is what a session does once its past has been played.
type role int

const (
	rests   role = iota // nothing more
	works               // streams its other turns, round after round
	asks                // waits for an approval or an answer, with any further turn in its queue
	stopped             // is stopped
	away                // is at work when its Node goes offline
	offers              // has left work in a worktree, for review
)

// part is one of the demo's sessions.
type part struct {
	file, name, workspace, node string
	tags                        []fleet.Tag
	role                        role
	yolo                        bool
	past                        int // how many of its turns happened before the visitor came

	prompts   []string
	sessionID string
	lastTurn  string // the last that the demo asked for
	rounds    int
}

const (
	chats       = "Chats"
	offlineNode = "gpu-box"
)

func cast() []*part {
	tag := func(name string, color fleet.Color) fleet.Tag { return fleet.Tag{Name: name, Color: color} }
	bug, feature, review := tag("bug", "red"), tag("feature", "blue"), tag("review", "violet")
	speed, upkeep, release := tag("performance", "teal"), tag("upkeep", "gray"), tag("release-4.2", "green")
	tags := func(tags ...fleet.Tag) []fleet.Tag { return tags }
	return []*part{
		{file: "refunds", name: "Idempotent refunds", workspace: "payments-api", node: "build-server", tags: tags(feature), role: asks, past: 1},
		{file: "webhooks", name: "Review webhook retries", workspace: "payments-api", node: "build-server", tags: tags(review), role: works, past: 1},
		{file: "ledger", name: "Flaky ledger test", workspace: "payments-api", node: "laptop", tags: tags(bug), past: 1},
		{file: "limits", name: "Rate-limit refunds", workspace: "payments-api", node: "laptop", tags: tags(feature), role: offers, past: 1},
		{file: "discount", name: "Discount applied twice", workspace: "storefront", node: "laptop", tags: tags(bug, release), role: asks},
		{file: "react", name: "Upgrade to React 19", workspace: "storefront", node: "sandbox", tags: tags(upkeep), role: works, yolo: true, past: 1},
		{file: "checkout", name: "Checkout by keyboard", workspace: "storefront", node: "laptop", tags: tags(tag("accessibility", "pink")), past: 1},
		{file: "import", name: "Slow nightly import", workspace: "data-pipeline", node: "build-server", tags: tags(speed), role: works, past: 1},
		{file: "backfill", name: "Backfill March events", workspace: "data-pipeline", node: "build-server", tags: tags(upkeep), past: 1},
		{file: "ranking", name: "Tune the ranking model", workspace: "data-pipeline", node: offlineNode, tags: tags(speed), role: away, past: 1},
		{file: "image", name: "Shrink the CI image", workspace: "infra", node: "build-server", tags: tags(speed), past: 1},
		{file: "postgres", name: "Plan the Postgres upgrade", workspace: "infra", node: "laptop", tags: tags(upkeep), role: stopped, past: 1},
		{file: "queue", name: "Outbox or message broker?", workspace: chats, node: "laptop", tags: tags(tag("design", "violet")), role: asks, past: 1},
	}
}

// learn reads the part's prompts, and adds their stories to those of the agents.
func (p *part) learn(stories map[string]string) error {
	text, err := storyFiles.ReadFile("stories/" + p.file + ".txt")
	if err != nil {
		return err
	}
	for i, turn := range strings.Split("\n"+strings.ReplaceAll(string(text), "\r", ""), "\n@prompt ")[1:] {
		prompt, story, _ := strings.Cut(turn, "\n")
		if i < p.past {
			story = "@pace 0s\n" + story
		}
		p.prompts, stories[prompt] = append(p.prompts, prompt), story
	}
	return nil
}
