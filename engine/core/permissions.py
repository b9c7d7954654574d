"""What a person on a team's server may do. Whoever runs a command or a laptop owns the folder, and may do it all."""

from enum import IntEnum

from engine.errors import InputError


class Forbidden(InputError):
    """The person's role does not allow this."""


class Role(IntEnum):
    """Each may do all that the one before may."""

    VIEWER = 1  # Reads and downloads
    AUDITOR = 2  # Adds files and casework
    ADMINISTRATOR = 3  # Deletes datasets, and restores casework

    @property
    def in_words(self) -> str:
        return f"{'a' if self is Role.VIEWER else 'an'} {self.name.lower()}"

    def require(self, needed: "Role") -> None:
        if self < needed:
            raise Forbidden(f"You are signed in as {self.in_words}, and only {needed.in_words} may do that.")
