"""Execution of source code as if it were the user's script or notebook cell."""


def execute_as_main(source):
    """Execute `source` in a new `__main__` namespace, and return that namespace."""
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace
