package mockagent

import (
	"fmt"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// cutBackground takes the text that is addressed to the model alone off the start of a prompt.
func cutBackground(blocks []acp.ContentBlock) (background string, rest []acp.ContentBlock) {
	if len(blocks) > 1 && blocks[0].Text != nil && blocks[0].Text.Annotations != nil {
		return blocks[0].Text.Text, blocks[1:]
	}
	return "", blocks
}

func asksForHandover(prompt string) bool {
	return strings.HasPrefix(prompt, "Write a handover summary")
}

func sayHandover(t *turn) error {
	goal := "None was given."
	if len(t.earlier) > 0 {
		goal = t.earlier[0]
	}
	return t.say(fmt.Sprintf("## Goal\n\n%.200s\n\n## State\n\nPrompts answered so far: %d.\n\n## Next\n\nRun the tests again.", goal, len(t.earlier)))
}
