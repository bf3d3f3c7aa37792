"""Judges the C examples: `examples.py FGAUTH GNB UE`, where the last two are commands.

ue has to give the verdicts of the SIB1 test vectors. gnb has to sign real SIB1s, so that both ue
and `fgauth sib1 verify` call them valid.
"""

import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("FGAUTH_SHARED", ROOT.parent / "shared"))
# A MIB that is older than this is not the cell's any more.
MIB_MEMORY_MS = 30_000


def run(command: list[str], cwd: Path, stdin: str = "", status: int = 0) -> list[str]:
    done = subprocess.run(
        command, cwd=cwd, input=stdin, text=True, capture_output=True, check=False
    )
    assert done.returncode == status, (
        command,
        done.returncode,
        done.stdout,
        done.stderr,
    )
    return done.stdout.splitlines()


def heard(frames: list[dict[str, Any]]) -> str:
    """Each SIB1 as a line for ue, with the MIB that came before it."""
    lines, mib, mib_ms = "", "-", 0
    for frame in frames:
        since = datetime.fromisoformat(frame["time"]) - datetime.fromtimestamp(0, UTC)
        unix_ms = since // timedelta(milliseconds=1)
        if frame["type"] == "mib":
            mib, mib_ms = frame["pdu"], unix_ms
            continue
        radio = (
            f"{frame['pci']}/{frame['ssbArfcn']}"
            if frame.get("pci") is not None
            else "-"
        )
        known = mib if unix_ms - mib_ms <= MIB_MEMORY_MS else "-"
        lines += f"{unix_ms} {radio} {known} {frame['pdu']}\n"
    return lines


def check_vectors(ue: list[str]) -> int:
    vectors = json.loads((ROOT / "testvectors/sib1-verify.json").read_text())
    cases = [case for group in vectors["testGroups"] for case in group["tests"]]
    for case in cases:
        options = [f"-t{path}" for path in case["trust"]]
        options += [f"-r{path}" for path in case.get("revocations", [])]
        for flag, field in [("-p", "plmn"), ("-s", "skewMs"), ("-w", "maxWindowMs")]:
            options += [f"{flag}{case[field]}"] if field in case else []
        status = 0 if case["result"] == "valid" else 1
        said = run(ue + options, ROOT / "testvectors", heard(case["frames"]), status)
        assert [line.split(":")[0] for line in said] == case["verdicts"], (
            case["comment"],
            said,
        )
    assert len(cases) == vectors["numberOfTests"] > 0
    return len(cases)


def check_signing(
    fgauth: str, gnb: list[str], ue: list[str], row: dict[str, str]
) -> None:
    plmns, _, cell = row["entries"].split(";")[0].split("/")
    plmn, now_ms = plmns.split(",")[0], time.time_ns() // 1_000_000
    with tempfile.TemporaryDirectory() as name:

        def command(arguments: str, stdin: str = "") -> list[str]:
            return run([fgauth, "--no-config", *arguments.split()], Path(name), stdin)

        command(f"pkg setup --pkg pkg --plmn {plmn} --no-passphrase")
        command("pkg export --pkg pkg -o anchor.toml")
        command(f"key extract --pkg pkg --cell 0x{cell} -o cell.key")
        sent = run([*gnb, "cell.key", row["hex"], str(now_ms)], Path(name))
        blocks = [line.split()[3] for line in sent]
        assert blocks == [block for block in blocks[::8] for _ in range(8)], (
            "one for each 160 ms"
        )
        assert len(set(blocks)) == 3

        camped = run([*ue, "-tanchor.toml", f"-p{plmn}"], Path(name), "\n".join(sent))
        assert camped == [f"valid: camping on cell 0x{cell} of {plmn}"] * len(sent), (
            camped
        )
        for line in sent[::8]:
            unix_ms, _, _, block = line.split()
            at = f"{unix_ms[:-3]}.{unix_ms[-3:]}"
            said = command(
                f"sib1 verify - --trust anchor.toml --plmn {plmn} --at {at}", block
            )
            assert said[-1] == "passed: all 1 SIB1 (1 valid)", said


def main() -> None:
    fgauth, gnb, ue = sys.argv[1], shlex.split(sys.argv[2]), shlex.split(sys.argv[3])
    with (SHARED / "vectors/sib1-real.tsv").open() as table:
        real = list(csv.DictReader(table, delimiter="\t"))
    for row in real:
        check_signing(fgauth, gnb, ue, row)
    print(
        f"{len(real)} real SIB1s signed, and {check_vectors(ue)} cases judged, by {gnb[-1]} and {ue[-1]}"
    )


if __name__ == "__main__":
    main()
