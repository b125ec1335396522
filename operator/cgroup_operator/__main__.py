"""The operator's command."""

import logging
import os
import sys

import uvloop

from cgroup_operator.runtime import main
from cgroup_operator.runtime.settings import Settings

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("kopf.objects").setLevel(logging.WARNING)  # It logs every event that is handled.
    uninstalling = sys.argv[1:] == ["uninstall"]
    if uninstalling:  # Helm shows the hook's log, in which what is left must stand out.
        logging.getLogger().setLevel(logging.ERROR)
    settings = Settings.model_validate_json(os.environ["SETTINGS"])
    uvloop.run(
        main.run(settings.model_copy(update={"extender": False} if uninstalling else {}), uninstalling=uninstalling)
    )
