package host

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Transcript returns the newest entries of a session, oldest first; its Next
// pages backwards, as any entry's id does. Subscribing after its Seq misses and repeats nothing.
func (h *Host) Transcript(ctx context.Context, sessionID string, req fleet.PageRequest) (fleet.TranscriptPage, error) {
	before, err := req.Position()
	if err != nil {
		return fleet.TranscriptPage{}, err
	}
	return h.readBack(ctx, sessionID, cmp.Or(before, math.MaxInt64), req.Size())
}

func (h *Host) readBack(ctx context.Context, sessionID string, before int64, limit int) (fleet.TranscriptPage, error) {
	s, err := h.look(ctx, sessionID)
	if err != nil {
		return fleet.TranscriptPage{}, err
	}
	defer s.close() // while the lock is held the store can gain nothing that memory lacks

	stored, more, err := h.store.EntriesBefore(ctx, sessionID, before, limit)
	if err != nil {
		return fleet.TranscriptPage{}, err
	}
	var merged fleet.Transcript
	merged.Load(stored...)
	for _, e := range s.recent.Since(s.saved.seq) {
		if e.ID < before && (!more || e.ID >= stored[len(stored)-1].ID) {
			merged.Load(e)
		}
	}
	entries := merged.Entries()
	first := len(entries)
	for size := 0; first > 0 && len(entries)-first < limit && size < fleet.MaxPageBytes; first-- {
		size += entries[first-1].Size()
	}
	page := fleet.TranscriptPage{Items: append([]fleet.Entry{}, entries[first:]...), Seq: s.Seq}
	if more || first > 0 {
		page.Next = strconv.FormatInt(page.Items[0].ID, 10)
	}
	return page, nil
}

// Entries reads a transcript forwards. The cursor is the id of the entry to start at; with none, it is the first.
func (h *Host) Entries(ctx context.Context, sessionID string, req fleet.PageRequest) (fleet.TranscriptPage, error) {
	return h.readOn(ctx, sessionID, req, h.store.EntriesFrom, func(fleet.Entry) bool { return true })
}

// Prompts lists where each prompt is in a transcript, oldest first.
func (h *Host) Prompts(ctx context.Context, sessionID string, req fleet.PageRequest) (fleet.Page[fleet.PromptMark], error) {
	const length = 119 // and an ellipsis
	prompts, err := h.readOn(ctx, sessionID, req, h.store.PromptsFrom, hoststore.OpensPrompt)
	page := fleet.Page[fleet.PromptMark]{Items: []fleet.PromptMark{}, Next: prompts.Next}
	for _, e := range prompts.Items {
		words := strings.Fields(strings.ToValidUTF8(gist(e.Text, e.Attachments), ""))
		page.Items = append(page.Items, fleet.PromptMark{EntryID: e.ID, Text: oneLine(strings.Join(words, " "), length), At: e.At})
	}
	return page, err
}

// readOn returns a page of the entries that read finds in the store, and of those in memory that match.
func (h *Host) readOn(ctx context.Context, sessionID string, req fleet.PageRequest,
	read func(ctx context.Context, sessionID string, from int64, limit int) ([]fleet.Entry, bool, error), match func(fleet.Entry) bool,
) (fleet.TranscriptPage, error) {
	from, err := req.Position()
	if err != nil {
		return fleet.TranscriptPage{}, err
	}
	s, err := h.look(ctx, sessionID)
	if err != nil {
		return fleet.TranscriptPage{}, err
	}
	defer s.close()

	stored, more, err := read(ctx, sessionID, from, req.Size())
	if err != nil {
		return fleet.TranscriptPage{}, err
	}
	var merged fleet.Transcript
	merged.Load(stored...)
	for _, e := range s.recent.Since(s.saved.seq) {
		if e.ID >= from && match(e) && (!more || e.ID <= stored[len(stored)-1].ID) {
			merged.Load(e)
		}
	}
	entries, end := merged.Entries(), 0
	for size := 0; end < min(len(entries), req.Size()) && size < fleet.MaxPageBytes; end++ {
		size += entries[end].Size()
	}
	page := fleet.TranscriptPage{Items: append([]fleet.Entry{}, entries[:end]...), Seq: s.Seq}
	if more || end < len(entries) {
		page.Next = strconv.FormatInt(entries[end-1].ID+1, 10)
	}
	return page, nil
}

// changedSince returns a page of the entries that changed after seq, in that
// order, and the cursor that follows it. more says whether there is another.
//
// A watcher may be cut off between pages, and a crash may then take the Host back
// to what it has stored. So a stored entry is given even if memory has a later
// version, and what is only in memory is given in one page.
func (s *session) changedSince(ctx context.Context, seq int64) (entries []fleet.Entry, next int64, more bool, err error) {
	if s.folded-s.saved.bytes > fleet.MaxPageBytes && !s.host.commits.failing.Load() {
		_ = s.save() // without it, memory is given in several pages after all
	}
	if seq < s.saved.seq {
		if entries, more, err = s.host.store.EntriesSince(ctx, s.id, seq, s.saved.seq); err != nil {
			return nil, seq, false, err
		} else if more {
			return entries, entries[len(entries)-1].Seq, true, nil
		}
	}
	size := 0
	for _, e := range s.recent.Since(max(seq, s.saved.seq)) {
		if size >= 2*fleet.MaxPageBytes {
			return entries, entries[len(entries)-1].Seq, true, nil
		}
		entries, size = append(entries, e), size+e.Size()
	}
	return entries, max(seq, s.Seq), false, nil
}
