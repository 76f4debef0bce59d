import sys

from lemmacheck.cli.main import main

sys.exit(main())
