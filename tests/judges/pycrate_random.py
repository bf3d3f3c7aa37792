"""Random values of the types in pycrate's NR RRC module."""

import random
from collections import Counter
from typing import Any


def bounds(constraint: Any) -> tuple[int, int]:
    """Give the least and the greatest number that a constraint allows."""
    return constraint.lb, constraint.ub


class Values:
    """Makes values from a seed, and prefers the names that it has used least."""

    def __init__(self, seed: int, density: float) -> None:
        """Each optional field is present with the probability `density`."""
        self.random = random.Random(seed)
        self.density = density
        self.uses: Counter[tuple[int, str]] = Counter()

    def least_used(self, owner: Any, names: list[str]) -> str:
        """Choose one of the names of a type."""
        name = min(
            names, key=lambda name: (self.uses[id(owner), name], self.random.random())
        )
        self.uses[id(owner), name] += 1
        return name

    def between(self, low: int, high: int) -> int:
        """Choose a number, and often one of the two ends."""
        return self.random.choice([low, high, self.random.randint(low, high)])

    def wants(self, name: str, field: Any) -> bool:
        """Say whether an optional field is present."""
        return self.random.random() < self.density

    def of(self, asn: Any) -> Any:
        """Make a value of a type."""
        match asn.TYPE:
            case "NULL":
                return 0
            case "BOOLEAN":
                return self.random.random() < 0.5
            case "INTEGER":
                return self.between(*bounds(asn._const_val))
            case "ENUMERATED":
                return self.least_used(asn._cont, list(asn._cont))
            case "BIT STRING":
                size = self.between(*bounds(asn._const_sz)) if asn._const_sz else 9
                return self.random.getrandbits(size), size
            case "OCTET STRING":
                size = (
                    asn._const_sz.lb
                    if asn._const_sz
                    else self.random.choice([8, 13, 130])
                )
                return self.random.randbytes(size)
            case "SEQUENCE OF":
                low, high = bounds(asn._const_sz)
                nests = asn._cont.TYPE in ("SEQUENCE", "CHOICE")
                count = self.between(low, min(high, low + 1 if nests else 256))
                return [self.of(asn._cont) for _ in range(count)]
            case "CHOICE":
                name = self.least_used(asn._cont, list(asn._cont))
                return name, self.of(asn._cont[name])
            case "SEQUENCE":
                return self.sequence(asn)
        return "text"

    def sequence(self, asn: Any) -> dict[str, Any]:
        """Make a sequence, with some of its additions."""
        fields = {}
        for name, field in asn._cont.items():
            is_optional = field._opt or field._def is not None
            if not is_optional or self.wants(name, field):
                fields[name] = self.of(field)
        return fields
