"""Where the server reports what goes wrong."""

import logging

log = logging.getLogger("scopa_table")
