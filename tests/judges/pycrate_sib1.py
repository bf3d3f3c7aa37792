"""Judge signed SIB1s with pycrate's NR RRC decoder.

Each line of stdin holds an unsigned message and its signed form, in hex. For each, one line goes
to stdout: the content of lateNonCriticalExtension if every other field is unchanged.
"""

import sys
from typing import Any

from pycrate_asn1dir import RRCNR


def fields(message: str) -> dict[str, Any]:
    """Decode a BCCH-DL-SCH-Message, and return the fields of its SIB1."""
    decoder = RRCNR.NR_RRC_Definitions.BCCH_DL_SCH_Message
    decoder.from_uper(bytes.fromhex(message))
    _, (_, sib1) = decoder.get_val()["message"]
    return dict(sib1)


def main() -> None:
    """Compare each pair of messages."""
    for line in sys.stdin:
        unsigned, signed = map(fields, line.split())
        block: bytes = signed.pop("lateNonCriticalExtension")
        print(block.hex() if signed == unsigned else "changed")


if __name__ == "__main__":
    main()
