from popup_broker.start import main

raise SystemExit(main())
