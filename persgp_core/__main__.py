from persgp_core.cli import main

raise SystemExit(main())
