import ray

from tests.libraries.no_ray import forbid_start

forbid_start(ray)
