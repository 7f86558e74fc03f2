package fleet

import "time"

// MaxSearchBytes is how much of a query counts. The rest is ignored.
const MaxSearchBytes = 1024

// SearchFilter says what to look for in transcripts, and where. Zero fields but Q match everything.
type SearchFilter struct {
	Q           string // the query, as a person typed it; any text is valid
	WorkspaceID string
	SessionID   string
	Kind        EntryKind
}

// SearchPage is part of the entries that match a search, newest first.
type SearchPage struct {
	Items   []SearchHit `json:"items"`
	Next    string      `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last."`
	Partial bool        `json:"partial,omitempty" doc:"The Host could not store what was said last, as on a full disk, so that was not searched."`
	Loose   bool        `json:"loose,omitempty" doc:"Nothing has the query's punctuation, so these match its words alone."`
}

// SearchHit is an entry that matches a search.
type SearchHit struct {
	SessionID   string        `json:"sessionId"`
	SessionName string        `json:"sessionName,omitempty" doc:"Its name or title."`
	WorkspaceID string        `json:"workspaceId"`
	EntryID     int64         `json:"entryId"`
	Kind        EntryKind     `json:"kind" doc:"The entry's kind."`
	At          time.Time     `json:"at"`
	Snippet     string        `json:"snippet" doc:"One line of plain text from around the match."`
	Parts       []SnippetPart `json:"parts" doc:"The snippet again, cut where each match starts and ends."`
}

// SnippetPart is a stretch of a snippet. It is plain text, never markup.
type SnippetPart struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}
