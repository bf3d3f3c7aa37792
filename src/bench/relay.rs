//! The delay that each relay adds to a datagram. The relays are processes of their own, and one
//! thread of this one plays both gNB and UE.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant, SystemTime};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Mib};
use fgauth_core::sib1::block::GROWTH;
use fgauth_core::sib1::{CellKey, Entry, SignOptions, sample};

use super::process::{Scratch, Series};
use super::statistics::Summary;
use crate::host::files;
use crate::service::relay::rls::{Channel, Head, Pdu};

const CELL: CellId = CellId::from_low_bits(0x19b0);
const MIB: [u8; 3] = [0x00, 0x06, 0x06];
const GNB: Head = Head::of(1);
const UE: Head = Head::of(2);
const USER_BYTES: usize = 1400;
/// A debug build only shows that the trial works.
const ROUNDS: usize = if cfg!(debug_assertions) { 51 } else { 2001 };
/// Before each datagram, so that the relay has to be woken, as it has in a lab.
const PAUSE: Duration = Duration::from_micros(500);
/// So that a busy machine makes no signature stale.
const WINDOW: Duration = Duration::from_secs(10);

fn failed(cause: std::io::Error) -> Error {
    Error::input(format!("a datagram did not get through: {cause}"))
}

fn socket() -> Result<(UdpSocket, SocketAddr)> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
    socket.set_read_timeout(Some(WINDOW)).map_err(failed)?;
    let address = socket.local_addr().map_err(failed)?;
    Ok((socket, address))
}

/// A gNB and a UE that have found each other, with or without a relay between them.
struct Pair {
    gnb: UdpSocket,
    ue: UdpSocket,
}

impl Pair {
    /// The UE calls `address` to reach the gNB.
    fn new(gnb: UdpSocket, address: &str) -> Result<Self> {
        let (ue, _) = socket()?;
        ue.connect(address).and_then(|()| ue.send(&UE.heartbeat())).map_err(failed)?;
        gnb.recv_from(&mut [0; 64]).and_then(|(_, from)| gnb.connect(from)).map_err(failed)?;
        Ok(Self { gnb, ue })
    }

    /// The microseconds from the sending of `datagram` to the arrival of one with `length` bytes.
    fn time(from: &UdpSocket, to: &UdpSocket, datagram: &[u8], length: usize) -> Result<f64> {
        let mut buffer = [0; 2 * USER_BYTES];
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        from.send(datagram).map_err(failed)?;
        while to.recv(&mut buffer).map_err(failed)? != length {}
        Ok(start.elapsed().as_secs_f64() * 1e6)
    }

    /// The times of a SIB1 that grows by `growth`, of user data down, and of user data up.
    fn round(&self, sib1: &[u8], growth: usize) -> Result<[f64; 3]> {
        let mib = GNB.pdu(Pdu { id: 0, channel: Channel::BCH, message: &MIB });
        let sib1 = GNB.pdu(Pdu { id: 0, channel: Channel::DL_SCH, message: sib1 });
        let data = Pdu { id: 0, channel: Channel::Session(1), message: &[0x45; USER_BYTES] };
        let (down, up) = (GNB.pdu(data), UE.pdu(data));
        self.gnb.send(&mib).map_err(failed)?;
        Ok([
            Self::time(&self.gnb, &self.ue, &sib1, sib1.len() + growth)?,
            Self::time(&self.gnb, &self.ue, &down, down.len())?,
            Self::time(&self.ue, &self.gnb, &up, up.len())?,
        ])
    }
}

/// Each time through a relay, less the median time with none. Every SIB1 has a new signature.
pub(super) fn delay(scratch: &Scratch) -> Result<Vec<Series>> {
    scratch.prepare("pkg setup --pkg pkg --plmn 001-01 --no-passphrase")?;
    scratch.prepare("pkg export --pkg pkg -o anchor.toml")?;
    scratch.prepare("pkg revocations --pkg pkg -o list.toml")?;
    std::fs::create_dir(scratch.path("keys")).map_err(Error::input)?;
    scratch.prepare(&format!("key extract --pkg pkg --cell {CELL} -o keys/cell.key"))?;
    let key = files::read(&scratch.path("keys/cell.key"), files::SMALL)?;
    let key = CellKey::parse_file(&key)?.remove(0);
    let unsigned = sample::sample(&[Entry::new(vec!["001-01".parse()?], Some(1), CELL)], 3);
    let options = SignOptions::new(Mib::new(MIB), None, Some(WINDOW));

    let relayed = |arguments: &str| {
        let (gnb, address) = socket()?;
        let command = format!("sib1 relay {arguments} --listen 127.0.0.1:0 --gnb {address}");
        let (running, address) = scratch.listen(&command)?;
        Ok::<_, Error>((running, Pair::new(gnb, &address)?))
    };
    let (_signer, signer) = relayed("sign --key keys")?;
    let (_guard, guard) = relayed("guard --trust anchor.toml --revocations list.toml")?;
    let direct = socket().and_then(|(gnb, address)| Pair::new(gnb, &address.to_string()))?;

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let signed =
            key.sign(&unsigned, SystemTime::now().into(), &options).map_err(Error::input)?;
        rounds.push([
            direct.round(&signed, 0)?,
            signer.round(&unsigned, GROWTH)?,
            guard.round(&signed, 0)?,
        ]);
    }
    let mut all = Vec::new();
    for (path, relay) in [(1, "signer"), (2, "guard")] {
        for (kind, what) in ["SIB1", "user data down", "user data up"].into_iter().enumerate() {
            let bare: Vec<_> = rounds.iter().map(|round| round[0][kind]).collect();
            let bare = Summary::of(&bare).median;
            let samples = rounds.iter().map(|round| round[path][kind] - bare).collect();
            all.push(Series { name: format!("{relay}, {what}"), unit: "µs", samples });
        }
    }
    Ok(all)
}
