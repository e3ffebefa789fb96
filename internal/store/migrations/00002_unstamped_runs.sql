-- +goose Up
-- A run of the user's exact command under --job. Its log does not show that name, only the command's own identity.
CREATE TABLE IF NOT EXISTS sparktune_unstamped_runs (
    run_id     VARCHAR(36)  {exact} NOT NULL PRIMARY KEY,
    command_id VARCHAR(190) {exact} NOT NULL,
    started_ms BIGINT       NOT NULL,
    UNIQUE (command_id, started_ms, run_id),
    FOREIGN KEY (run_id) REFERENCES sparktune_runs (id) ON DELETE CASCADE
);
