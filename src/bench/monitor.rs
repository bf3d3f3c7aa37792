//! Trials of the monitor. It is a process of its own, and this one plays its probe.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::sib1::{CellKey, Entry, SignOptions, sample};
use serde_json::Value;

use super::process::{Scratch, Series, peak_bytes};
use crate::Timestamp;
use crate::host::child::Running;
use crate::host::files;
use crate::synth::Capture;

const CELLS: u64 = 11;
/// How often a cell sends SIB1.
const PERIOD: Duration = Duration::from_millis(160);
const BAND: u16 = 3;
/// An SSB in that band.
const ARFCN: u32 = 368_410;
/// Far more than the monitor takes for anything.
const PATIENCE: Duration = Duration::from_secs(120);
const MONITOR: &str = "sib1 monitor - --trust public/anchor.toml --revocations \
                       public/revocations.toml --state state --metrics metrics --heartbeat 100ms";

/// A monitor, and the cells that it hears.
struct Probe {
    monitor: Running,
    input: ChildStdin,
    log: Receiver<(Instant, Value)>,
    capture: Capture,
    plmn: Plmn,
    /// Each with its cell's SIB1.
    keys: Vec<(CellKey, Vec<u8>)>,
}

impl Probe {
    fn start(scratch: &Scratch) -> Result<Self> {
        let rows: String = (1..=CELLS).map(|n| format!("{}\n", CellId::from_low_bits(n))).collect();
        scratch.write("cells.csv", format!("cell\n{rows}"))?;
        let mut command = scratch.command(MONITOR)?;
        let child = command.arg("--json").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut monitor = Running(child.map_err(Error::input)?);
        let input = monitor.0.stdin.take().expect("it was piped");
        let lines = BufReader::new(monitor.0.stdout.take().expect("it was piped")).lines();
        let (records, log) = mpsc::channel();
        std::thread::spawn(move || {
            for line in lines.map_while(std::io::Result::ok) {
                let _ = records.send((Instant::now(), line.parse().unwrap_or_default()));
            }
        });
        let (capture, plmn) = (Capture::new(true), "001-01".parse()?);
        Ok(Self { monitor, input, log, capture, plmn, keys: Vec::new() })
    }

    fn sib1(&self, cell: CellId) -> Vec<u8> {
        sample::sample(&[Entry::new(vec![self.plmn], Some(1), cell)], BAND)
    }

    /// `pkg` holds the flags that open the PKG.
    fn renew(&mut self, scratch: &Scratch, pkg: &str) -> Result<()> {
        scratch.prepare(&format!("key extract {pkg} --cells cells.csv -o keys --force"))?;
        let keys = CellKey::parse_file(&files::read(&scratch.path("keys"), files::SMALL)?)?;
        let sib1s: Vec<_> = keys.iter().map(|key| self.sib1(key.cell())).collect();
        self.keys = keys.into_iter().zip(sib1s).collect();
        Ok(())
    }

    /// Sends a signed SIB1 of each cell.
    fn broadcast(&mut self, time: Timestamp) -> Result<()> {
        for (pci, (key, sib1)) in (0..).zip(&self.keys) {
            let signed = key.sign(sib1, time, &SignOptions::default()).map_err(Error::input)?;
            self.capture.add(time, false, Radio::new(pci, ARFCN), &signed)?;
        }
        self.input.write_all(&self.capture.take()).map_err(Error::input)
    }

    /// When the monitor printed a record that `is_it`, if it does so within `wait`.
    fn said(&self, wait: Duration, is_it: impl Fn(&Value) -> bool) -> Option<Instant> {
        let deadline = Instant::now() + wait;
        loop {
            let left = deadline.checked_duration_since(Instant::now())?;
            let (at, record) = self.log.recv_timeout(left).ok()?;
            if is_it(&record) {
                return Some(at);
            }
        }
    }
}

/// The peak memory after an hour of a probe's stream, and after ten. Every six minutes the cells
/// get new keys and the monitor a longer list, and each real SIB1 comes with that of a new fake.
pub(super) fn memory(scratch: &Scratch) -> Result<Vec<Series>> {
    const PKG: &str = "--pkg pkg";
    /// A debug build only shows that the trial works.
    const ROUNDS_AN_HOUR: u32 = if cfg!(debug_assertions) { 1 } else { 10 };
    const PERIODS_A_ROUND: u32 = if cfg!(debug_assertions) { 10 } else { 2250 };
    const LIST: &str = "pkg revocations --pkg pkg -o public/revocations.toml --force";
    scratch.prepare("pkg setup --pkg pkg --plmn 001-01 --no-passphrase")?;
    std::fs::create_dir(scratch.path("public")).map_err(Error::input)?;
    scratch.prepare("pkg export --pkg pkg -o public/anchor.toml")?;
    scratch.prepare(LIST)?;
    let mut probe = Probe::start(scratch)?;

    let mut time = Timestamp::from(SystemTime::now()) - Duration::from_secs(10 * 3600);
    let (mut rounds, mut sent, mut series) = (0, 0, Vec::new());
    for (name, hours) in [("after one hour's stream", 1), ("after ten hours' stream", 10)] {
        while rounds < hours * ROUNDS_AN_HOUR {
            rounds += 1;
            probe.renew(scratch, PKG)?;
            let unheard = CellId::from_low_bits(CELLS + u64::from(rounds));
            scratch.prepare(&format!("key extract {PKG} --cell {unheard} -o /dev/null"))?;
            scratch.prepare(&format!("pkg revoke {PKG} --cell {unheard}"))?;
            scratch.prepare(LIST)?;
            for _ in 0..PERIODS_A_ROUND {
                time = time + PERIOD;
                for count in sent..sent + CELLS {
                    let fake = probe.sib1(CellId::from_low_bits(0x1000_0000 + count));
                    let radio = Radio::new((count % 1008) as u16, ARFCN + 1 + count as u32 / 1008);
                    probe.capture.add(time, false, radio, &fake)?;
                }
                probe.broadcast(time)?;
                sent += CELLS;
            }
        }
        let has_caught_up = |beat: &Value| {
            let verdicts = [&beat["verdicts"]["valid"], &beat["verdicts"]["unsigned"]];
            verdicts == [sent; 2] && beat["lists"][0]["number"] == rounds + 1
        };
        let behind = Error::input("the monitor did not judge every SIB1, or take up every list");
        probe.said(PATIENCE, has_caught_up).ok_or(behind)?;
        let peak = peak_bytes(probe.monitor.0.id())
            .ok_or(Error::input("there is no /proc to read memory from"))?;
        series.push(Series { name: name.into(), unit: "MB", samples: vec![peak / 1e6] });
    }
    Ok(series)
}

/// From the start of `pkg revoke` on a sealed PKG, through the list that its server publishes and
/// the cell's next SIB1, to the alert.
pub(super) fn revocation(scratch: &Scratch) -> Result<Vec<Series>> {
    const PKG: &str = "--pkg pkg --passphrase-file words";
    scratch.write("words", "a passphrase")?;
    scratch.prepare(&format!("pkg setup {PKG} --plmn 001-01"))?;
    let _server =
        scratch.listen(&format!("pkg serve {PKG} --listen 127.0.0.1:0 --publish public"))?;
    let mut probe = Probe::start(scratch)?;
    probe.renew(scratch, PKG)?;
    let is_heartbeat = |record: &Value| record["type"] == "heartbeat";
    probe.said(PATIENCE, is_heartbeat).ok_or(Error::input("the monitor did not start"))?;

    let mut samples = Vec::new();
    for cell in (1..=CELLS).map(CellId::from_low_bits) {
        let mut command = scratch.command(&format!("pkg revoke {PKG} --cell {cell}"))?;
        let is_alert = |it: &Value| it["alert"] == "revoked" && it["cell"] == cell.to_string();
        let start = Instant::now();
        let _revoking = Running(command.stderr(Stdio::null()).spawn().map_err(Error::input)?);
        let raised = loop {
            probe.broadcast(SystemTime::now().into())?;
            if let Some(at) = probe.said(PERIOD, is_alert) {
                break at;
            } else if start.elapsed() > PATIENCE {
                return Err(Error::input(format!("the monitor raised no alert for cell {cell}")));
            }
        };
        samples.push((raised - start).as_secs_f64() * 1e3);
    }
    Ok(vec![Series { name: "from `pkg revoke` to the alert".into(), unit: "ms", samples }])
}
