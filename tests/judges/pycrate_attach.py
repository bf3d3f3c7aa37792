"""Writes captures of attaches that no public capture shows, into the directory that is named.

pycrate encodes NGAP and RRC, and the keys and MACs come from Python's own HMAC and from
cryptography's AES. So nothing here shares code with fgauth. Every run writes the same bytes.
"""

import hashlib
import hmac
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.cmac import CMAC
from pycrate_asn1dir import NGAP, RRCNR

UP, DOWN = 0, 1
K, OPC = bytes(range(16)), bytes(range(16, 32))
OTHER_K = bytes(range(32, 48))
HOME = bytes.fromhex("00f110")
CAPABILITIES = bytes.fromhex("f070")
# TS 33.501 Annex C.4.3: the MSIN 001002086 under Profile A.
CONCEALED = bytes.fromhex(
    "0172241071ff0101b2e92f836055a255837debf850b528997ce0201cb82adfe4be1f587d07d8457d"
    "cb02352410cddd9e730ef3fa87"
)
PING = bytes.fromhex("4500001c00000000400166c50a2d00020a2d00010800f7ff00000000")


def xor(a: bytes, b: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(a, b, strict=False))


def milenage(k: bytes, rand: bytes, sqn: int, amf: bytes) -> list[bytes]:
    """OUT1 to OUT5."""
    aes = Cipher(algorithms.AES(k), modes.ECB()).encryptor().update

    def turned(block: bytes, by: int) -> bytes:
        return (2 * xor(block, OPC))[by : by + 16]

    temp = aes(xor(rand, OPC))
    inputs = [xor(temp, turned(2 * (sqn.to_bytes(6) + amf), 8))]
    for by, constant in [(0, 1), (4, 2), (8, 4), (12, 8)]:
        inputs.append(xor(turned(temp, by), constant.to_bytes(16)))
    return [xor(aes(block), OPC) for block in inputs]


def kdf(key: bytes, fc: int, *parameters: bytes) -> bytes:
    text = bytes([fc]) + b"".join(part + len(part).to_bytes(2) for part in parameters)
    return hmac.digest(key, text, "sha256")


def prefix(count: int, bearer: int, way: int) -> bytes:
    return struct.pack(">IB3x", count, bearer << 3 | way << 2)


def nea2(root: bytes, kind: int, inputs: bytes, data: bytes) -> bytes:
    key = kdf(root, 0x69, bytes([kind]), b"\2")[16:]
    return (
        Cipher(algorithms.AES(key), modes.CTR(inputs + bytes(8)))
        .encryptor()
        .update(data)
    )


def nia2(root: bytes, kind: int, inputs: bytes, data: bytes) -> bytes:
    mac = CMAC(algorithms.AES(kdf(root, 0x69, bytes([kind]), b"\2")[16:]))
    mac.update(inputs + data)
    return mac.finalize()[:4]


def ngap(
    kind: str, code: int, name: str, elements: dict[int, tuple[str, Any]]
) -> bytes:
    pdu = NGAP.NGAP_PDU_Descriptions.NGAP_PDU
    value = (name, protocol(elements))
    pdu.set_val(
        (kind, {"procedureCode": code, "criticality": "ignore", "value": value})
    )
    return bytes(pdu.to_aper())


def protocol(elements: dict[int, tuple[str, Any]]) -> dict[str, Any]:
    items = [
        {"id": id, "criticality": "reject", "value": v} for id, v in elements.items()
    ]
    return {"protocolIEs": items}


def rrc(channel: str, name: str, value: Any) -> bytes:
    message = getattr(RRCNR.NR_RRC_Definitions, f"{channel}_Message")
    message.set_val({"message": ("c1", (name, value))})
    return bytes(message.to_uper())


def critical(name: str, value: Any, transaction: bool = True) -> dict[str, Any]:
    head = {"rrc-TransactionIdentifier": 0} if transaction else {}
    return {**head, "criticalExtensions": (name, value)}


class Run:
    """A capture of NGAP, one of MAC-NR and one of pdcp-nr, all of one run."""

    def __init__(self) -> None:
        self.time = 1_767_225_600_000_000
        self.files: dict[str, list[tuple[int, bytes]]] = {
            "ngap": [],
            "mac": [],
            "pdcp": [],
        }

    def add(self, file: str, packet: bytes) -> None:
        self.time += 1000
        self.files[file].append((self.time, packet))

    def write(self, directory: Path, name: str) -> None:
        for file, packets in self.files.items():
            link = 152 if file == "ngap" else 101
            out = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, link)
            for time, packet in packets:
                if file != "ngap":
                    size, ends = len(packet), 2 * b"\x7f\0\0\1"
                    ip = struct.pack(">BxH4xBB2x", 0x45, 28 + size, 64, 17) + ends
                    packet = ip + struct.pack(">HHH2x", 9999, 9999, 8 + size) + packet
                out += (
                    struct.pack("<4I", *divmod(time, 10**6), len(packet), len(packet))
                    + packet
                )
            (directory / f"{name}.{file}.pcap").write_bytes(out)


class Ue:
    """One UE and the network's side of it. All is under NEA2 and NIA2, unless `null` is set."""

    def __init__(self, run: Run, number: int = 1) -> None:
        self.run, self.id, self.null = run, 10 * number, False
        self.imsi = f"0010100000000{number:02}"
        self.suci = (
            b"\1" + HOME + b"\xf0\xff\0\0" + bytes.fromhex(self.imsi[:4:-1])[::-1]
        )
        self.tmsi = b"\0\x40\xc0\0\0" + bytes([number])
        self.serving, self.name = HOME, b"5G:mnc001.mcc001.3gppnetwork.org"
        self.k_amf = self.pending = self.k_gnb = b""
        self.counts, self.sqn, self.key_set = [0, 0], 32, 0
        self.pdcp_counts: dict[tuple[int, int], int] = {}
        self.rlc_counts: dict[tuple[int, int], int] = {}
        self.drbs: dict[int, tuple[int, bool, bool]] = {}
        self.secured = False

    def protect(self, way: int, plain: bytes, header: int = 2) -> bytes:
        if not self.k_amf:
            return plain
        count = self.counts[way]
        self.counts[way] += 1
        inputs = prefix(count, 1, way)
        if header in (2, 4) and not self.null:
            plain = nea2(self.k_amf, 1, inputs, plain)
        covered = bytes([count % 256]) + plain
        mac = bytes(4) if self.null else nia2(self.k_amf, 2, inputs, covered)
        return bytes([0x7E, header]) + mac + covered

    def n2(
        self, code: int, name: str, more: Any, kind: str = "initiatingMessage"
    ) -> None:
        ids = {10: ("AMF-UE-NGAP-ID", self.id << 32), 85: ("RAN-UE-NGAP-ID", self.id)}
        for without, names in [(10, ["InitialUEMessage"]), (85, ["HandoverRequest"])]:
            if name in names:
                del ids[without]
        self.run.add("ngap", ngap(kind, code, name, ids | more))

    def mac(self, way: int, lcid: int, sdu: bytes) -> None:
        if lcid:
            sn = self.rlc_counts[lcid, way] = self.rlc_counts.get((lcid, way), -1) + 1
            sdu = (0x8000 | sn % 4096).to_bytes(2) + sdu
        head = (
            b"\x34"
            if (way, lcid) == (UP, 0)
            else bytes([0x40 | lcid]) + len(sdu).to_bytes(2)
        )
        context = b"mac-nr\1" + bytes([way]) + b"\3\2" + (0x4600 + self.id).to_bytes(2)
        self.run.add("mac", context + b"\1" + head + sdu)

    def pdcp(self, way: int, drb: int, pdu: bytes) -> None:
        """SRB1 has the number 0 here."""
        self.mac(way, 3 + drb if drb else 1, pdu)
        bits = self.drbs[drb][0] if drb else 12
        context = bytes(
            [2 if drb else 1, 2, bits, 3, way, 4, 1, 5, drb or 1, 6, 0, self.id, 1]
        )
        self.run.add("pdcp", b"pdcp-nr" + context + pdu)

    def next_count(self, way: int, drb: int) -> int:
        self.pdcp_counts[drb, way] = self.pdcp_counts.get((drb, way), -1) + 1
        return self.pdcp_counts[drb, way]

    def srb(self, way: int, name: str, value: Any, ciphered: bool = True) -> None:
        count = self.next_count(way, 0)
        inputs = prefix(count, 0, way)
        pdu = (count % 4096).to_bytes(2) + rrc(["UL_DCCH", "DL_DCCH"][way], name, value)
        pdu += (
            nia2(self.k_gnb, 4, inputs, pdu)
            if self.secured and not self.null
            else bytes(4)
        )
        if self.secured and ciphered and not self.null:
            pdu = pdu[:2] + nea2(self.k_gnb, 3, inputs, pdu[2:])
        self.pdcp(way, 0, pdu)

    def data(self, way: int, drb: int, packet: bytes = PING) -> None:
        bits, integrity, sdap = self.drbs[drb]
        count, size = self.next_count(way, drb), 2 if bits == 12 else 3
        inputs, clear = prefix(count, drb - 1, way), size + sdap
        pdu = (
            (1 << 8 * size - 1 | count % (1 << bits)).to_bytes(size)
            + sdap * b"\x81"
            + packet
        )
        pdu += nia2(self.k_gnb, 6, inputs, pdu) if integrity else b""
        self.pdcp(way, drb, pdu[:clear] + nea2(self.k_gnb, 5, inputs, pdu[clear:]))

    def send(self, way: int, plain: str | bytes, header: int = 2) -> None:
        nas = self.protect(
            way, bytes.fromhex(plain) if isinstance(plain, str) else plain, header
        )
        name = ["ulInformationTransfer", "dlInformationTransfer"][way]
        if way == DOWN:
            self.n2(4, "DownlinkNASTransport", {38: ("NAS-PDU", nas)})
        self.srb(way, name, critical(name, {"dedicatedNAS-Message": nas}, way == DOWN))
        if way == UP:
            self.n2(46, "UplinkNASTransport", {38: ("NAS-PDU", nas)})

    def new_cell(self) -> None:
        self.id += 1
        self.pdcp_counts, self.rlc_counts = {}, {}

    def connect(self, nas: bytes) -> None:
        self.new_cell()
        self.secured = False
        request = {"ue-Identity": ("randomValue", (self.id, 39)), "spare": (0, 1)}
        request_ies = {
            "rrcSetupRequest": {**request, "establishmentCause": "mo-Signalling"}
        }
        self.mac(UP, 0, rrc("UL_CCCH", "rrcSetupRequest", request_ies))
        complete = {"selectedPLMN-Identity": 1, "dedicatedNAS-Message": nas}
        self.srb(UP, "rrcSetupComplete", critical("rrcSetupComplete", complete))
        cell = {"pLMNIdentity": self.serving, "nRCellIdentity": (16, 36)}
        place = {
            "nR-CGI": cell,
            "tAI": {"pLMNIdentity": self.serving, "tAC": b"\0\0\1"},
        }
        location = ("UserLocationInformation", ("userLocationInformationNR", place))
        self.n2(15, "InitialUEMessage", {38: ("NAS-PDU", nas), 121: location})

    def request(self) -> bytes:
        return (
            b"\x7e\0\x41\x79"
            + len(self.suci).to_bytes(2)
            + self.suci
            + b"\x2e\2"
            + CAPABILITIES
        )

    def challenge(self, k: bytes = K) -> tuple[bytes, bytes]:
        """Gives RAND and RES*."""
        self.sqn, self.key_set = self.sqn + 32, self.key_set + 1
        rand = hashlib.sha256(f"{self.imsi} {self.sqn}".encode()).digest()[:16]
        out = milenage(k, rand, self.sqn, b"\x80\0")
        hidden = xor(self.sqn.to_bytes(6), out[1])
        head = bytes([0x7E, 0, 0x56, self.key_set, 2, 0, 0, 0x21])
        self.send(DOWN, head + rand + b"\x20\x10" + hidden + b"\x80\0" + out[0][:8])
        k_seaf = kdf(kdf(out[2] + out[3], 0x6A, self.name, hidden), 0x6C, self.name)
        self.pending = kdf(k_seaf, 0x6D, self.imsi.encode(), bytes(2))
        return rand, kdf(out[2] + out[3], 0x6B, self.name, rand, out[1][8:])[16:]

    def authenticate(self) -> None:
        self.send(UP, b"\x7e\0\x57\x2d\x10" + self.challenge()[1])

    def secure_nas(self, replayed: bytes = CAPABILITIES) -> None:
        self.k_amf, self.counts = self.pending, [0, 0]
        head = bytes([0x7E, 0, 0x5D, 0 if self.null else 0x22, self.key_set, 2])
        self.send(DOWN, head + replayed, 3)
        self.send(
            UP, b"\x7e\0\x5e\x71" + len(self.request()).to_bytes(2) + self.request(), 4
        )

    def secure_radio(self) -> None:
        self.k_gnb = kdf(self.k_amf, 0x6E, (self.counts[UP] - 1).to_bytes(4), b"\1")
        key = ("SecurityKey", (int.from_bytes(self.k_gnb), 256))
        self.n2(14, "InitialContextSetupRequest", {94: key})
        self.secured, n = True, 0 if self.null else 2
        chosen = {"cipheringAlgorithm": f"nea{n}", "integrityProtAlgorithm": f"nia{n}"}
        command = {"securityConfigSMC": {"securityAlgorithmConfig": chosen}}
        self.srb(
            DOWN, "securityModeCommand", critical("securityModeCommand", command), False
        )
        self.srb(
            UP, "securityModeComplete", critical("securityModeComplete", {}), False
        )

    def accept(self) -> None:
        self.secure_radio()
        self.send(
            DOWN, b"\x7e\0\x42\1\1\x77\0\x0b\xf2" + self.serving + b"\2" + self.tmsi
        )
        self.send(UP, "7e0043")

    def attach(self) -> None:
        self.connect(self.request())
        self.authenticate()
        self.secure_nas()
        self.accept()

    def reconfigure(self, ies: dict[str, Any]) -> None:
        self.srb(DOWN, "rrcReconfiguration", critical("rrcReconfiguration", ies))

    def confirm(self) -> None:
        self.srb(
            UP, "rrcReconfigurationComplete", critical("rrcReconfigurationComplete", {})
        )

    def session(
        self, drb: int, need: str, bits: int, integrity: bool, sdap: bool
    ) -> None:
        """A PDU session and a DRB, both of this number. Ciphering is always required."""
        nas = self.protect(
            DOWN, bytes.fromhex(f"7e00680100052e{drb:02x}01d61f12{drb:02x}")
        )
        needs = {"integrityProtectionIndication": need}
        needs["confidentialityProtectionIndication"] = "required"
        name = "PDUSessionResourceSetupRequestTransfer"
        transfer = protocol(
            {134: ("PDUSessionType", "ipv4"), 138: ("SecurityIndication", needs)}
        )
        item = {
            "pDUSessionID": drb,
            "pDUSessionNAS-PDU": nas,
            "p" + name[1:]: (name, transfer),
        }
        item["s-NSSAI"] = {"sST": b"\1", "sD": b"\1\2\3"}
        sessions = {74: ("PDUSessionResourceSetupListSUReq", [item])}
        self.n2(29, "PDUSessionResourceSetupRequest", sessions)

        size, header = f"len{bits}bits", "present" if sdap else "absent"
        layout = {"pdcp-SN-SizeUL": size, "pdcp-SN-SizeDL": size}
        layout |= {"integrityProtection": "enabled"} if integrity else {}
        headers = {"sdap-HeaderDL": header, "sdap-HeaderUL": header, "defaultDRB": True}
        added = {
            "cnAssociation": ("sdap-Config", {"pdu-Session": drb, **headers}),
            "drb-Identity": drb,
            "pdcp-Config": {"drb": {**layout, "headerCompression": ("notUsed", 0)}},
        }
        polls = {"t-PollRetransmit": "ms5", "pollPDU": "p4", "pollByte": "kB1"}
        timers = {"t-Reassembly": "ms0", "t-StatusProhibit": "ms0"}
        modes = {
            "ul-AM-RLC": {
                "sn-FieldLength": "size12",
                **polls,
                "maxRetxThreshold": "t1",
            },
            "dl-AM-RLC": {"sn-FieldLength": "size12", **timers},
        }
        channel = {"logicalChannelIdentity": 3 + drb, "rlc-Config": ("am", modes)}
        channel["servedRadioBearer"] = ("drb-Identity", drb)
        group = (
            "CellGroupConfig",
            {"cellGroupId": 0, "rlc-BearerToAddModList": [channel]},
        )
        more = {"masterCellGroup": group, "dedicatedNAS-MessageList": [nas]}
        bearers = {"drb-ToAddModList": [added]}
        self.reconfigure({"radioBearerConfig": bearers, "nonCriticalExtension": more})
        self.confirm()
        self.drbs[drb] = (bits, integrity, sdap)

        tunnel = (
            "gTPTunnel",
            {"transportLayerAddress": (1, 32), "gTP-TEID": b"\0\0\0\1"},
        )
        flows = [{"qosFlowIdentifier": 1, "qosFlowMappingIndication": "dl"}]
        path = {"uPTransportLayerInformation": tunnel, "associatedQosFlowList": flows}
        result = {
            "integrityProtectionResult": "performed" if integrity else "not-performed"
        }
        answer = {
            "dLQosFlowPerTNLInformation": path,
            "additionalDLQosFlowPerTNLInformation": [
                {"qosFlowPerTNLInformation": path}
            ],
            "securityResult": {
                **result,
                "confidentialityProtectionResult": "performed",
            },
        }
        name = "PDUSessionResourceSetupResponseTransfer"
        item = {"pDUSessionID": drb, "p" + name[1:]: (name, answer)}
        sessions = {75: ("PDUSessionResourceSetupListSURes", [item])}
        self.n2(29, "PDUSessionResourceSetupResponse", sessions, "successfulOutcome")

    def release(self) -> None:
        self.srb(DOWN, "rrcRelease", critical("rrcRelease", {}))
        self.n2(41, "UEContextReleaseComplete", {}, "successfulOutcome")

    def chat(self) -> None:
        """A Configuration Update, both ways."""
        self.send(DOWN, "7e0054d1")
        self.send(UP, "7e0055")

    def rekey(self) -> None:
        self.k_gnb, self.pdcp_counts = hashlib.sha256(self.k_gnb).digest(), {}


def clean(ue: Ue) -> None:
    """A concealed SUCI, SDAP headers, control PDUs, and a return from idle."""
    ue.suci, ue.imsi = CONCEALED, "274012001002086"
    ue.attach()
    ue.session(1, "required", 18, True, True)
    for way in UP, DOWN:
        ue.data(way, 1)
        ue.pdcp(way, 1, bytes(5))
    # SDAP's end marker.
    ue.data(UP, 1, b"")
    ue.release()
    service = bytes([0x7E, 0, 0x4C, 0x10 | ue.key_set, 0, 7, 0xF4]) + ue.tmsi
    whole = nea2(ue.k_amf, 1, prefix(ue.counts[UP], 1, UP), service + b"\x40\2\2\0")
    ue.connect(ue.protect(UP, service + b"\x71" + len(whole).to_bytes(2) + whole, 1))
    ue.secure_radio()
    ue.send(DOWN, "7e004e")


def weaker(ue: Ue) -> None:
    ue.attach()
    ue.session(1, "required", 12, False, False)
    ue.session(2, "preferred", 12, True, False)
    ue.data(UP, 1)
    ue.data(DOWN, 2)


def wrap(ue: Ue) -> None:
    """NAS's sequence number wraps, and PDCP's does: once in sight, and twice within a gap."""
    ue.attach()
    ue.session(1, "required", 12, True, False)
    for _ in range(260):
        ue.send(UP, "7e0055")
    for _ in range(4100):
        ue.data(DOWN, 1)
    ue.pdcp_counts[1, DOWN] += 9000
    ue.data(DOWN, 1)


def reuse(ue: Ue) -> None:
    ue.attach()
    ue.session(1, "required", 12, True, False)
    ue.data(UP, 1)
    del ue.pdcp_counts[1, UP]
    ue.data(UP, 1, PING + b"again")


def null(ue: Ue) -> None:
    """Two UEs under NEA0 and NIA0, who send the same bytes."""
    for each in ue, Ue(ue.run, 2):
        each.null = True
        each.attach()


def nosy(ue: Ue) -> None:
    """An IMEI is asked for in the clear, and the capabilities come back changed."""
    ue.connect(ue.request())
    ue.send(DOWN, "7e005b03")
    ue.authenticate()
    ue.secure_nas(bytes.fromhex("8040"))


def stripped(ue: Ue) -> None:
    """A Configuration Update Command comes with no security header."""
    ue.attach()
    ue.k_amf = b""
    ue.send(DOWN, "7e0054d1")


def again(ue: Ue) -> None:
    """A second authentication, under the keys of the first."""
    ue.attach()
    ue.chat()
    ue.authenticate()
    ue.secure_nas()
    ue.chat()
    ue.chat()


def roaming(ue: Ue) -> None:
    ue.serving, ue.name = bytes.fromhex("134001"), b"5G:mnc410.mcc310.3gppnetwork.org"
    ue.attach()


def eap(ue: Ue) -> None:
    ue.connect(ue.request())
    ue.send(DOWN, "7e005600020000780008010100083201" + "0000")
    ue.send(UP, "7e0057780008020100083201" + "0000")
    ue.pending = bytes(range(32))
    ue.secure_nas()
    ue.accept()


def handover(ue: Ue) -> None:
    """Through the core, to another gNB."""
    ue.attach()
    container = {101: ("SourceToTarget-TransparentContainer", b"\0\1\2\3\4\5")}
    ue.n2(12, "HandoverRequired", container)
    update = {
        "masterKeyUpdate": {"keySetChangeIndicator": False, "nextHopChainingCount": 1}
    }
    ue.reconfigure({"nonCriticalExtension": update})
    ue.new_cell()
    ue.rekey()
    hop = {"nextHopChainingCount": 1, "nextHopNH": (int.from_bytes(ue.k_gnb), 256)}
    ue.n2(13, "HandoverRequest", {93: ("SecurityContext", hop), **container})
    ue.confirm()
    ue.chat()


def rekeyed(ue: Ue) -> None:
    """K_gNB changes within the cell, and the command is not in the capture."""
    ue.attach()
    ue.session(1, "required", 12, True, False)
    ue.rekey()
    ue.confirm()
    ue.data(UP, 1)
    for _ in range(8):
        ue.chat()


def reestablished(ue: Ue) -> None:
    ue.attach()
    identity = {"c-RNTI": 0x4600 + ue.id, "physCellId": 1, "shortMAC-I": (0, 16)}
    request = {
        "ue-Identity": identity,
        "reestablishmentCause": "otherFailure",
        "spare": (0, 1),
    }
    name = "rrcReestablishmentRequest"
    ue.rlc_counts = {}
    ue.rekey()
    ue.mac(UP, 0, rrc("UL_CCCH", name, {name: request}))
    command = critical("rrcReestablishment", {"nextHopChainingCount": 0})
    ue.srb(DOWN, "rrcReestablishment", command, False)
    ue.srb(UP, "rrcReestablishmentComplete", critical("rrcReestablishmentComplete", {}))
    for _ in range(8):
        ue.chat()


def resync(ue: Ue) -> None:
    """The SIM is ahead of the network, which catches up."""
    ue.connect(ue.request())
    out = milenage(K, ue.challenge()[0], 4096, bytes(2))
    ue.send(
        UP, b"\x7e\0\x59\x15\x30\x0e" + xor((4096).to_bytes(6), out[4]) + out[0][8:]
    )
    ue.sqn = 4096
    ue.authenticate()
    ue.secure_nas()


def failures(ue: Ue) -> None:
    """The network has another key; an answer is wrong; a right one is refused; no challenge."""
    ue.connect(ue.request())
    ue.challenge(OTHER_K)
    ue.send(UP, "7e005914")
    ue = Ue(ue.run, 2)
    ue.connect(ue.request())
    ue.send(UP, b"\x7e\0\x57\x2d\x10" + ue.challenge()[1][::-1])
    ue.send(DOWN, "7e0058")
    ue = Ue(ue.run, 3)
    ue.connect(ue.request())
    ue.authenticate()
    ue.send(DOWN, "7e0058")
    ue = Ue(ue.run, 4)
    ue.connect(ue.request())
    ue.send(DOWN, "7e004403")


def main() -> None:
    cases: list[Callable[[Ue], None]] = [
        clean,
        weaker,
        wrap,
        reuse,
        null,
        nosy,
        again,
        roaming,
    ]
    cases += [eap, handover, rekeyed, reestablished, resync, failures, stripped]
    for case in cases:
        run = Run()
        case(Ue(run))
        run.write(Path(sys.argv[1]), case.__name__)


if __name__ == "__main__":
    main()
