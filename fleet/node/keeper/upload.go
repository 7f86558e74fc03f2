package keeper

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// How long a turn waits for its files, through slow links and outages.
const uploadWait = time.Hour

// fetch asks the Host for the turn's files, or delivers a prompt that needs none.
// They are asked for last, and held only in memory, so nothing is left to clear away.
func (k *keeper) fetch() {
	if !slices.ContainsFunc(k.turn.Files, func(f wire.File) bool { return f.Length > 0 }) {
		draft, unread, _ := k.draft(k.turn.Prompt, strings.NewReader(""))
		k.deliver(draft, unread)
		return
	}
	k.turn.uploadBy = time.Now().Add(uploadWait)
	k.report(wire.Report{Awaits: &k.turn.TurnID})
}

func (k *keeper) awaitsUpload() bool { return k.turn != nil && !k.turn.uploadBy.IsZero() }

func (k *keeper) stopAwaiting() {
	if !k.awaitsUpload() {
		return
	}
	if k.turn.hangUp != nil {
		k.turn.hangUp()
	}
	k.turn.uploadBy = time.Time{}
	k.report(wire.Report{Awaits: new("")})
}

// receive reads and encodes an upload without the lock, and delivers its prompt if that still waits.
func (k *keeper) receive(upload wire.Upload, in io.Reader, hangUp func()) {
	var t *turn
	var prompt wire.Prompt
	k.change(func() {
		switch {
		case !k.awaitsUpload() || k.turn.TurnID != upload.TurnID || k.stopping.Err() != nil:
		case upload.Lost:
			k.endTurn(fleet.Entry{Outcome: fleet.Failed, Error: "the prompt was not sent, because the Host no longer has its attachments; send it again"})
		default:
			if t = k.turn; t.hangUp != nil {
				t.hangUp() // one from a link that has gone
			}
			t.hangUp, prompt = hangUp, t.Prompt
		}
	})
	if t == nil {
		return
	}
	draft, unread, err := k.draft(prompt, in)
	if err != nil {
		return // the Host sends it again
	}
	k.change(func() {
		if k.turn == t && k.awaitsUpload() {
			k.stopAwaiting()
			k.deliver(draft, unread)
		}
	})
}

// draft encodes a prompt with the bytes of its files, and has a sentence for each that the agent will not get to read.
func (k *keeper) draft(p wire.Prompt, in io.Reader) (draft acpclient.Draft, unread []string, err error) {
	var blocks []acp.ContentBlock
	if p.Background != "" {
		blocks = append(blocks, acpclient.BackgroundBlock(p.Background))
	}
	if p.Text != "" {
		blocks = append(blocks, acp.TextBlock(p.Text))
	}
	for _, f := range p.Files[:min(len(p.Files), fleet.MaxAttachments)] {
		data := make([]byte, min(max(f.Length, 0), 2*fleet.MaxAttachmentBytes)) // UTF-16 can grow by half as UTF-8
		if _, err := io.ReadFull(in, data); err != nil {
			return draft, nil, err
		}
		var why string
		switch f.Form {
		case wire.FormText:
			blocks = append(blocks, k.agent.TextFileBlocks(f.Name, f.Type, string(data))...)
		case wire.FormImage:
			block, taken := k.agent.ImageBlock(f.Name, f.Type, data)
			if blocks = append(blocks, block); !taken {
				why = "this agent takes no images"
			}
		default:
			blocks, why = append(blocks, acpclient.NamedBlock(f.Name, f.Type)), "it is neither text nor a PNG, JPEG, GIF or WebP image"
		}
		if why != "" {
			unread = append(unread, fmt.Sprintf("The agent was given only the name of %q, because %s.", f.Name, why))
		}
	}
	return k.agent.Draft(blocks...), unread, nil
}
