"""Storing and reading a service's key: in the system's keychain, or else in a file that only its owner can read."""

from contextlib import suppress
from datetime import UTC, datetime

from popup_broker.assistant.trouble import Trouble
from popup_protocol.storage import paths, service_keys
from popup_protocol.storage.service_keys import StoredKey
from popup_protocol.system import core_dumps
from popup_protocol.wire.assistant import KeyPlace

MOST_CHARACTERS = 8192


def record(service: str) -> StoredKey:
    """Return the record of where this service's key is stored. It is empty if the service has no key."""
    try:
        return service_keys.load(service).get(service, StoredKey())
    except (OSError, ValueError):
        raise Trouble(
            "keychain", f"{paths.assistant_key_file()} is damaged or unreadable. Store the key again."
        ) from None


def place(service: str) -> KeyPlace:
    found = record(service)
    return "keychain" if found.keychain else "file" if found.key else "none"


def read(found: StoredKey) -> str:
    """Return the key that the record refers to. May block while the keychain asks to be unlocked."""
    core_dumps.forbid()
    if not found.keychain:
        return found.key
    from keyring.core import load_keyring  # Imported late, because it is slow and local models need no key.

    try:
        key = load_keyring(found.keychain).get_password(paths.APP_NAME, found.account)
    except Exception as error:  # noqa: BLE001 - Each keyring backend has its own exception types.
        raise Trouble("keychain", f"The keychain says: {error}") from None
    if not key:
        raise Trouble("keychain", "The keychain no longer has it. Store it again.")
    return key


def store(service: str, key: str) -> KeyPlace:
    """Replace the service's key. An empty key removes the stored one."""
    core_dumps.forbid()
    key = key.strip().removeprefix("\ufeff")
    if len(key) > MOST_CHARACTERS or not all("!" <= character <= "~" for character in key):
        raise Trouble("keychain", f"A key is one word of at most {MOST_CHARACTERS} ASCII characters, and this is not.")
    stored = _readable_keys(service)
    old = stored.pop(service, StoredKey())
    if key:
        # Use a unique keychain account for each key, so that it never overwrites another service's key.
        stamp = datetime.now(UTC).isoformat()
        account = service_keys.account_for(f"{service} {stamp}".strip())
        keychain = _put_in_keychain(account, key)
        stored[service] = StoredKey(keychain=keychain, account=account, key="" if keychain else key, stamp=stamp)
    service_keys.save(stored)
    if old.account != stored.get(service, StoredKey()).account:
        _remove_from_keychain(old)
    return place(service)


def forget_all() -> None:
    for found in _readable_keys(service_keys.NO_SERVICE).values():
        _remove_from_keychain(found)
    service_keys.save({})


def _readable_keys(service: str) -> dict[str, StoredKey]:
    """Load the key records. Treat a damaged file as empty, so that storing a key repairs it."""
    try:
        return service_keys.load(service)
    except ValueError:
        return {}


def _put_in_keychain(account: str, key: str) -> str:
    """Store the key in the keychain. Return the backend's name, or "" if no backend works."""
    import keyring

    with suppress(Exception):
        backend = keyring.get_keyring()
        backend.set_password(paths.APP_NAME, account, key)
        # Read the key back, because a disabled keyring accepts a key without storing it.
        if backend.get_password(paths.APP_NAME, account) == key:
            return f"{type(backend).__module__}.{type(backend).__name__}"
    return ""


def _remove_from_keychain(found: StoredKey) -> None:
    if found.keychain:
        from keyring.core import load_keyring

        with suppress(Exception):
            load_keyring(found.keychain).delete_password(paths.APP_NAME, found.account)
