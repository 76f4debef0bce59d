import sys

from lemmacheck.cli import main

sys.exit(main())
