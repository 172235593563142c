-- A job is one problem at one size on one GPU, under one version of the code and the compiler.
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY,
  problem TEXT NOT NULL,       -- A hash of what is computed.
  gpu TEXT NOT NULL,
  width INTEGER NOT NULL,
  height INTEGER NOT NULL,
  depth INTEGER NOT NULL,
  steps INTEGER NOT NULL,
  alignment INTEGER NOT NULL,  -- Of the rows, in bytes, up to 16.
  cache TEXT NOT NULL,         -- 'cold' or 'warm'.
  code_version TEXT NOT NULL,  -- A hash of the templates, or of a user's kernel.
  nvrtc_version TEXT NOT NULL,
  origin TEXT NOT NULL,        -- 'measured', or from another tuner's recording: 'replayed', 'imported'.
  name TEXT NOT NULL,          -- What the problem was last called.
  channels INTEGER,            -- Where the caller chose them, and not the config.
  architecture INTEGER NOT NULL,
  driver_version INTEGER NOT NULL,
  bytes INTEGER,               -- Read and written.
  copy_ms REAL,
  floor_ms REAL,
  plain_ms REAL,
  arithmetic_ms REAL,          -- A fixed kernel of multiply-adds, timed beside the winner.
  -- 'exact' for a stencil. For a user's kernel: 'reference-arguments', 'reference-kernel',
  -- 'default-configuration', or 'none', where 'correct' means only that a trial ran.
  validation TEXT NOT NULL DEFAULT 'exact',
  tuned_at TEXT NOT NULL,      -- UTC.
  UNIQUE (problem, gpu, width, height, depth, steps, alignment, cache, code_version, nvrtc_version,
          origin)
);

-- Every candidate that was tried, in order.
CREATE TABLE trials (
  id INTEGER PRIMARY KEY,
  job INTEGER NOT NULL REFERENCES jobs (id),
  configuration TEXT NOT NULL,  -- A JSON object with sorted keys.
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  time_ms REAL,                 -- Only if the status is 'correct'.
  spread REAL,
  registers INTEGER NOT NULL,
  spill_bytes INTEGER NOT NULL,
  shared_bytes INTEGER NOT NULL,
  code_hash TEXT NOT NULL,
  confirmed INTEGER NOT NULL,
  tried_at TEXT NOT NULL,       -- UTC.
  -- The job's values in the run that timed this trial. A later run may be on another card.
  run_copy_ms REAL,
  run_floor_ms REAL,
  run_arithmetic_ms REAL,
  run_driver_version INTEGER NOT NULL,
  UNIQUE (job, configuration)
);

-- A job's winner is the first in this order.
CREATE INDEX trials_by_rank ON trials (job, confirmed DESC, iif(confirmed, tried_at, '') DESC, time_ms)
  WHERE status = 'correct';
