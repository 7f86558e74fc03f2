package notify

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/agentfleet/agentfleet/fleet"
)

// slackMessage keeps to what Slack, Mattermost and Discord all read. The last two ignore all but the text.
type slackMessage struct {
	Text        string `json:"text"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func slackMessageOf(n fleet.Notification) slackMessage {
	text := n.Data.Title + "\n`" + inert(n.Data.Text) + "`"
	if n.Data.URL != "" {
		text += "\n<" + n.Data.URL + ">" // a link in all three
	}
	return slackMessage{Text: text}
}

// inert makes untrusted text safe within one code span. The three services share no way of escaping, and neither
// Mattermost nor Discord can be told to leave markup alone, so what has a meaning is swapped for a look-alike.
// A code span does not stop every link or mention, so an invisible space breaks those up too.
func inert(text string) string {
	var out strings.Builder
	for _, r := range cut(text, maxText) {
		switch {
		case r == '`':
			out.WriteRune('ˋ')
		case r == '&', r == '<', r == '>':
			out.WriteRune(r - '!' + '！')
		case r == '@', r == '#', r == ':', r == '.', r == '\\':
			out.WriteString(string(r) + "\u200b")
		case unicode.IsSpace(r), unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			out.WriteByte(' ')
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// The characters of a notification's text that a chat message or a push shows.
const maxText = 500

func cut(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length]) + "…"
	}
	return text
}

func isDiscord(u *url.URL) bool {
	return under(u.Hostname(), "discord.com", "discordapp.com") && strings.Contains(u.Path, "/webhooks/")
}

// formOf returns the form that a URL is known to need.
func formOf(u *url.URL) fleet.WebhookForm {
	if u.Hostname() == "hooks.slack.com" || isDiscord(u) {
		return fleet.FormSlack
	}
	return fleet.FormJSON
}

// addressFor returns where to post. Discord hands out a URL that reads Slack's form only with /slack after it.
func addressFor(u *url.URL) string {
	if isDiscord(u) && !strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/slack") {
		u = u.JoinPath("slack")
	}
	return u.String()
}
