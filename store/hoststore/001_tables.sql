-- A column holds what a query filters or sorts by; doc holds the whole row as JSON.
-- Times are Unix milliseconds.

CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    public_key BLOB UNIQUE,
    doc        BLOB NOT NULL
) STRICT;

CREATE TABLE revoked_keys (public_key BLOB PRIMARY KEY) STRICT;

CREATE TABLE grants (
    id         TEXT PRIMARY KEY,
    digest     BLOB NOT NULL,
    expires_at INTEGER NOT NULL,
    used_by    BLOB
) STRICT;

CREATE TABLE workspaces (
    id  TEXT PRIMARY KEY,
    doc BLOB NOT NULL
) STRICT;

CREATE TABLE placements (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    node_id      TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    doc          BLOB NOT NULL,
    UNIQUE (workspace_id, node_id)
) STRICT;

CREATE TABLE settings (
    id  TEXT PRIMARY KEY,
    doc BLOB NOT NULL
) STRICT;

-- A rule outlives its workspace and Node, and then matches nothing.
CREATE TABLE rules (
    id  TEXT PRIMARY KEY,
    doc BLOB NOT NULL
) STRICT;

-- A worktree outlives its workspace, placement and Node, so that its work can always be found.
CREATE TABLE worktrees (
    id       TEXT PRIMARY KEY,
    archived INTEGER NOT NULL,
    doc      BLOB NOT NULL
) STRICT;
CREATE INDEX worktrees_archived ON worktrees (archived);

CREATE TABLE comments (
    position    INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    worktree_id TEXT NOT NULL REFERENCES worktrees (id) ON DELETE CASCADE,
    revision    TEXT NOT NULL,
    doc         BLOB NOT NULL
) STRICT;
CREATE INDEX comments_by_worktree ON comments (worktree_id, revision);

CREATE TABLE verdicts (
    position    INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    worktree_id TEXT NOT NULL REFERENCES worktrees (id) ON DELETE CASCADE,
    revision    TEXT NOT NULL,
    doc         BLOB NOT NULL
) STRICT;
CREATE INDEX verdicts_by_worktree ON verdicts (worktree_id, revision);

-- Verdicts that are being carried out.
CREATE TABLE intents (
    worktree_id TEXT NOT NULL REFERENCES worktrees (id) ON DELETE CASCADE,
    kind        TEXT NOT NULL,
    doc         BLOB NOT NULL,
    PRIMARY KEY (worktree_id, kind)
) STRICT;

-- A session outlives its workspace, placement and Node, so it has no foreign keys.
CREATE TABLE sessions (
    position     INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL, -- this and rank are newer than what doc says of them
    rank         INTEGER NOT NULL,
    placement_id TEXT NOT NULL,
    node_id      TEXT NOT NULL,
    worktree_id  TEXT,
    name         BLOB NOT NULL, -- in lower case
    live         INTEGER NOT NULL,
    attention    INTEGER NOT NULL, -- it has an alert, or is due to resume by itself
    seq          INTEGER NOT NULL,
    active_at    INTEGER NOT NULL,
    doc          BLOB NOT NULL
) STRICT;
CREATE INDEX sessions_by_workspace ON sessions (workspace_id);
CREATE INDEX sessions_by_placement ON sessions (placement_id, rank, id);
CREATE INDEX sessions_by_node ON sessions (node_id);
CREATE INDEX sessions_by_worktree ON sessions (worktree_id) WHERE worktree_id IS NOT NULL;
CREATE INDEX sessions_by_name ON sessions (name);
CREATE INDEX sessions_live ON sessions (position) WHERE live;
CREATE INDEX sessions_attention ON sessions (position) WHERE attention;

CREATE TABLE turns (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    id         TEXT NOT NULL,
    open       INTEGER NOT NULL,
    doc        BLOB NOT NULL,
    PRIMARY KEY (session_id, id)
) STRICT;
CREATE INDEX turns_open ON turns (session_id) WHERE open;

CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    pending    INTEGER NOT NULL,
    doc        BLOB NOT NULL
) STRICT;
CREATE INDEX approvals_by_session ON approvals (session_id, pending);

CREATE TABLE questions (
    id         TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    pending    INTEGER NOT NULL,
    doc        BLOB NOT NULL
) STRICT;
CREATE INDEX questions_by_session ON questions (session_id, pending);

CREATE TABLE controls (
    session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    doc        BLOB NOT NULL
) STRICT;

CREATE TABLE activity (
    position   INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, since layers keep one as a cursor
    id         TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    doc        BLOB NOT NULL,
    UNIQUE (session_id, id)
) STRICT;

CREATE TABLE commands (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    doc        BLOB NOT NULL,
    PRIMARY KEY (session_id, number)
) STRICT, WITHOUT ROWID;

-- Each write of an entry, and each deletion of a session, takes the next stamp. This has a row for each run of the Host that took any.
CREATE TABLE openings (
    number  INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    last    INTEGER NOT NULL,
    deleted INTEGER NOT NULL -- the stamp of the last deletion
) STRICT;

CREATE TABLE entries (
    position   INTEGER PRIMARY KEY, -- the stamp of its first write
    stamp      INTEGER NOT NULL, -- that of its last
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    id         INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    unfinished INTEGER NOT NULL, -- a tool call with no result, or a pending approval or question
    opens      INTEGER NOT NULL, -- the first entry of a prompt
    doc        BLOB NOT NULL, -- the entry without its id, seq and text
    text       BLOB NOT NULL,
    UNIQUE (session_id, id)
) STRICT;
CREATE INDEX entries_by_stamp ON entries (stamp);
CREATE INDEX entries_by_seq ON entries (session_id, seq);
CREATE INDEX entries_unfinished ON entries (session_id, id) WHERE unfinished;
CREATE INDEX entries_opening ON entries (session_id, id) WHERE opens;
