import sys

from mammoview.cli.main import main

sys.exit(main())
