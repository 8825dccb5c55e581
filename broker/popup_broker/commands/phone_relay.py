"""`popup-mcp phone relay`, the phone's web server. It is kept out of phone.py, whose imports it does not need."""

import argparse

from popup_broker.web.relay import serve


def relay(flags: argparse.Namespace) -> int:
    return serve()
