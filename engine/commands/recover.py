"""`claimscope recover`."""

from engine.commands.options import note


def recover() -> None:
    """Check the stored casework, and replace a damaged file by its automatic backup."""
    from engine.core.access_log import log_access
    from engine.workspace import Workspace

    workspace = Workspace.at()
    done = workspace.recover()
    if done:
        log_access(workspace, "recovered", "casework", "")
    note("\n".join(done) or "Nothing is damaged.")
