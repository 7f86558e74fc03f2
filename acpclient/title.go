package acpclient

import (
	"context"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const (
	titleWait = 30 * time.Second
	untitled  = "New session - " // and a time, until OpenCode has thought of a title
)

// lookUpTitle asks an agent that never announces its title for its list of sessions, where the one that has just
// had a turn is on the first page. A title is a nicety, so a failure is not reported. The reader calls it.
func (s *Session) lookUpTitle() {
	if !s.profile.TitleInList {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), titleWait)
	c := s.rpc.request(ctx, acp.AgentMethodSessionList, acp.ListSessionsRequest{}, func(result gjson.Result, _ error) {
		for listed := range result.Get("sessions").Values() {
			title := field(listed, "title")
			if listed.Get("sessionId").Str == s.ID() && title != "" && !strings.HasPrefix(title, untitled) {
				s.deliver(Title{title})
			}
		}
	})
	go func() {
		<-c.done
		cancel()
	}()
}
