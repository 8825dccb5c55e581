"""What only Qt can tell `popup-mcp doctor`, as one line of JSON."""

import json
import logging
import os

from popup_gui.startup import qt


def probe() -> int:
    logging.disable()
    application = qt.application()
    from PySide6.QtCore import qVersion
    from PySide6.QtGui import QFontDatabase
    from PySide6.QtWidgets import QSystemTrayIcon

    facts = {
        "qt": qVersion(),
        "platform": application.platformName(),
        "tray": QSystemTrayIcon.isSystemTrayAvailable(),
        "chineseFont": bool(QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese)),
        "inputMethod": os.environ.get("QT_IM_MODULE", ""),
    }
    print(json.dumps(facts))
    return 0
