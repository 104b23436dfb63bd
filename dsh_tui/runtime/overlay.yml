# Laid over DSH's `web` profile, the only one with the whole session API.
# DSH ignores an id that it does not know; a test holds these against its default rows.

- insert:
    - {id: dsh-tui-bridge, name: ./plugin/bridge.mjs}

# A row in the user's own profile would beat the command-line flags.
- {id: webserver, config: {host: 127.0.0.1, port: 0}}
- {id: session-query-sqlite, config: {path: ':memory:', openAt: first-search}}

# It would silently stop at 50,000.
- {id: file-reference-local, config: {maxEntries: 1000000}}

# These would tell the model that it speaks through a browser.
- {id: web-runtime, config: {openBrowser: false, printUrl: true, surfaceContext: false}}
- {id: harness-dev-context, disabled: true}

# Its store is last-write-wins across processes, so two windows would lose reminders.
- {id: schedule, disabled: true}

# It runs `git add --all` outside the sandbox, and with it any program that the repository names.
- {id: workspace-changes, disabled: true}

# They fail to import from the wheel.
- {id: office-to-pdf, disabled: true}
- {id: workspace-controller, disabled: true}

# Only a browser has a use for the rest.
- {id: directory-picker, disabled: true}
- {id: session-log-download, disabled: true}
- {id: open-in-app, disabled: true}
- {id: client-hmr, disabled: true}
- {id: modules, disabled: true}
- {id: cordis-client-runner, disabled: true}
- {id: locale, disabled: true}
- {id: shortcuts, disabled: true}
- {id: resources, disabled: true}
- {id: terminal-controller, disabled: true}
- {id: ui-agent-preset, disabled: true}
- {id: ui-approval, disabled: true}
- {id: ui-attachment, disabled: true}
- {id: ui-brand-official, disabled: true}
- {id: ui-chat, disabled: true}
- {id: ui-commands, disabled: true}
- {id: ui-conversation, disabled: true}
- {id: ui-cordis, disabled: true}
- {id: ui-deepseek-model-label-1017, disabled: true}
- {id: ui-deliverables, disabled: true}
- {id: ui-goal, disabled: true}
- {id: ui-input-trigger, disabled: true}
- {id: ui-jobs, disabled: true}
- {id: ui-layout, disabled: true}
- {id: ui-message-feedback, disabled: true}
- {id: ui-model-selection, disabled: true}
- {id: ui-open-in-app, disabled: true}
- {id: ui-permission, disabled: true}
- {id: ui-plan, disabled: true}
- {id: ui-plugin-manager, disabled: true}
- {id: ui-reference, disabled: true}
- {id: ui-renderer, disabled: true}
- {id: ui-schedule, disabled: true}
- {id: ui-secret-mask, disabled: true}
- {id: ui-session, disabled: true}
- {id: ui-settings, disabled: true}
- {id: ui-settings-account, disabled: true}
- {id: ui-settings-agent-loop, disabled: true}
- {id: ui-settings-general, disabled: true}
- {id: ui-settings-models, disabled: true}
- {id: ui-settings-plugin-inventory, disabled: true}
- {id: ui-settings-plugins, disabled: true}
- {id: ui-settings-session-log, disabled: true}
- {id: ui-settings-shell, disabled: true}
- {id: ui-settings-subagent, disabled: true}
- {id: ui-settings-web-search, disabled: true}
- {id: ui-shortcuts, disabled: true}
- {id: ui-sidebar, disabled: true}
- {id: ui-sidebar-browser, disabled: true}
- {id: ui-sidebar-documentpreview, disabled: true}
- {id: ui-sidebar-files, disabled: true}
- {id: ui-sidebar-right, disabled: true}
- {id: ui-sidebar-terminal, disabled: true}
- {id: ui-skill, disabled: true}
- {id: ui-subagent, disabled: true}
- {id: ui-theme, disabled: true}
- {id: ui-tool, disabled: true}
- {id: ui-trajectory, disabled: true}
- {id: ui-user-questions, disabled: true}
- {id: ui-workflow-run, disabled: true}
- {id: ui-workspace, disabled: true}
