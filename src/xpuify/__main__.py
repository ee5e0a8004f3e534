from xpuify.cli import main

raise SystemExit(main())
