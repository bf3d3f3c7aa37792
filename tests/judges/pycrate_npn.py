"""Prints, for each SIB1 in hex on stdin, the non-public networks that pycrate finds in it."""

import sys
from typing import Any

from pycrate_asn1dir import RRCNR


def identities(info: dict[str, Any]) -> list[str]:
    # A PLMN with no MCC takes that of the one before it.
    mcc: list[int] = []
    for entry in info["plmn-IdentityInfoList"]:
        for plmn in entry["plmn-IdentityList"]:
            mcc = plmn.get("mcc", mcc)
    found = []
    for entry in info.get("npn-IdentityInfoList-r16", []):
        tac, cell = entry["trackingAreaCode-r16"][0], entry["cellIdentity-r16"][0]
        reserved = str(entry["cellReservedForOperatorUse-r16"] == "reserved").lower()
        for _, identity in entry["npn-IdentityList-r16"]:
            plmn = identity["plmn-Identity-r16"]
            mcc = plmn.get("mcc", mcc)
            name = "".join(map(str, [*mcc, "-", *plmn["mnc"]]))
            groups = identity.get("cag-IdentityList-r16", [])
            ids = [f"Cag({group['cag-Identity-r16'][0]})" for group in groups]
            ids += [f"Nid({nid[0]})" for nid in identity.get("nid-List-r16", [])]
            found += [f"{name}/{one}/{tac}/{cell}/{reserved}" for one in ids]
    return found


def main() -> None:
    message = RRCNR.NR_RRC_Definitions.BCCH_DL_SCH_Message
    for line in sys.stdin:
        message.from_uper(bytes.fromhex(line))
        sib1 = message.get_val()["message"][1][1]
        print(*identities(sib1["cellAccessRelatedInfo"]))


if __name__ == "__main__":
    main()
