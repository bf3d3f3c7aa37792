//! Trials of whole commands, each run as a process of its own on files in a scratch directory.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use fgauth_core::e2ibs::Engine;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Radio};
use fgauth_core::sib1::{Entry, Sib1, sample};

use super::service;
use crate::Timestamp;
use crate::capture::{pcap, transport};
use crate::host::child::Running;
use crate::synth::Capture;

/// One figure, with a sample from each round.
pub(crate) struct Series {
    pub name: String,
    pub unit: &'static str,
    pub samples: Vec<f64>,
}

pub(crate) struct Trial {
    pub name: &'static str,
    run: fn(&Scratch) -> Result<Vec<Series>>,
}

impl Trial {
    pub fn run(&self) -> Result<Vec<Series>> {
        (self.run)(&Scratch(tempfile::tempdir().map_err(Error::input)?))
    }
}

pub(crate) const TRIALS: [Trial; 19] = [
    Trial { name: "verify", run: verify },
    Trial { name: "new-keys", run: new_keys },
    Trial { name: "start-up", run: start_up },
    Trial { name: "no-sib1", run: no_sib1 },
    Trial { name: "diag", run: super::diag::speed },
    Trial { name: "diag-memory", run: super::diag::memory },
    Trial { name: "sign", run: sign },
    Trial { name: "extract-network", run: extract_network },
    Trial { name: "extract-one", run: extract_one },
    Trial { name: "memory", run: memory },
    Trial { name: "serve-rate", run: service::rate },
    Trial { name: "serve-renewal", run: service::renewal },
    Trial { name: "serve-crowd", run: service::crowd },
    Trial { name: "serve-archive", run: service::archive },
    Trial { name: "relay-delay", run: super::relay::delay },
    Trial { name: "monitor-memory", run: super::monitor::memory },
    Trial { name: "monitor-revocation", run: super::monitor::revocation },
    Trial { name: "attach", run: super::attach::speed },
    Trial { name: "attach-memory", run: super::attach::memory },
];

/// Twenty cells for forty minutes, each with a new key every five: 300,000 signatures.
const NETWORK: &str = "duration = \"40m\"\nmib = false\n[[cell]]\ncell = \"0x100\"\ncount = \
                       20\npci = 1\nssb-arfcn = 368410\n";
const SIGNATURES: f64 = 300_000.0;
const VERIFY: &str = "sib1 verify in.pcap --trust in.anchor.toml";

pub(super) struct Scratch(tempfile::TempDir);

/// A command to time.
struct Run {
    name: String,
    arguments: String,
    /// The exit status that shows that it did its job.
    status: i32,
    /// How many processes run it at once.
    copies: u32,
}

impl Run {
    fn new(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { name: name.into(), arguments: arguments.into(), status: 0, copies: 1 }
    }
}

impl Scratch {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        std::fs::write(self.path(name), content).map_err(Error::input)
    }

    pub fn command(&self, arguments: &str) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe().map_err(Error::input)?);
        command
            .current_dir(&self.0)
            .args(arguments.split(' '))
            .arg("--no-config")
            .stdout(Stdio::null());
        Ok(command)
    }

    /// Starts a service, and gives the address at which it listens.
    pub fn listen(&self, arguments: &str) -> Result<(Running, String)> {
        let mut command = self.command(arguments)?;
        let child = command.arg("--quiet").stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut running = Running(child.map_err(Error::input)?);
        let mut log = BufReader::new(running.0.stdout.take().expect("it was piped")).lines();
        let first = log.next().and_then(std::io::Result::ok).unwrap_or_default();
        let Some(address) = first.strip_prefix("listening on ") else {
            return Err(Error::input(format!("`fgauth {arguments}` did not start")));
        };
        std::thread::spawn(move || log.map_while(std::io::Result::ok).count());
        Ok((running, address.into()))
    }

    /// How many seconds a command takes, shared among its copies.
    fn time(&self, Run { arguments, status, copies, .. }: &Run) -> Result<f64> {
        let (mut command, start) = (self.command(arguments)?, Instant::now());
        command.stdin(Stdio::null()).stderr(Stdio::piped());
        let children: Vec<_> = (0..*copies).map(|_| command.spawn()).collect();
        let outputs: Vec<_> = children.into_iter().map(|child| child?.wait_with_output()).collect();
        let seconds = start.elapsed().as_secs_f64();
        for output in outputs {
            let output = output.map_err(Error::input)?;
            if output.status.code() != Some(*status) {
                return Err(Error::input(format!(
                    "`fgauth {arguments}` ended with {}: {}",
                    output.status,
                    String::from_utf8_lossy(&output.stderr)
                )));
            }
        }
        Ok(seconds / f64::from(*copies))
    }

    pub fn prepare(&self, arguments: &str) -> Result<()> {
        self.time(&Run::new("", arguments)).map(drop)
    }

    fn synth(&self, scenario: &str) -> Result<()> {
        self.write("scenario.toml", scenario)?;
        self.prepare("sib1 synth scenario.toml -o in.pcap")
    }

    /// Times the runs in turns, and turns each time into a figure.
    fn race(
        &self,
        runs: &[Run],
        rounds: usize,
        unit: &'static str,
        figure: impl Fn(f64) -> f64,
    ) -> Result<Vec<Series>> {
        let mut series: Vec<_> = runs
            .iter()
            .map(|run| Series { name: run.name.clone(), unit, samples: Vec::new() })
            .collect();
        for _ in 0..rounds {
            for (run, series) in runs.iter().zip(&mut series) {
                series.samples.push(figure(self.time(run)?));
            }
        }
        Ok(series)
    }
}

const PER_SIGNATURE: &str = "µs a signature";

/// `verify` on one thread, under each engine that this processor has, from the baseline up.
fn each_engine() -> Vec<Run> {
    let run = |(_, name)| {
        Run::new(format!("{name}, one thread"), format!("{VERIFY} --engine {name} --threads 1"))
    };
    Engine::available().map(run).collect()
}

/// How many times as fast one series of times was as another, round by round.
fn multiple(name: impl Into<String>, slow: &Series, fast: &Series) -> Series {
    let samples = slow.samples.iter().zip(&fast.samples).map(|(slow, fast)| slow / fast);
    Series { name: name.into(), unit: "×", samples: samples.collect() }
}

/// Each engine's multiple of the baseline, from series that begin with those of [`each_engine`].
fn over_baseline(series: &[Series]) -> Vec<Series> {
    let engines = Engine::available().zip(series).skip(1);
    engines
        .map(|((_, name), fast)| multiple(format!("{name} over fourqlib"), &series[0], fast))
        .collect()
}

fn verify(scratch: &Scratch) -> Result<Vec<Series>> {
    scratch.synth(NETWORK)?;
    let mut runs = each_engine();
    let auto = runs.len() - 1;
    runs.extend([
        Run::new("auto, two threads", format!("{VERIFY} --threads 2")),
        Run { copies: 2, ..Run::new("auto, two processes", format!("{VERIFY} --threads 1")) },
        Run::new("auto, one thread, --json", format!("{VERIFY} --threads 1 --json")),
    ]);
    let mut series =
        scratch.race(&runs, 21, PER_SIGNATURE, |seconds| seconds * 1e6 / SIGNATURES)?;
    let mut multiples = over_baseline(&series);
    let [one, threads, processes] = [0, 1, 2].map(|later| &series[auto + later]);
    multiples.push(multiple("two threads over one", one, threads));
    multiples.push(multiple("two threads over two processes", processes, threads));
    series.extend(multiples);
    Ok(series)
}

fn new_keys(scratch: &Scratch) -> Result<Vec<Series>> {
    scratch.synth(&format!("key-refresh = \"160ms\"\n{}", NETWORK.replace("40m", "160s")))?;
    let per_signature = |seconds| seconds * 1e6 / 20_000.0;
    let mut series = scratch.race(&each_engine(), 21, PER_SIGNATURE, per_signature)?;
    series.extend(over_baseline(&series));
    Ok(series)
}

fn start_up(scratch: &Scratch) -> Result<Vec<Series>> {
    scratch.synth("duration = \"1ms\"\nmib = false\n[[cell]]\ncell = \"0x100\"")?;
    let runs =
        [Run::new("fourqlib", format!("{VERIFY} --engine fourqlib")), Run::new("auto", VERIFY)];
    scratch.race(&runs, 101, "ms", |seconds| seconds * 1e3)
}

fn no_sib1(scratch: &Scratch) -> Result<Vec<Series>> {
    const BYTES: usize = 400 << 20;
    scratch.synth("duration = \"1ms\"\n[[cell]]\ncell = \"0x100\"")?;
    let mut runs = Vec::new();
    for size in [100, 300, 1400] {
        // Dedicated downlink traffic as OAI's tracer sends it, which is parsed down to its RNTI.
        let mut payload = b"mac-nr\x01\x01\x03\x02\x46\x01\x07\x00\x05\x00\x01\x01".to_vec();
        payload.resize(size - 42, 0x41);
        let (header, mut file, mut record) =
            (pcap::Header::new(transport::ETHERNET), Vec::new(), Vec::new());
        header.write(&mut file);
        header
            .write_packet(
                Timestamp::from_secs(1),
                &transport::loopback_datagram(9999, &payload),
                &mut record,
            )
            .map_err(Error::input)?;
        file.extend(record.repeat(BYTES / record.len()));
        scratch.write(&format!("{size}.pcap"), file)?;
        let arguments = format!("sib1 verify {size}.pcap --trust in.anchor.toml --threads 1");
        runs.push(Run { status: 3, ..Run::new(format!("frames of {size} bytes"), arguments) });
    }
    scratch.race(&runs, 7, "GB/s", |seconds| BYTES as f64 / seconds / 1e9)
}

fn sign(scratch: &Scratch) -> Result<Vec<Series>> {
    scratch.synth(&format!("{NETWORK}signed = false"))?;
    scratch.prepare("pkg setup --pkg pkg --plmn 001-01 --no-passphrase")?;
    let runs = [("one thread", 1), ("two threads", 2)].map(|(name, threads)| {
        Run::new(name, format!("sib1 sign in.pcap -o /dev/null --pkg pkg --threads {threads}"))
    });
    scratch.race(&runs, 7, PER_SIGNATURE, |seconds| seconds * 1e6 / SIGNATURES)
}

const CELLS: u64 = 100_000;

/// Sets up the PKG `name`, and writes a table of cells that is in no order.
fn network(scratch: &Scratch, name: &str, sealing: &str) -> Result<()> {
    let rows: String = (1..=CELLS)
        .map(|n| format!("{},{},368410\n", CellId::from_low_bits(n * 0x9e37_79b1), n % 1008))
        .collect();
    scratch.write("cells.csv", format!("cell,pci,ssb_arfcn\n{rows}"))?;
    scratch.write("words", "a passphrase")?;
    scratch.prepare(&format!("pkg setup --pkg {name} --plmn 001-01 {sealing}"))
}

fn extract_network(scratch: &Scratch) -> Result<Vec<Series>> {
    network(scratch, "pkg", "--passphrase-file words")?;
    let run = Run::new(
        "100,000 cells into one bundle",
        "key extract --pkg pkg --passphrase-file words --cells cells.csv -o bundle --force",
    );
    scratch.race(&[run], 7, "keys/s", |seconds| CELLS as f64 / seconds)
}

fn extract_one(scratch: &Scratch) -> Result<Vec<Series>> {
    // With no passphrase, whose cost would hide the ledger's.
    ["short", "long"].iter().try_for_each(|name| network(scratch, name, "--no-passphrase"))?;
    let one = |pkg| format!("key extract --pkg {pkg} --cell 0x9e3779b1 -o cell.key --force");
    (0..8).try_for_each(|_| scratch.prepare(&one("short")))?;
    (0..10).try_for_each(|_| {
        scratch.prepare("key extract --pkg long --cells cells.csv -o /dev/null")
    })?;
    let runs = [
        Run::new("after ten records", one("short")),
        Run::new("after a million records", one("long")),
    ];
    scratch.race(&runs, 31, "ms", |seconds| seconds * 1e3)
}

/// The peak memory of a live run on genuine signatures, amid a flood in which every frame has a
/// new cell and radio, and every hundredth a forged block under a new key.
///
/// Both peaks are read from one process, since the timing of threads moves the level at which each
/// process settles by a tenth.
fn memory(scratch: &Scratch) -> Result<Vec<Series>> {
    scratch.synth(NETWORK)?;
    let genuine = std::fs::read(scratch.path("in.pcap")).map_err(Error::input)?;
    let mut child = scratch
        .command("sib1 verify - --trust in.anchor.toml")?
        .stdin(Stdio::piped())
        .spawn()
        .map_err(Error::input)?;
    let mut stdin = child.stdin.take().expect("it was piped");
    let (mut flood, mut sent, mut series) = (Flood::new(&genuine)?, 0u64, Vec::new());
    for (name, bytes) in [("500 MB stream", 500_000_000), ("5 GB stream", 5_000_000_000)] {
        while sent < bytes {
            for chunk in [&genuine[if sent == 0 { 0 } else { 24 }..], &flood.next(250_000)?] {
                stdin.write_all(chunk).map_err(Error::input)?;
                sent += chunk.len() as u64;
            }
        }
        let peak =
            peak_bytes(child.id()).ok_or(Error::input("there is no /proc to read memory from"))?;
        series.push(Series { name: name.into(), unit: "MB", samples: vec![peak / 1e6] });
    }
    drop(stdin);
    match child.wait().map_err(Error::input)? {
        status if status.code() == Some(1) => Ok(series),
        status => Err(Error::input(format!("the verifier of a flood ended with {status}"))),
    }
}

pub(super) fn peak_bytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0)
}

struct Flood {
    capture: Capture,
    unsigned: Vec<u8>,
    signed: Vec<u8>,
    count: u32,
}

impl Flood {
    fn new(genuine: &[u8]) -> Result<Self> {
        let plmn = "001-01".parse()?;
        let unsigned =
            sample::sample(&[Entry::new(vec![plmn], Some(1), CellId::from_low_bits(0))], 3);
        let signed =
            genuine[genuine.len() - unsigned.len() - fgauth_core::sib1::block::GROWTH..].to_vec();
        Sib1::decode(&signed).map_err(Error::input)?;
        let mut capture = Capture::new(true);
        capture.take();
        Ok(Self { capture, unsigned, signed, count: 0 })
    }

    fn next(&mut self, frames: u32) -> Result<Vec<u8>> {
        for count in self.count..self.count + frames {
            let (at, message) = (
                self.unsigned.len() + 12,
                if count % 100 == 0 { &mut self.signed } else { &mut self.unsigned },
            );
            // These bytes lie within the cell identity, and those within the block's sequence number.
            message[11..15].copy_from_slice(&count.to_be_bytes());
            message
                .iter_mut()
                .skip(at)
                .zip(&count.to_le_bytes()[..3])
                .for_each(|(byte, new)| *byte = *new);
            self.capture.add(
                Timestamp::from_secs(count.into()),
                false,
                Radio::new((count % 1008) as u16, count / 1008),
                message,
            )?;
        }
        self.count += frames;
        Ok(self.capture.take())
    }
}
