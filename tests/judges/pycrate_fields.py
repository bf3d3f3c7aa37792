"""Say what pycrate's NR RRC decoder finds in each MIB and SIB1.

Each line of stdin holds a wrapped message in hex, and the argument is a number of random ones to
add. For each, one line of JSON goes to stdout: its `hex`, and its `value` by ITU-T X.697.
"""

import json
import sys
from typing import Any

from pycrate_asn1dir import RRCNR
from pycrate_random import Values

DEFINITIONS = RRCNR.NR_RRC_Definitions
MIB_BYTES = 3
MAX_BYTES = 4000


def fields(message: bytes) -> Any:
    """Decode a message, and return the fields of its MIB or SIB1."""
    is_mib = len(message) == MIB_BYTES
    decoder = (
        DEFINITIONS.BCCH_BCH_Message if is_mib else DEFINITIONS.BCCH_DL_SCH_Message
    )
    decoder.from_uper(message)
    chosen = json.loads(decoder.to_jer())["message"]
    return chosen["mib"] if is_mib else chosen["c1"]["systemInformationBlockType1"]


class Broadcasts(Values):
    """Values in which each PLMN has its MCC, as the first one must."""

    def wants(self, name: str, field: Any) -> bool:
        """Favour the fields that lead to others, so that the deepest are reached."""
        leads_on = field.TYPE in ("SEQUENCE", "CHOICE") and self.random.random() < 0.4
        return name == "mcc" or leads_on or super().wants(name, field)


def random_messages(count: int) -> list[bytes]:
    """Encode `count` SIB1s, and a few MIBs."""
    values = Broadcasts(seed=1, density=0.4)
    messages: list[bytes] = []
    while len(messages) < count:
        sib1 = ("c1", ("systemInformationBlockType1", values.of(DEFINITIONS.SIB1)))
        message = DEFINITIONS.BCCH_DL_SCH_Message.to_uper({"message": sib1})
        if len(message) <= MAX_BYTES:
            messages.append(message)
    for _ in range(count // 10):
        mib = ("mib", values.of(DEFINITIONS.MIB))
        messages.append(DEFINITIONS.BCCH_BCH_Message.to_uper({"message": mib}))
    return messages


def main() -> None:
    """Decode the given messages, and then the random ones."""
    given = [bytes.fromhex(line) for line in sys.stdin]
    for message in given + random_messages(int(sys.argv[1])):
        print(json.dumps({"hex": message.hex(), "value": fields(message)}))


if __name__ == "__main__":
    main()
