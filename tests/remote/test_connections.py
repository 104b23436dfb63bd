"""Reaching a host and logging in, against real OpenSSH where that can show it."""

import asyncio
import os
import socket
import subprocess
import sys

import asyncssh
import pytest

from dsh_tui.remote.routes import route_to
from dsh_tui.remote.store import SavedHost, parse_target
from tests.support.ports import free_port
from tests.support.remote import Doorman, Person, eventually, failure_of, machines_with, own_server, save
from tests.support.sshd import USER, make_key, openssh


@pytest.fixture
async def machines():
    async with machines_with() as machines:
        yield machines


async def says(link, script="echo hello"):
    return (await link.connection.run(script)).stdout.strip()


def fingerprint_of(sshd, kind="ed25519"):
    return subprocess.check_output(["ssh-keygen", "-lf", sshd.folder / f"{kind}.pub"], text=True).split()[1]


CONFIG = """\
Include parts/*
Host one uno # a comment
  HostName %h.example
  User first
Host two
  ProxyJump one,me@other:2200
  ProxyCommand ignored
  HostKeyAlias shared
Host t* !two
  Port=2022
  ProxyCommand nc %h %p
Host LAB
  User upper
Host a,lab
  User comma
Host named
  Port ssh
Match host one.example
  Port 99
Host *
  User everyone
  Port 23
"""


@pytest.mark.needs("ssh")
@pytest.mark.parametrize(
    "name", ["one", "uno", "two", "three", "included", "unlisted", "LAB", "lab", "a", "named"]
)
async def test_a_host_resolves_as_openssh_resolves_it(home, machines, name):
    (parts := home / ".ssh" / "parts").mkdir(parents=True)
    (parts / "a").write_text("Host included\n  HostName 10.0.0.9\n  ForwardAgent yes\n")
    (file := home / ".ssh" / "config").write_text(CONFIG.replace("parts/", f"{parts}/"))
    told = subprocess.check_output(["ssh", "-G", "-F", file, name], text=True, stdin=subprocess.DEVNULL)
    theirs, ours = (
        dict(line.partition(" ")[::2] for line in told.splitlines()),
        route_to(name, SavedHost(name), [file], os.environ),
    )
    assert (ours.user, ours.host, str(ours.port)) == (theirs["user"], theirs["hostname"], theirs["port"])
    assert (ours.jump, ours.key_alias) == (theirs.get("proxyjump", ""), theirs.get("hostkeyalias", ""))
    assert bool(ours.command) == ("proxycommand" in theirs)
    assert bool(ours.get("ForwardAgent")) == (theirs["forwardagent"] == "yes")
    file.write_bytes(b"\xef\xbb\xbf" + CONFIG.replace("\n", "\r\n").encode() + b"# caf\xe9")
    assert route_to(name, SavedHost(name), [file], os.environ) == ours
    assert (await machines.refresh()).names == ["included", "one", "uno", "two", "LAB", "named"]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("me@box:2222", ("box", "me", 2222)),
        ("ssh://box", ("box", "", 0)),
        ("me@corp@[::1]:22", ("::1", "me@corp", 22)),
        ("fe80::1", ("fe80::1", "", 0)),
        *((bad, None) for bad in ("-oProxyCommand=x", "a;b", "$(x)@box", "box:0", "box:70000", "box:x", "")),
    ],
)
def test_a_target_is_read_and_holds_nothing_for_a_shell(text, parts):
    assert parse_target(text) == (parts and SavedHost(*parts))


async def test_everything_shares_one_connection(far, machines):
    names = ["far", "far", f"{USER}@127.0.0.1:{far.port}"]
    [link] = set(await asyncio.gather(*(machines.pool.connect(name, None) for name in names)))
    assert (await says(link, "echo $HOME ${SSH_AUTH_SOCK-no agent}"), far.line.calls) == (
        f"{far.home} no agent",
        1,
    )


async def test_a_chain_of_jump_hosts_closes_with_its_connection(home, sshd, machines):
    with openssh(home.parent / "jump", home) as jump:
        jump.name_it("gate")
        sshd.name_it("far", f"ProxyJump gate,{USER}@127.0.0.1:{jump.port}")
        link = await machines.pool.connect("far", None)
        assert (await says(link, "echo $HOME"), jump.line.calls) == (str(sshd.home), 2)
        link.close()
        await eventually(lambda: not jump.line.open and not sshd.line.open)


async def test_a_proxy_command_runs_in_a_shell_and_its_complaint_is_shown(sshd, machines):
    sshd.name_it("gate")
    own = f"-F /dev/null -i ~/.ssh/id_ed25519 -o UserKnownHostsFile={sshd.own_home}/.ssh/known_hosts"
    own = own.replace("~", str(sshd.own_home))
    sshd.name_it("far", f"ProxyCommand ssh {own} -p $((%p)) -W %h:%p 127.0.0.1")
    sshd.name_it("broken", "ProxyCommand sh -c 'echo no route >&2'")
    assert await says(await machines.pool.connect("far", None)) == "hello"
    assert await failure_of(machines.pool.connect("broken", None)) == "ProxyCommand failed: no route"


async def test_a_failure_names_its_step(far, machines, monkeypatch):
    async def test(**fields):
        return await failure_of(
            machines.pool.test("it", SavedHost(**{"host": "127.0.0.1", **fields}), Person())
        )

    closed = free_port()
    assert await test(port=closed) == f"TCP: 127.0.0.1:{closed} cannot be reached (Connection refused)."
    assert (await test(port=far.port, jump=f"127.0.0.1:{closed}")).startswith("Jump host 127.0.0.1:")
    assert (await test(port=closed, jump="far")).startswith("Jump host far: it cannot reach")
    assert (await test(port=far.direct_port)).startswith("Host key: ")
    assert (await test(port=far.port, user="nobody-at-all")).startswith("Login: it refused nobody-at-all.")
    assert "The key ~/none cannot be used" in await test(port=far.port, key="~/none")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "did not speak SSH in 1 s" in await test(port=mute.getsockname()[1], timeout=1)
    save("hosts", '[hosts.a]\nhost = "127.0.0.1"\njump = "a"')
    assert "in a circle" in await failure_of(machines.pool.connect("a", None))

    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert await test(host="box.invalid") == "DNS: box.invalid was not found (Name or service not known)."


@pytest.mark.parametrize("hashed", ["yes", "no"])
async def test_an_unknown_key_is_for_the_person_to_trust(home, sshd, machines, hashed):
    sshd.name_it("far", f"HashKnownHosts {hashed}", "HostKeyAlias nickname", known=False)
    (known := home / ".ssh" / "known_hosts").write_text("# no line end")
    assert "Only the user can trust it" in await failure_of(machines.pool.connect("far", None))
    assert "was not trusted" in await failure_of(machines.pool.connect("far", Person()))
    assert known.read_text() == "# no line end"
    await machines.pool.connect("far", person := Person(trusting=True))
    assert person.asked == [f"ssh-ed25519 {fingerprint_of(sshd)}"]
    assert ("|1|" in known.read_text()) == (hashed == "yes")
    assert sshd.keys[0] in subprocess.check_output(["ssh-keygen", "-F", "nickname", "-f", known], text=True)


async def test_any_known_key_will_do_and_a_changed_one_is_refused(home, sshd, machines):
    sshd.name_it("far", known=False)
    known, name, old = home / ".ssh" / "known_hosts", f"[127.0.0.1]:{sshd.port}", make_key(home / "old")
    known.write_text(f"{name} {old}\n")
    told = await failure_of(machines.pool.connect("far", person := Person(trusting=True)))
    assert fingerprint_of(sshd) in told
    assert asyncssh.import_public_key(old).get_fingerprint() in told
    assert person.asked == []
    for lines in ([f"{name} {sshd.keys[1]}"], ["damaged", f"{name} {old}", f"{name} {sshd.keys[0]}"]):
        known.write_text("\n".join(lines[-2:]) + "\n")
        subprocess.run(["ssh-keygen", "-q", "-H", "-f", known], check=True, capture_output=True)
        known.write_text(f"damaged\n{known.read_text()}")
        (link := await machines.pool.connect("far", None)).close()
        await link.closed
    known.write_text(f"{name} {sshd.keys[0]}\n@revoked * {sshd.keys[0]}\n")
    assert (await failure_of(machines.pool.connect("far", person))).startswith("Host key: refused")


@pytest.mark.parametrize("has_public_half", [True, False])
async def test_a_passphrase_is_asked_for_until_it_opens_the_key(home, sshd, machines, has_public_half):
    sshd.admit(make_key(home / "locked", passphrase="two words"))
    if not has_public_half:
        (home / "locked.pub").unlink()
    sshd.name_it("far", "IdentityFile ~/locked")
    assert "needs a password" in await failure_of(machines.pool.connect("far", None))
    await machines.pool.connect("far", person := Person("wrong", "two words"))
    assert person.asked == [
        "Passphrase of ~/locked, for far",
        "That did not open it. Passphrase of ~/locked, for far",
    ]
    assert machines.mask("a two words b") == "a [secret] b"


@pytest.mark.parametrize("forwards", [False, True])
async def test_the_agent_logs_in_and_is_forwarded_only_when_configured(home, sshd, forwards):
    sshd.name_it("far", *["ForwardAgent yes"] * forwards)
    environment = {"SSH_AUTH_SOCK": str(path := sshd.sockets / "agent")}
    agent = await asyncio.create_subprocess_exec("ssh-agent", "-D", "-a", path, stdout=subprocess.DEVNULL)
    try:
        await eventually(path.exists)
        await (
            await asyncio.create_subprocess_exec("ssh-add", "-q", home / ".ssh/id_ed25519", env=environment)
        ).wait()
        for key in (home / ".ssh").glob("id_*"):
            key.unlink()
        async with machines_with(**environment) as machines:
            assert (
                "ED25519" in await says(await machines.pool.connect("far", None), "ssh-add -l")
            ) == forwards
    finally:
        agent.terminate()
        await agent.wait()


@pytest.mark.server
async def test_a_password_is_asked_for_again_or_comes_from_the_environment(home, machines):
    async with own_server(home):
        assert "cancelled" in await failure_of(machines.pool.connect("own", Person()))
        assert "refused me" in await failure_of(machines.pool.connect("own", Person(*"abcdefg")))
        await machines.pool.connect("own", person := Person("wrong", Doorman.password))
        assert len(person.asked) == 2
        await machines.close()
        save("hosts", '[hosts.named]\nhost = "own"\nsecret = "env:DOOR"')
        async with machines_with(DOOR=Doorman.password) as others:
            assert others.mask(Doorman.password) == "[secret]"
            assert not (await others.pool.connect("named", None)).is_closed


class OneTime(asyncssh.SSHServer):
    def kbdint_auth_supported(self):
        return True

    def get_kbdint_challenge(self, *_):
        return "Token", "See your phone.", "", [("Code:", True)]

    def validate_kbdint_response(self, username, responses):
        return responses == ["123456"]


@pytest.mark.server
async def test_a_one_time_password_is_typed_once(home, machines):
    async with own_server(home, OneTime):
        person = Person("123456")
        await asyncio.gather(*(machines.pool.connect("own", person) for _ in range(3)))
        assert person.asked == ["Log in as me@own Token\nSee your phone.\nCode:"]
        await machines.close()


@pytest.mark.server
async def test_a_server_that_never_opens_a_channel_times_out(home, machines, monkeypatch):
    async with own_server(home, Doorman, "ConnectTimeout 1"):
        link = await machines.pool.connect("own", Person(Doorman.password))
        monkeypatch.setitem(asyncssh.SSHServerConnection._packet_handlers, 90, lambda *_: None)
        told = await asyncio.gather(*map(failure_of, (link.files(), link.sh())))
        assert told == ["own did not answer in 1 s."] * 2
        await machines.close()


async def test_a_wrong_record_is_named_without_its_value_and_the_rest_count(machines):
    path = save(
        "hosts",
        '# mine\n[hosts.a]\nhost = "x"\nsecret = "hunter2"\n[hosts.b]\nHost = "y" # why\nport = "22"\n',
    )
    assert (await machines.refresh()).hosts == {"b": SavedHost("y", port=22)}
    told = await failure_of(machines.pool.connect("a", None))
    assert "secret" in told
    assert "hunter2" not in told
    machines.store.hosts.save("c", SavedHost("y", "me"), instead_of="b")
    assert (await machines.refresh()).hosts == {"c": SavedHost("y", "me")}
    assert path.read_text().startswith('# mine\n[hosts.a]\nhost = "x"')


def test_listing_the_hosts_does_not_import_asyncssh():
    script = (
        "import sys, dsh_tui.view.app, dsh_tui.control.features.remote.tools.all;"
        "import dsh_tui.control.features.fleet.tools.all; sys.exit('asyncssh' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


async def test_times_tokens_and_a_tilde_that_names_nobody_are_read_as_openssh_reads_them(sshd, machines):
    sshd.name_it(
        "far",
        *("ConnectTimeout 1m30s", "ServerAliveInterval none", "IdentityFile ~.ssh/%k"),
        *('Match exec "test %n = far"', "IdentityFile ~/.ssh/id_ed25519"),
    )
    link = await machines.pool.connect("far", None)
    assert (link.route.timeout, await says(link)) == (90, "hello")


async def test_an_alias_keeps_its_own_settings(far, machines):
    far.name_it("same").name_it("other", "SetEnv LC_X=1", "RemoteCommand top")
    first, same, other = [await machines.pool.connect(name, None) for name in ("far", "same", "other")]
    assert (first is same, other.route.get("RemoteCommand")) == (True, "top")


async def test_the_configured_key_goes_before_the_many_in_an_agent(home, sshd):
    keys = [home / f"key{number}" for number in range(8)]
    sshd.admit([make_key(path) for path in keys][-1])
    sshd.name_it("far", f"IdentityFile {keys[-1]}")
    path = sshd.sockets / "agent"
    agent = await asyncio.create_subprocess_exec("ssh-agent", "-D", "-a", path, stdout=subprocess.DEVNULL)
    try:
        await eventually(path.exists)
        async with asyncssh.connect_agent(str(path)) as client:
            await client.add_keys(keys)
        async with machines_with(SSH_AUTH_SOCK=str(path)) as machines:
            assert await says(await machines.pool.connect("far", None)) == "hello"
    finally:
        agent.terminate()
        await agent.wait()


@pytest.mark.server
async def test_only_the_password_that_worked_is_a_secret_and_a_broken_host_keeps_its_variable(home, machines):
    async with own_server(home):
        await machines.pool.connect("own", Person("test", Doorman.password))
    assert machines.mask(f"test{Doorman.password}") == "test[secret]"
    save("hosts", '[hosts.a]\nport = "x"\nsecret = "env:DOOR"\n# secret = "env:PATH"')
    await machines.refresh()
    save("hosts", "")
    await machines.refresh()
    assert machines.secret_variables == ["DOOR"]


async def test_without_openssh_the_configuration_is_still_read(far, machines, monkeypatch):
    monkeypatch.setattr("dsh_tui.remote.ssh_config.find_program", lambda *_: None)
    assert await says(await machines.pool.connect("far", None)) == "hello"


async def test_a_mistake_is_named_as_openssh_names_it(far, machines):
    far.name_it("other", "Port nonsense")
    assert "~/.ssh/config line 7: Bad port 'nonsense'" in await failure_of(machines.pool.connect("far", None))
