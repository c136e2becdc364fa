"""A scripted agent: speaks the protocol of the name that it is run by, and does what ~/script.json says."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

HOME = Path(os.environ["HOME"])
SESSION = "ses_0123-abcd"
EVENTS = {
    "claude": lambda text, error: [
        {"type": "system", "subtype": "api_retry"},
        {"type": "system", "subtype": "init", "session_id": SESSION},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Looking."}]}},
        {"type": "result", "subtype": "success", "is_error": error, "session_id": SESSION, "result": text},
    ],
    "codex": lambda text, error: [
        {"type": "thread.started", "thread_id": SESSION},
        {"type": "error", "message": "Reconnecting"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.failed", "error": {"message": text}} if error else {"type": "turn.completed"},
    ],
    "opencode": lambda text, error: [
        {"type": "step_start", "sessionID": SESSION},
        {"type": "error", "sessionID": SESSION, "error": {"name": "APIError", "data": {"message": text}}}
        if error
        else {"type": "text", "sessionID": SESSION, "part": {"text": text}},
    ],
}


def take_turn():
    script = json.loads((HOME / "script.json").read_text())
    number = len(list(HOME.glob("call-*.json")))
    seen = {str(path): path.read_text() for path in Path().rglob("*.py")}
    call = {"argv": sys.argv[1:], "prompt": sys.stdin.read(), "env": dict(os.environ), "files": seen}
    (HOME / f"call-{number}.json").write_text(json.dumps({**call, "cwd": os.getcwd()}))
    return script[min(number, len(script) - 1)]


def edit(files):
    for name, text in files.items():
        if text is None:
            os.unlink(name)
        else:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode())


def hang():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    (HOME / "pids.tmp").write_text(json.dumps([os.getpid(), child.pid]))
    (HOME / "pids.tmp").rename(HOME / "pids.json")
    time.sleep(600)


def flood():
    for stream in (sys.stderr, sys.stdout) * 6:
        print("x" * (1 << 20), file=stream, flush=True)


def main():
    turn = take_turn()
    edit(turn.get("write", {}))
    for name, target in turn.get("link", {}).items():
        os.symlink(target, name)
    manners = {
        "hang": hang,
        "flood": flood,
        "die": lambda: os.kill(os.getpid(), signal.SIGKILL),
        "mute": sys.exit,
    }
    manners.get(turn.get("then"), lambda: None)()
    text = turn.get("say", "All fixed; every gate passes.")
    events = EVENTS.get(Path(sys.argv[0]).name)
    lines = ["not {json", *map(json.dumps, events(text, turn.get("error", False)))] if events else [text]
    print(*lines, sep="\n")


main()
