from popup_broker.cli import main

raise SystemExit(main())
