"""Puts the base template in the machine's cache, so that no server's first start waits for it."""

import os
import sys
import tempfile

from forkyard.config import SetupError, config
from forkyard.privileges import use_system_path
from forkyard.progress import progress
from workers.images import templates

if __name__ == "__main__":
    use_system_path()
    os.umask(0o077)
    config().cache_dir.mkdir(parents=True, exist_ok=True)
    # Beside the cache, so that installing the image there is a link and not a copy.
    with tempfile.TemporaryDirectory(dir=config().cache_dir) as unused_data_dir:
        os.environ["FORKYARD_DATA_DIR"] = unused_data_dir
        config.cache_clear()
        try:
            with progress("Building the base template") as report:
                templates.install(templates.Recipe.built_in("base"), report)
        except SetupError as problem:
            sys.exit(f"forkyard: {problem}")
