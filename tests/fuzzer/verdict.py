"""How a program has fared on a back end."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Verdict:
    """`fault` names the kind of difference, if there is one. `notes` say what the trial has reached."""

    fault: str | None = None
    detail: str = ""
    notes: frozenset[str] = frozenset()

    @classmethod
    def of(cls, *notes, detail=""):
        return cls(None, detail, frozenset(notes))

    def __or__(self, later):
        """Both, with the first fault."""
        detail = self.detail if self.fault else later.detail or self.detail
        return Verdict(self.fault or later.fault, detail, self.notes | later.notes)
