-- One schema for SQLite and PostgreSQL. Times are Unix milliseconds, 0 for never.

-- +goose Up
CREATE TABLE accounts (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL UNIQUE,
    role     TEXT NOT NULL,
    password TEXT NOT NULL DEFAULT '', -- Argon2id; empty until the invitation is taken up
    first    BOOLEAN UNIQUE            -- true for the account made by the setup link, so there is only one
);

CREATE TABLE classes (
    id           TEXT PRIMARY KEY,
    name         TEXT NOT NULL,
    passage      TEXT NOT NULL,
    -- Replicas watch these to learn that clients' orders, or their cached models, are out of date.
    orders_rev   BIGINT NOT NULL DEFAULT 1,
    profiles_rev BIGINT NOT NULL DEFAULT 1,
    passages_rev BIGINT NOT NULL DEFAULT 1
);

CREATE TABLE proctors (
    class_id   TEXT NOT NULL REFERENCES classes ON DELETE CASCADE,
    account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    PRIMARY KEY (account_id, class_id)
);

CREATE TABLE students (
    id            TEXT PRIMARY KEY,
    class_id      TEXT NOT NULL REFERENCES classes ON DELETE CASCADE,
    name          TEXT NOT NULL,
    number        TEXT NOT NULL,
    email         TEXT NOT NULL,
    code          BYTEA NOT NULL UNIQUE,
    registered    BIGINT NOT NULL DEFAULT 0,
    reopened      BIGINT NOT NULL DEFAULT 0,
    encoder       TEXT NOT NULL DEFAULT '',
    verified      TEXT NOT NULL DEFAULT 'neither',
    accommodation TEXT NOT NULL DEFAULT '',
    hand          TEXT NOT NULL DEFAULT 'both'
);
CREATE INDEX students_by_class ON students (class_id);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       BYTEA NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    label      TEXT NOT NULL,
    account_id TEXT REFERENCES accounts ON DELETE CASCADE,
    student_id TEXT REFERENCES students ON DELETE CASCADE,
    created    BIGINT NOT NULL,
    expires    BIGINT NOT NULL
);
CREATE INDEX tokens_by_student ON tokens (student_id);

CREATE TABLE encoders (
    id   TEXT PRIMARY KEY,
    file BYTEA NOT NULL
);

CREATE TABLE profiles (
    student_id TEXT PRIMARY KEY REFERENCES students ON DELETE CASCADE,
    profile    BYTEA NOT NULL
);

CREATE TABLE history (
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    happened   BIGINT NOT NULL,
    what       TEXT NOT NULL,
    account_id TEXT REFERENCES accounts ON DELETE SET NULL
);
CREATE INDEX history_by_student ON history (student_id);

CREATE TABLE devices (
    id          TEXT PRIMARY KEY,
    token       BYTEA UNIQUE, -- null once revoked
    student_id  TEXT UNIQUE REFERENCES students ON DELETE CASCADE, -- null for a fleet machine
    fleet_token TEXT NOT NULL DEFAULT '',
    host        TEXT NOT NULL,
    login       TEXT NOT NULL,
    os          TEXT NOT NULL,
    state       TEXT NOT NULL DEFAULT '',
    cause       TEXT NOT NULL DEFAULT '',
    keys_seen   BOOLEAN NOT NULL DEFAULT FALSE,
    seen        BIGINT NOT NULL,
    acked       BIGINT NOT NULL DEFAULT 0,
    was_acked   BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE events (
    device_id TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
    seq       BIGINT NOT NULL,
    happened  BIGINT NOT NULL,
    name      TEXT NOT NULL,
    detail    TEXT NOT NULL,
    PRIMARY KEY (device_id, seq)
);
CREATE INDEX events_by_name ON events (name, happened);

CREATE TABLE exams (
    id       TEXT PRIMARY KEY,
    class_id TEXT NOT NULL REFERENCES classes ON DELETE CASCADE,
    name     TEXT NOT NULL,
    starts   BIGINT NOT NULL,
    ends     BIGINT NOT NULL
);
CREATE INDEX exams_by_class ON exams (class_id, ends);

CREATE TABLE sittings (
    exam_id    TEXT NOT NULL REFERENCES exams ON DELETE CASCADE,
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    tally      BYTEA,
    named      TEXT REFERENCES students ON DELETE SET NULL,
    PRIMARY KEY (exam_id, student_id)
);
CREATE INDEX sittings_by_student ON sittings (student_id);
CREATE INDEX sittings_by_named ON sittings (named) WHERE named IS NOT NULL;

-- A window keeps its score, not its vector.
CREATE TABLE windows (
    exam_id    TEXT NOT NULL,
    student_id TEXT NOT NULL,
    device_id  TEXT NOT NULL,
    seq        BIGINT NOT NULL,
    typed      BIGINT NOT NULL,
    received   BIGINT NOT NULL,
    keyset     INTEGER NOT NULL,
    score      DOUBLE PRECISION NOT NULL,
    suspicion  DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (exam_id, student_id, device_id, seq),
    FOREIGN KEY (exam_id, student_id) REFERENCES sittings ON DELETE CASCADE
);

CREATE TABLE replies (
    exam_id    TEXT NOT NULL REFERENCES exams ON DELETE CASCADE,
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    written    BIGINT NOT NULL,
    body       TEXT NOT NULL
);
CREATE INDEX replies_by_student ON replies (student_id);
CREATE INDEX replies_by_exam ON replies (exam_id);

-- Each typing of the check-in passage.
CREATE TABLE typings (
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    n          INTEGER NOT NULL,
    typed      BIGINT NOT NULL,
    outcome    TEXT NOT NULL,
    lost       INTEGER NOT NULL,
    rivals     INTEGER NOT NULL,
    keystrokes BYTEA NOT NULL,
    PRIMARY KEY (student_id, n)
);
CREATE INDEX typings_by_outcome ON typings (student_id, outcome, typed);
