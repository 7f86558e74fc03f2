package acpclient

import (
	"slices"

	acp "github.com/coder/acp-go-sdk"
)

// BackgroundBlock returns text that is for the model alone, to go ahead of a person's words in a prompt.
// It does not hide a slash command behind it from what [Session.Send] refuses, since some agents would still run that.
func BackgroundBlock(text string) acp.ContentBlock {
	block := acp.TextBlock(text)
	block.Text.Annotations = &acp.Annotations{Audience: []acp.Role{acp.RoleAssistant}}
	return block
}

func isBackground(text *acp.ContentBlockText) bool {
	return text.Annotations != nil && slices.Equal(text.Annotations.Audience, []acp.Role{acp.RoleAssistant})
}
