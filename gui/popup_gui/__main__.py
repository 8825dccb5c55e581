from popup_gui.cli import main

raise SystemExit(main())
