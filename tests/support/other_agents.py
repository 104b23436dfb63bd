"""A home and a project as the user of other agents has them."""

import json


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def move_in_from_all(home, project):
    write(home / ".claude/CLAUDE.md", "Be brief. @~/style.md\n")
    write(home / ".claude/commands/fix.md", "Fix $ARGUMENTS")
    write(home / ".claude/agents/tester.md", "You test.")
    front = "name: PDF Tools\r\ndescription: Use when: a PDF is named\r\ndisable-model-invocation: True"
    write(home / ".claude/skills/pdf/SKILL.md", f"\ufeff---\r\n{front}\r\n---\r\nFill the form.")
    write(home / ".claude/skills/pdf/scripts/fill.py", "pass")
    servers = {
        "files": {"type": "stdio", "command": "npx", "args": ["files"], "env": {"KEY": "${KEY}"}},
        "old": {"type": "sse", "url": "https://old.test/sse"},
    }
    own = {str(project): {"mcpServers": {"db": {"command": "db-server"}}}}
    write(home / ".claude.json", {"mcpServers": servers, "projects": own})
    permissions = {"allow": ["Bash(npm run test:*)", "Bash(python:*)"], "deny": ["Read(./.env)"]}
    write(home / ".claude/settings.json", {"permissions": permissions, "hooks": {"Stop": [{}]}})
    write(
        project / ".claude/settings.json",
        {"permissions": {"allow": ["Bash(curl:*)"], "deny": ["Bash(terraform *)"]}},
    )
    write(project / ".claude/settings.local.json", {"permissions": {"allow": ["Bash(make:*)"]}})

    write(home / ".codex/AGENTS.md", "Be long.")
    write(home / ".codex/prompts/draft.md", "Draft $1")
    write(
        home / ".codex/config.toml",
        '[mcp_servers.docs]\nurl = "https://docs.test/mcp"\nbearer_token_env_var = "DOCS"',
    )
    write(
        home / ".codex/rules/default.rules",
        'prefix_rule(pattern=["cargo", ["build", "test"]], decision="allow")',
    )

    write(project / ".opencode/commands/test.md", "Run the tests")
    write(
        home / ".config/opencode/opencode.jsonc",
        """{
          // Mine
          "mcp": {"lint": {"type": "local", "command": ["bun", "x", "lint"],
                           "environment": {"A": "{env:B}"}, "enabled": false}},
          "permission": {"bash": {"*": "ask", "git push *": "ask"}, "webfetch": "deny",},
        }""",
    )
