"""`popup-mcp assistant`. Each subcommand imports only what it needs, because the libraries are slow to load."""

import argparse
import os
import sys
from collections.abc import Coroutine
from typing import Any

from popup_protocol import UserFacingError
from popup_protocol.storage import paths


def ask(flags: argparse.Namespace) -> int:
    from popup_protocol.storage import settings

    loaded = settings.load()
    if not loaded.settings.assistant.is_on:
        advice = f"Set `base_url` and `model` under [assistant] in {paths.settings_file()}."
        raise UserFacingError(f"The assistant is off until a model is configured. {loaded.problem or advice}")
    if not (text := " ".join(flags.text).strip()):
        raise UserFacingError("The question is empty.")
    from popup_broker.assistant.terminal import Terminal

    return _run_and_exit(Terminal().ask(text))


def key(flags: argparse.Namespace) -> int:
    import getpass

    from popup_broker.assistant import keys
    from popup_protocol.storage import settings

    if flags.forget:
        keys.forget_all()
        print("No key is stored now.")
        return 0
    loaded = settings.load()
    if loaded.problem:
        raise UserFacingError(f"A key belongs to the service in the settings, so mend them first. {loaded.problem}")
    service = loaded.settings.assistant.service
    if sys.stdin.isatty():
        text = getpass.getpass(f"The key for {service or 'the service'}: ")
    else:
        text = sys.stdin.buffer.read(2 * keys.MOST_CHARACTERS).decode("utf-8-sig", "replace")
    if not text.strip():
        raise UserFacingError("No key came on stdin, so nothing was changed. To remove the key, add --forget.")
    place = keys.store(service, text)
    in_file = f"No keychain is available, so the key is in a file that only you can read: {paths.assistant_key_file()}"
    print("The key is in the system's keychain." if place == "keychain" else in_file)
    print(f"It is sent only to {service or 'the first service that you set'}.")
    return 0


def clear(flags: argparse.Namespace) -> int:
    from popup_protocol.storage.conversation import Session, save_draft

    Session().clear()
    save_draft("")
    print("The conversation has been cleared.")
    return 0


def serve(flags: argparse.Namespace) -> int:
    from popup_broker.assistant.process import Process

    return _run_and_exit(Process().run())


def tools(flags: argparse.Namespace) -> int:
    from popup_broker.assistant.builtin.server import serve

    return _run_and_exit(serve())


def reap(flags: argparse.Namespace) -> int:
    from popup_broker.assistant.reaper import reap

    # The assistant holds the other end of stdin, so this read returns when the assistant ends.
    sys.stdin.buffer.read()
    reap(flags.mark)
    return 0


def _run_and_exit(work: Coroutine[Any, Any, int | None]) -> int:
    import asyncio

    try:
        code = asyncio.run(work) or 0
    except KeyboardInterrupt:
        code = 130
    # Exit at once, because a normal exit fails while a thread is blocked on stdin. Output is already flushed.
    os._exit(code)
