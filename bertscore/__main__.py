import sys

from bertscore.cli.main import main

sys.exit(main())
