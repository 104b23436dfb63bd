"""A script for the model that tests fill in: a prompt that starts with a cue gets that cue's replies."""

from dsh_tui.demo.model import Reply

TITLE = "Scripted title"


class Playbook:
    def __init__(self):
        self.cues = {}
        self.requests = []
        self.script = None
        """In place of the cues."""
        self.side_requests, self.side_reply = [], Reply(TITLE)

    def on(self, cue, *replies):
        """Each reply answers one step. A list stands for the successive attempts at a step."""
        self.cues[cue] = replies

    def __call__(self, request):
        if self.script:
            return self.script(request)
        if request.is_side_call:
            self.side_requests.append(request)
            return self.side_reply
        self.requests.append(request)
        for text, replies_since in request.newest_first():
            for cue, replies in self.cues.items():
                if text.startswith(cue):
                    reply = replies[replies_since] if replies_since < len(replies) else Reply("ok")
                    if isinstance(reply, list):
                        return reply.pop(0) if len(reply) > 1 else reply[0]
                    return reply
        return Reply("ok")

    def heard(self, text):
        """Whether the newest request to the model holds this text anywhere."""
        return bool(self.requests) and text in str(self.requests[-1].body)


def call(name, **arguments):
    return Reply(tools=[(name, arguments)])


def bash(command, **arguments):
    return call("bash", command=command, description="Run it", **arguments)


def escalated(command, why="Needs the network."):
    return bash(command, sandbox_permissions="danger-full-access", justification=why)


def ask(*questions):
    return call("ask_user_question", questions=list(questions))


def question(key, text, *labels, multiple=False):
    options = {"options": [{"label": label} for label in labels]} if labels else {}
    return {"id": key, "question": text, "multi_select": multiple, **options}


def last_result(book):
    """What the model was told of its newest tool call."""
    blocks = [block for message in book.requests[-1].body["messages"] for block in message["content"]]
    return str([block for block in blocks if "tool_use_id" in block][-1]["content"])
