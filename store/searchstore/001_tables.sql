-- How far the index has followed the Host's database. Positions and stamps are those of its entries.
CREATE TABLE progress (
    opening TEXT NOT NULL, -- with seen, the newest head that anything here was read from
    seen    INTEGER NOT NULL,
    indexed INTEGER NOT NULL, -- every write up to this stamp is in
    swept   INTEGER NOT NULL -- every deletion up to this stamp has been noticed
) STRICT;
INSERT INTO progress VALUES ('', 0, 0, 0);

CREATE TABLE sessions (
    number  INTEGER PRIMARY KEY AUTOINCREMENT, -- its entries have this as a term
    id      TEXT UNIQUE, -- NULL once it is deleted, until its entries have been taken out
    witness INTEGER NOT NULL UNIQUE -- the position of an entry, which is vacant once it is deleted
) STRICT;

-- Each shard is an FTS5 table, words_FIRST, with the entries from its position up to the next shard's.
CREATE TABLE shards (
    first  INTEGER PRIMARY KEY,
    bytes  INTEGER NOT NULL, -- of all the terms that it has been given
    untidy INTEGER NOT NULL -- it is due to be rewritten in one piece, without what was deleted
) STRICT;
