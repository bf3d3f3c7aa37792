//! The PKG's server. It has three threads: one for all connections, which also makes the keys; the
//! writer, which alone changes the ledger; and the keeper of the published files and the metrics.

mod connections;
mod keeper;
mod publish;
mod routes;
mod writer;

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use self::connections::Connections;
use self::keeper::Keeper;
use self::writer::Queue;
use super::{Clock, TICK, channel};
use crate::Timestamp;
use crate::host::files::lock;
use crate::pkg::{Directory, Pkg, Policy, Refusal, Unlocked};

/// Connections that the system holds for us while ours are full.
const BACKLOG: u32 = 4096;
/// Events that may wait for their reader. More are counted and dropped, so that a stuck log does
/// not stop the keys.
const MAX_EVENTS: usize = 8192;
/// How long a server that is told to stop goes on with what it has begun.
const FAREWELL: Duration = Duration::from_secs(2);

pub(crate) struct Settings {
    /// The PKG's directory.
    pub pkg: PathBuf,
    pub listen: SocketAddr,
    pub lifetime: Duration,
    pub policy: Policy,
    pub publish: Option<PathBuf>,
    /// From one list until the next is due.
    pub next_update: Duration,
    pub metrics: Option<PathBuf>,
}

/// A part of the server's work that can fail for a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Task {
    Ledger,
    Publishing,
    Metrics,
}

pub(crate) enum Event {
    Enrolled { station: String, peer: SocketAddr, is_repeat: bool },
    Issued { station: String, peer: SocketAddr, keys: usize },
    Refused { station: Option<String>, peer: SocketAddr, cell: Option<CellId>, refusal: Refusal },
    Published { number: u64, entries: usize, next_update: Timestamp },
    Failing { task: Task, error: Error },
    Recovered { task: Task },
}

/// What the metrics tell.
#[derive(Clone, Default)]
struct Counts {
    keys: u64,
    enrolments: u64,
    /// By code.
    refusals: BTreeMap<&'static str, u64>,
    lost_events: u64,
    failing: Vec<Task>,
}

/// What the threads share.
struct Shared {
    settings: Settings,
    clock: Clock,
    queue: Queue,
    directory: Mutex<Directory>,
    /// For the anchor, which takes no secret to read.
    sealed: Mutex<Pkg>,
    connections: Mutex<Connections>,
    counts: Mutex<Counts>,
    events: SyncSender<Event>,
    stopping: AtomicBool,
}

impl Shared {
    fn tell(&self, event: Event) {
        if self.events.try_send(event).is_err() {
            lock(&self.counts).lost_events += 1;
        }
    }

    /// Tells when a task starts to fail, and when it works again.
    fn watch<T>(&self, task: Task, result: Result<T>) -> Option<T> {
        let mut counts = lock(&self.counts);
        let was_failing = counts.failing.contains(&task);
        counts.failing.retain(|other| *other != task);
        if result.is_err() {
            counts.failing.push(task);
        }
        drop(counts);
        match &result {
            Ok(_) if was_failing => self.tell(Event::Recovered { task }),
            Err(error) if !was_failing => self.tell(Event::Failing { task, error: error.clone() }),
            _ => {}
        }
        result.ok()
    }
}

/// A server that has its address and has published, and takes connections once it is run.
pub(crate) struct Server {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    listener: TcpListener,
    tls: TlsAcceptor,
    runtime: Runtime,
    writer: JoinHandle<()>,
    keeper: Keeper,
    /// Two servers would answer each other's lists with new ones for ever.
    _alone: File,
}

impl Server {
    pub fn start(
        pkg: Unlocked,
        settings: Settings,
        clock: Clock,
    ) -> Result<(Self, Receiver<Event>)> {
        let alone = super::lock_file(&settings.pkg.join("serve.lock"))?;
        if let Err(TryLockError::WouldBlock) = alone.try_lock() {
            let message = format!("another server is running on {}", settings.pkg.display());
            return Err(Error::input(message).hint("a PKG has one server; stop that one first"));
        }
        let runtime = super::runtime()?;
        let (listener, address) = runtime.block_on(listen(settings.listen)).map_err(|cause| {
            Error::io("listen on", settings.listen.to_string().as_ref(), &cause)
                .hint("give --listen an address of this host, and a port that is free")
        })?;
        let tls = channel::server(channel::certified(&pkg.service_seed())).into();
        let (events, told) = mpsc::sync_channel(MAX_EVENTS);
        let (queue, jobs) = Queue::new();
        let shared = Arc::new(Shared {
            directory: pkg.directory(clock())?.into(),
            sealed: Pkg::open(&settings.pkg)?.into(),
            connections: Mutex::default(),
            counts: Mutex::default(),
            stopping: false.into(),
            settings,
            clock,
            queue,
            events,
        });
        let for_writer = Arc::downgrade(&shared);
        let writer = spawn(move || writer::run(pkg, &jobs, &for_writer))?;
        let keeper = Keeper::start(Arc::clone(&shared))?;
        Ok((Self { address, shared, listener, tls, runtime, writer, keeper, _alone: alone }, told))
    }

    /// Serves until `stop` says so.
    pub fn run(self, stop: impl Fn() -> bool) -> Result<()> {
        let Self { shared, listener, tls, runtime, writer, keeper, .. } = self;
        let keeper = spawn(move || keeper.run())?;
        runtime.block_on(async {
            let accepting = tokio::spawn(accept(listener, tls, Arc::clone(&shared)));
            let is_whole =
                || !(writer.is_finished() || keeper.is_finished() || accepting.is_finished());
            while is_whole() && !stop() {
                sleep(TICK).await;
                lock(&shared.connections).drop_late(Instant::now());
            }
            let was_whole = is_whole();
            accepting.abort();
            shared.stopping.store(true, Relaxed);
            // Another command may hold the ledger for long. A change that is cut off leaves nothing.
            let _ = timeout(FAREWELL, async {
                while !keeper.is_finished() || lock(&shared.connections).any_working() {
                    sleep(TICK / 10).await;
                }
            })
            .await;
            if was_whole {
                return Ok(());
            }
            Err(Error::input("a thread of the server has ended")
                .hint("this is a fault in fgauth: report it, and start the server again"))
        })
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let thread = std::thread::Builder::new().spawn(work);
    thread.map_err(|cause| Error::input(format!("cannot start a thread: {cause}")))
}

async fn listen(address: SocketAddr) -> std::io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let address = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, address))
}

async fn accept(listener: TcpListener, tls: TlsAcceptor, shared: Arc<Shared>) {
    const PAUSE: Duration = Duration::from_millis(1);
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            // Such as a lack of descriptors, which passes.
            sleep(TICK).await;
            continue;
        };
        while !lock(&shared.connections).make_room(Instant::now()) {
            sleep(PAUSE).await;
        }
        lock(&shared.connections).add(peer.ip(), Instant::now(), |id| {
            let serving = routes::serve(Arc::clone(&shared), id, tls.clone(), stream, peer);
            tokio::spawn(serving).abort_handle()
        });
        // Or a flood could push out connections that have not had a turn yet.
        tokio::task::yield_now().await;
    }
}
