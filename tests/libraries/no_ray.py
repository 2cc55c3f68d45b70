"""Ray asks cloud metadata addresses about the machine when it starts, so no test may start it."""


class RayStarted(BaseException):
    """No Exception, because RLlib catches those and tries again."""


def refuse(*_, **__):
    raise RayStarted("Something tried to start Ray. Use an EnvRunner and a LearnerGroup instead.")


def forbid_start(ray):
    """Ray starts itself through `ray.init` too, and every kind of start makes a Node."""
    ray.init = ray._private.worker.init = ray._private.node.Node.__init__ = refuse
