import os

import ray

from tests.libraries.no_ray import forbid_start

forbid_start(ray)
# Hugging Face's libraries read this when they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
