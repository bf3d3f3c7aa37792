//! Trials of the key service. The server is a process of its own, with a sealed PKG, and the
//! stations share one thread of this one.

use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fgauth_core::document::Hex;
use fgauth_core::e2ibs::RequestSecret;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;
use fgauth_core::secret::random;
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::keyfile::{Issued, PendingKey, RESPONSES};
use tokio::task::JoinSet;

use super::process::{Scratch, Series, peak_bytes};
use crate::host::child::Running;
use crate::host::files;
use crate::pkg::Token;
use crate::service::client::{Connection, Credentials, Fault};
use crate::service::runtime;
use crate::service::wire::{Answer, MAX_REQUESTS, Wish};

const PKG: &str = "--pkg pkg --passphrase-file words";
/// More than the keys that a cell may have in one lifetime, so no cell sees a point twice.
const POINTS: usize = 251;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::input(format!("a call to the server failed: {fault:?}"))
    }
}

/// A station whose requests are drawn beforehand, so that it leaves the processor to the server.
struct Station {
    server: String,
    credentials: Credentials,
    cells: Vec<CellId>,
    points: Arc<[[u8; 32]]>,
    asked: usize,
}

impl Station {
    async fn connect(&self) -> Result<Connection> {
        Ok(Connection::open(&self.server, &self.credentials).await?)
    }

    /// Gets new keys for its next cells.
    async fn renew(&mut self, connection: &mut Connection, count: usize) -> Result<()> {
        let wish = |n: usize| Wish {
            cell: self.cells[n % self.cells.len()],
            request: Hex(self.points[n % POINTS]),
        };
        let wishes = (self.asked..self.asked + count).map(wish).collect();
        self.asked += count;
        connection.keys(wishes).await?.answers.into_iter().try_for_each(|it| response(it).map(drop))
    }
}

fn response(answer: Answer) -> Result<String> {
    match answer {
        Answer::Response(text) => Ok(text),
        Answer::Refusal(code) => Err(Fault::Refused(code).into()),
    }
}

/// Makes the PKG, with a token for each station.
fn set_up(scratch: &Scratch, stations: u64, cells_each: u64) -> Result<()> {
    let row = |n: u64| format!("{},s{}\n", CellId::from_low_bits(n * 0x9e37_79b1), n % stations);
    let rows: String = (1..=stations * cells_each).map(row).collect();
    scratch.write("stations.csv", format!("cell,station\n{rows}"))?;
    scratch.write("words", "a passphrase")?;
    scratch.prepare(&format!("pkg setup {PKG} --plmn 001-01"))?;
    // The stations are told the real port once the server has one.
    scratch.prepare(&format!(
        "pkg station add {PKG} --cells stations.csv --server 127.0.0.1:1 --out-dir tokens"
    ))
}

/// Starts the server, and enrols every station.
async fn start(scratch: &Scratch) -> Result<(Running, Vec<Station>)> {
    let (running, server) = scratch.listen(&format!(
        "pkg serve {PKG} --listen 127.0.0.1:0 --publish public --metrics metrics"
    ))?;

    let points: Arc<[_]> =
        (0..POINTS).map(|_| RequestSecret::generate().request().encode()).collect();
    let mut stations = Vec::new();
    for path in files::list(&scratch.path("tokens"))? {
        let token = Token::parse(&files::read(&path, files::SMALL)?)?;
        let credentials = Credentials::new(&random(), token.pin);
        let mut connection = Connection::open(&server, &credentials).await?;
        let cells = connection.enrol(&token.secret.0).await?.cells;
        let (server, points) = (server.clone(), Arc::clone(&points));
        stations.push(Station { server, credentials, cells, points, asked: 0 });
    }
    Ok((running, stations))
}

fn series(name: &str, unit: &'static str, samples: Vec<f64>) -> Series {
    Series { name: name.into(), unit, samples }
}

fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Fails unless the server comes to count that many new keys, since a repeated answer costs less.
fn confirm(scratch: &Scratch, keys: usize) -> Result<()> {
    let line = format!("\nfgauth_server_keys_total {keys}\n");
    for _ in 0..100 {
        if files::read_text(&scratch.path("metrics"), files::SMALL)?.contains(&line) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Err(Error::input(format!("the server did not count the {keys} keys that it sent")))
}

/// Keys in each of several seconds, from stations that ask again as soon as they are answered.
pub(super) fn rate(scratch: &Scratch) -> Result<Vec<Series>> {
    const SECONDS: usize = 7;
    set_up(scratch, 16 + 64, 1024)?;
    runtime()?.block_on(async {
        let (_server, mut stations) = start(scratch).await?;
        let (mut all, mut total) = (Vec::new(), 0);
        for (connections, batch) in [(16, MAX_REQUESTS), (64, 3)] {
            let mut connected = Vec::new();
            for station in stations.drain(..connections) {
                connected.push((station.connect().await?, station));
            }
            let (mut tasks, start) = (JoinSet::new(), Instant::now());
            for (mut connection, mut station) in connected {
                tasks.spawn(async move {
                    let mut seconds = Vec::new();
                    while seconds.last().is_none_or(|second| *second <= SECONDS) {
                        station.renew(&mut connection, batch).await?;
                        seconds.push(start.elapsed().as_secs() as usize);
                    }
                    Ok::<_, Error>(seconds)
                });
            }
            let mut keys = vec![0.0; SECONDS];
            for seconds in tasks.join_all().await {
                for second in seconds? {
                    total += batch;
                    // The first second is for warming up.
                    if (1..=SECONDS).contains(&second) {
                        keys[second - 1] += batch as f64;
                    }
                }
            }
            let name = format!("{connections} connections, {batch} keys a request");
            all.push(series(&name, "keys/s", keys));
        }
        confirm(scratch, total).map(|()| all)
    })
}

/// One key at a time, on an open connection. The station writes no file.
pub(super) fn renewal(scratch: &Scratch) -> Result<Vec<Series>> {
    set_up(scratch, 1, 501)?;
    runtime()?.block_on(async {
        let (_server, stations) = start(scratch).await?;
        let anchor = Anchor::parse(&stations[0].connect().await?.anchor().await?)?;
        anchor.check_points()?;
        let mut connection = stations[0].connect().await?;
        let (mut trips, mut wholes) = (Vec::new(), Vec::new());
        for &cell in &stations[0].cells {
            let start = Instant::now();
            let pending = PendingKey::generate(cell);
            let wish = Wish { cell, request: Hex(pending.request().point.encode()) };
            let sent = Instant::now();
            let answer = connection.keys(vec![wish]).await?.answers.remove(0);
            trips.push(millis_since(sent));
            pending.complete(&Issued::parse(RESPONSES, response(answer)?.as_bytes())?, &anchor)?;
            wholes.push(millis_since(start));
        }
        Ok(vec![
            series("from request to response", "ms", trips),
            series("from a new secret to a checked key", "ms", wholes),
        ])
    })
}

/// A thousand stations connect at once, renew three cells each, and leave their connections open.
/// One that fails tries again after one to two seconds.
pub(super) fn crowd(scratch: &Scratch) -> Result<Vec<Series>> {
    const CELLS: usize = 3;
    const TRIES: u32 = 6;
    set_up(scratch, 1000, CELLS as u64)?;
    runtime()?.block_on(async {
        let (server, stations) = start(scratch).await?;
        let (mut tasks, start) = (JoinSet::new(), Instant::now());
        for mut station in stations {
            tasks.spawn(async move {
                for failures in 0..TRIES {
                    if let Ok(mut connection) = station.connect().await
                        && station.renew(&mut connection, CELLS).await.is_ok()
                    {
                        return (Some(connection), failures);
                    }
                    let jitter = 4 * u64::from(random::<1>()[0]);
                    tokio::time::sleep(Duration::from_millis(1000 + jitter)).await;
                }
                (None, TRIES)
            });
        }
        let ends = tasks.join_all().await;
        let took = millis_since(start);
        let served = ends.iter().filter(|(connection, _)| connection.is_some()).count();
        let failures: u32 = ends.iter().map(|(_, failures)| failures).sum();
        let peak = peak_bytes(server.0.id())
            .ok_or(Error::input("there is no /proc to read memory from"))?;
        Ok(vec![
            series("stations served", "stations", vec![served as f64]),
            series("tries that failed", "tries", vec![failures.into()]),
            series("until the last is served", "ms", vec![took]),
            series("the server's peak memory", "MB", vec![peak / 1e6]),
        ])
    })
}

/// The longest wait for a key while `pkg archive` checks and moves the records of expired ones.
pub(super) fn archive(scratch: &Scratch) -> Result<Vec<Series>> {
    /// A debug build only shows that the trial works.
    const CELLS: u64 = if cfg!(debug_assertions) { 5_000 } else { 100_000 };
    const KEYS_EACH: u64 = 2;
    set_up(scratch, 1, 4096)?;
    let row = |n: u64| format!("{}\n", CellId::from_low_bits((n + 5000) * 0x9e37_79b1));
    scratch.write("old.csv", format!("cell\n{}", (0..CELLS).map(row).collect::<String>()))?;
    for _ in 0..KEYS_EACH {
        scratch
            .prepare(&format!("key extract {PKG} --cells old.csv --lifetime 2s -o /dev/null"))?;
    }
    std::thread::sleep(Duration::from_secs(2));
    runtime()?.block_on(async {
        let (_server, mut stations) = start(scratch).await?;
        let mut connection = stations[0].connect().await?;
        stations[0].renew(&mut connection, 1).await?;
        let mut command = scratch.command(&format!("pkg archive {PKG} -o old.archive"))?;
        let mut archiving = Running(command.stderr(Stdio::null()).spawn().map_err(Error::input)?);
        let mut longest = 0f64;
        let status = loop {
            let start = Instant::now();
            stations[0].renew(&mut connection, 1).await?;
            longest = longest.max(millis_since(start));
            if let Some(status) = archiving.0.try_wait().map_err(Error::input)? {
                break status;
            }
            // About the rate of 100,000 cells.
            tokio::time::sleep(Duration::from_millis(2)).await;
        };
        if !status.success() || !scratch.path("old.archive").exists() {
            return Err(Error::input(format!("`pkg archive` ended with {status}, and no archive")));
        }
        let name = format!("while {} records are archived", CELLS * KEYS_EACH);
        Ok(vec![series(&name, "ms", vec![longest])])
    })
}
