-- Written in the SQL that SQLite, MySQL and PostgreSQL share: ids come from the program, times are
-- Unix milliseconds, and what is never searched by is a JSON document.

-- +goose Up
CREATE TABLE jobs (
    id         VARCHAR(190) NOT NULL PRIMARY KEY,
    name       VARCHAR(400) NOT NULL,
    created_ms BIGINT       NOT NULL,
    document   TEXT         NOT NULL
);
CREATE INDEX jobs_by_name ON jobs (name);

-- The id of a job that was merged into another, which now answers to both.
CREATE TABLE merged_jobs (
    id     VARCHAR(190) NOT NULL PRIMARY KEY,
    job_id VARCHAR(190) NOT NULL,
    FOREIGN KEY (job_id) REFERENCES jobs (id)
);
CREATE INDEX merged_jobs_by_job ON merged_jobs (job_id);

CREATE TABLE searches (
    id          VARCHAR(36)  NOT NULL PRIMARY KEY,
    job_id      VARCHAR(190) NOT NULL,
    finished_ms BIGINT,
    document    TEXT         NOT NULL,
    FOREIGN KEY (job_id) REFERENCES jobs (id)
);
CREATE INDEX searches_by_job ON searches (job_id, id);

CREATE TABLE runs (
    id             VARCHAR(36)      NOT NULL PRIMARY KEY,
    job_id         VARCHAR(190)     NOT NULL,
    search_id      VARCHAR(36),
    started_ms     BIGINT           NOT NULL,
    outcome        VARCHAR(16)      NOT NULL,
    seconds        DOUBLE PRECISION NOT NULL,
    -- The cost that its findings could save; NULL for an experiment or a run that did not succeed.
    likely_saving  DOUBLE PRECISION,
    document       TEXT             NOT NULL,
    FOREIGN KEY (job_id) REFERENCES jobs (id),
    FOREIGN KEY (search_id) REFERENCES searches (id)
);
CREATE INDEX runs_by_job ON runs (job_id, started_ms);
CREATE INDEX runs_by_search ON runs (search_id, id);

CREATE TABLE recommendations (
    id           VARCHAR(36)  NOT NULL PRIMARY KEY,
    job_id       VARCHAR(190) NOT NULL,
    withdrawn_ms BIGINT,
    document     TEXT         NOT NULL,
    FOREIGN KEY (job_id) REFERENCES jobs (id)
);
CREATE INDEX recommendations_by_job ON recommendations (job_id, id);

-- The logs that import has read, or is reading. All three names are digests.
CREATE TABLE logs (
    source         VARCHAR(32) NOT NULL,
    id             VARCHAR(32) NOT NULL,
    -- What the log was like when it was read or claimed.
    version        VARCHAR(32) NOT NULL,
    -- NULL while it is only claimed.
    read_ms        BIGINT,
    -- The first and last start among its runs that were left out for their time.
    left_first_ms  BIGINT,
    left_last_ms   BIGINT,
    PRIMARY KEY (source, id)
);
