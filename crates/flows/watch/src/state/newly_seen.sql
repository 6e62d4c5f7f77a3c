-- What goes into `seen` at the next pruning. Keys are hashes, so each would rewrite a page of its own there.
CREATE TABLE newly_seen (key INTEGER PRIMARY KEY, source INTEGER NOT NULL, day INTEGER NOT NULL);
