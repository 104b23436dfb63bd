# For --no-session. DSH cannot delete a session, so everything about one goes to a folder that we delete.

- id: session-persistence-jsonl
  config:
    root: !!js process.env.DSH_TUI_SCRATCH + '/sessions'
- id: storage-json
  config:
    root: !!js process.env.DSH_TUI_SCRATCH + '/storages'
- id: attachment-local
  config:
    dshHome: !!js process.env.DSH_TUI_SCRATCH
- id: spill-local
  config:
    root: !!js process.env.DSH_TUI_SCRATCH + '/spill'
