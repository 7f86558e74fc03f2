package mockagent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// listPage is small, so that a client that does not page is found out.
const listPage = 10

// list serves session/list from the state folder, newest first.
func (a *agent) list(m message, p params) error {
	if a.opts.SignedOut {
		return acp.NewAuthRequired(nil)
	}
	files, _ := os.ReadDir(a.opts.StateDir) // it is made at the first prompt
	all := []acp.SessionInfo{}
	for _, file := range files {
		s := &session{agent: a, id: strings.TrimSuffix(file.Name(), ".jsonl")}
		data, _ := os.ReadFile(s.file())
		line, _, _ := bytes.Cut(bytes.TrimSpace(data), []byte{'\n'})
		var first memo
		if info, err := file.Info(); err == nil && json.Unmarshal(line, &first) == nil && (p.Cwd == "" || p.Cwd == first.Cwd) {
			at := info.ModTime().UTC().Format("2006-01-02T15:04:05.000000000Z") // of one width, so that it sorts
			all = append(all, acp.SessionInfo{SessionId: acp.SessionId(s.id), Cwd: first.Cwd, Title: first.Prompt, UpdatedAt: &at})
		}
	}
	slices.SortStableFunc(all, func(a, b acp.SessionInfo) int { return strings.Compare(*b.UpdatedAt, *a.UpdatedAt) })
	from, err := strconv.Atoi(cmp.Or(p.Cursor, "0"))
	if err != nil || from < 0 {
		return rpcError(codeInvalidParams, "the cursor %q is not one of this agent's", p.Cursor)
	}
	page := acp.ListSessionsResponse{Sessions: all[min(from, len(all)):min(from+listPage, len(all))]}
	if from+listPage < len(all) {
		page.NextCursor = new(strconv.Itoa(from + listPage))
	}
	a.wire.reply(m.ID, page)
	return nil
}

// forget serves session/delete.
func (a *agent) forget(m message, p params) error {
	if a.opts.SignedOut {
		return acp.NewAuthRequired(nil)
	}
	s := &session{agent: a, id: p.SessionID}
	if _, err := s.recall(); err != nil {
		return err
	}
	if err := os.Remove(s.file()); err != nil {
		return err
	}
	a.wire.reply(m.ID, struct{}{})
	return nil
}
