"""Encode random dedicated NR RRC messages with pycrate, and say what an audit must find in each.

The argument is how many to make of each kind that carries fields. One line of JSON goes to stdout
for each: its `channel`, its `hex`, and the `message` as src/rrc/ names its parts, which is null for
a critical extension that Release 18 leaves open.
"""

import json
import sys
from typing import Any

from pycrate_asn1dir import RRCNR
from pycrate_random import Values

DEFINITIONS = RRCNR.NR_RRC_Definitions
CHANNELS = {
    "UlCcch": DEFINITIONS.UL_CCCH_Message,
    "UlCcch1": DEFINITIONS.UL_CCCH1_Message,
    "DlCcch": DEFINITIONS.DL_CCCH_Message,
    "UlDcch": DEFINITIONS.UL_DCCH_Message,
    "DlDcch": DEFINITIONS.DL_DCCH_Message,
}
BARE = {
    "rrcReject": "Reject",
    "securityModeComplete": "SecurityModeComplete",
    "securityModeFailure": "SecurityModeFailure",
    "rrcReconfigurationComplete": "ReconfigurationComplete",
    "rrcReestablishmentRequest": "Reestablishment",
    "rrcReestablishment": "Reestablishment",
    "rrcReestablishmentComplete": "Reestablishment",
    "rrcResumeRequest": {"Resume": {"nas": None}},
    "rrcResumeRequest1": {"Resume": {"nas": None}},
    "rrcResume": {"Resume": {"nas": None}},
}
# How many times the given number is made of each.
WEIGHTS = {
    "rrcSetupRequest": 1,
    "rrcSetup": 1,
    "rrcSetupComplete": 1,
    "rrcResumeComplete": 1,
    "ulInformationTransfer": 1,
    "dlInformationTransfer": 1,
    "securityModeCommand": 1,
    "rrcRelease": 1,
    "rrcReconfiguration": 10,
}
# The standard's largest types, which follow all that is read.
LEFT_OUT = {"spCellConfigDedicated", "sCellToAddModList", "spCellConfigCommon"}
Fields = dict[str, Any]


class Messages(Values):
    """Values whose `masterCellGroup` holds a cell group."""

    cell_group: Fields

    def wants(self, name: str, field: Any) -> bool:
        """Leave out most of what later releases added, which is far larger than the rest."""
        if name in LEFT_OUT:
            return False
        if name[-4:-2] == "-r" or name[-6:-3] == "-v1":
            return self.random.random() < 0.04
        return super().wants(name, field)

    def of(self, asn: Any) -> Any:
        """Fill the cell group, and seldom choose a critical extension that is left open."""
        if asn._name == "masterCellGroup":
            self.cell_group = self.of(DEFINITIONS.CellGroupConfig)
            return DEFINITIONS.CellGroupConfig.to_uper(self.cell_group)
        if asn._name == "criticalExtensions" and self.random.random() < 0.95:
            name = next(iter(asn._cont))
            return name, self.of(asn._cont[name])
        return super().of(asn)


def chosen(fields: Fields, name: str, alternative: str) -> Any:
    """Give the value of a choice, if it is present and has chosen `alternative`."""
    which, value = fields.get(name, (None, None))
    return value if which == alternative else None


def nas(content: bytes | None, message: bytes) -> Fields | None:
    """Find a NAS message, which is random and so stands once, among the bits of its carrier."""
    if content is None:
        return None
    needle, haystack = (
        "".join(f"{byte:08b}" for byte in part) for part in (content, message)
    )
    return {"bytes": list(content), "bit": haystack.index(needle)}


def algorithms(config: Fields | None) -> Fields | None:
    """Give the numbers of the two algorithms."""
    if config is None:
        return None
    numbers = {f"n{kind}a{number}": number for kind in "ei" for number in range(4)}
    numbers |= {f"spare{number}": 8 - number for number in range(1, 5)}
    return {
        "cipher": numbers[config["cipheringAlgorithm"]],
        "integrity": numbers.get(config.get("integrityProtAlgorithm", "")),
    }


def drb(fields: Fields) -> Fields:
    """Describe one DRB-ToAddMod."""
    sdap, pdcp = (
        chosen(fields, "cnAssociation", "sdap-Config"),
        fields.get("pdcp-Config"),
    )
    if sdap is not None:
        sdap = {
            "pdu_session": sdap["pdu-Session"],
            "header_ul": sdap["sdap-HeaderUL"] == "present",
            "header_dl": sdap["sdap-HeaderDL"] == "present",
        }
    if pdcp is not None:
        data, sizes = pdcp.get("drb", {}), {"len12bits": 12, "len18bits": 18}
        pdcp = {
            "sn_bits_ul": sizes.get(data.get("pdcp-SN-SizeUL")),
            "sn_bits_dl": sizes.get(data.get("pdcp-SN-SizeDL")),
            "integrity": "integrityProtection" in data,
            "ciphering_disabled": "cipheringDisabled" in pdcp,
            "header_compression": "drb" in pdcp
            and data["headerCompression"][0] != "notUsed",
        }
    again = "reestablishPDCP" in fields
    return {
        "id": fields["drb-Identity"],
        "sdap": sdap,
        "reestablish_pdcp": again,
        "pdcp": pdcp,
    }


def rlc_bearer(fields: Fields) -> Fields:
    """Describe one RLC-BearerConfig."""
    serves, rlc = None, None
    if "servedRadioBearer" in fields:
        kind, number = fields["servedRadioBearer"]
        serves = {kind[:3].title(): number}
    if "rlc-Config" in fields:
        mode, sides = fields["rlc-Config"]
        rlc = {"acknowledged": mode == "am", "sn_bits_ul": None, "sn_bits_dl": None}
        for side, config in sides.items():
            if "sn-FieldLength" in config:
                rlc[f"sn_bits_{side[:2]}"] = int(
                    config["sn-FieldLength"].removeprefix("size")
                )
    lcid, again = fields["logicalChannelIdentity"], "reestablishRLC" in fields
    return {"lcid": lcid, "serves": serves, "reestablish": again, "rlc": rlc}


def configuration(
    first: Fields, later: Fields, values: Messages, message: bytes
) -> Fields:
    """Describe an RRCSetup or an RRCReconfiguration."""
    bearers = first.get("radioBearerConfig", {})
    security = bearers.get("securityConfig", {})
    group = values.cell_group if "masterCellGroup" in later else {}
    return {
        "nas": [
            nas(content, message)
            for content in later.get("dedicatedNAS-MessageList", [])
        ],
        "srbs": [
            {"id": srb["srb-Identity"], "reestablish_pdcp": "reestablishPDCP" in srb}
            for srb in bearers.get("srb-ToAddModList", [])
        ],
        "drbs": [drb(fields) for fields in bearers.get("drb-ToAddModList", [])],
        "released_drbs": bearers.get("drb-ToReleaseList", []),
        "algorithms": algorithms(security.get("securityAlgorithmConfig")),
        "secondary_key": security.get("keyToUse") == "secondary",
        "key_update": "masterKeyUpdate" in later,
        "full": "fullConfig" in later,
        "handover": "reconfigurationWithSync" in group.get("spCellConfig", {}),
        "rlc_bearers": [
            rlc_bearer(fields) for fields in group.get("rlc-BearerToAddModList", [])
        ],
        "released_lcids": group.get("rlc-BearerToReleaseList", []),
    }


def expected(name: str, body: Fields, values: Messages, message: bytes) -> Any:
    """Describe any message."""
    if name not in WEIGHTS:
        return BARE.get(name, {"Other": name})
    if name == "rrcSetupRequest":
        kind, (identity, _) = body[name]["ue-Identity"]
        return {
            "SetupRequest": {
                "Random" if kind == "randomValue" else "TmsiPart1": identity
            }
        }
    fields = chosen(body, "criticalExtensions", name)
    if fields is None:
        return None
    carried = {"nas": nas(fields.get("dedicatedNAS-Message"), message)}
    match name:
        case "rrcSetup":
            return {"Setup": configuration(fields, fields, values, message)}
        case "rrcReconfiguration":
            later = fields.get("nonCriticalExtension", {})
            return {"Reconfiguration": configuration(fields, later, values, message)}
        case "rrcSetupComplete":
            tmsi = None
            if "ng-5G-S-TMSI-Value" in fields:
                _, (number, size) = fields["ng-5G-S-TMSI-Value"]
                tmsi = {"Whole" if size == 48 else "Part2": number}
            plmn = fields["selectedPLMN-Identity"]
            return {"SetupComplete": {"selected_plmn": plmn, "tmsi": tmsi} | carried}
        case "securityModeCommand":
            config = fields["securityConfigSMC"]["securityAlgorithmConfig"]
            return {"SecurityModeCommand": algorithms(config)}
        case "rrcRelease":
            return {"Release": {"suspend": "suspendConfig" in fields}}
    return {"Resume" if name == "rrcResumeComplete" else "InformationTransfer": carried}


def main() -> None:
    """Make each kind of message on each channel."""
    values = Messages(seed=1, density=0.6)
    for channel, encoder in CHANNELS.items():
        for name, asn in encoder._cont["message"]._cont["c1"]._cont.items():
            for _ in range(int(sys.argv[1]) * WEIGHTS.get(name, 0) or 1):
                body = values.of(asn)
                message = encoder.to_uper({"message": ("c1", (name, body))})
                found = expected(name, body, values, message)
                print(
                    json.dumps(
                        {"channel": channel, "hex": message.hex(), "message": found}
                    )
                )


if __name__ == "__main__":
    main()
