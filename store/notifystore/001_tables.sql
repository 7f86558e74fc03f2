-- Times are Unix milliseconds, and doc holds the whole row as JSON.

CREATE TABLE notify_targets ( -- webhooks and devices
    position INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    doc      BLOB NOT NULL
) STRICT;

CREATE TABLE notify_conditions ( -- the signals and offline Nodes that have been told of
    key TEXT PRIMARY KEY,
    doc BLOB NOT NULL
) STRICT;

CREATE TABLE notify_deliveries ( -- the outbox and the log
    position   INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    target_id  TEXT NOT NULL REFERENCES notify_targets (id) ON DELETE CASCADE,
    session_id TEXT, -- the one that it quotes, which it outlives only until it is finished
    due_at     INTEGER, -- NULL once it is finished
    doc        BLOB NOT NULL
) STRICT;
CREATE INDEX notify_deliveries_by_target ON notify_deliveries (target_id, due_at, session_id);
CREATE INDEX notify_deliveries_by_session ON notify_deliveries (session_id);

CREATE TRIGGER notify_log_goes_with_its_session AFTER DELETE ON sessions
BEGIN
    DELETE FROM notify_deliveries WHERE session_id = old.id AND due_at IS NULL;
END;

CREATE TABLE notify_state ( -- one row
    cursor           INTEGER NOT NULL, -- how far the Host's timeline has been told of
    push_private_key TEXT NOT NULL,
    push_public_key  TEXT NOT NULL
) STRICT;
INSERT INTO notify_state VALUES (0, '', '');
