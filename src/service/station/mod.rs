//! The base station's side: enrolling once, and keeping its cells' keys fresh.

mod renewer;
mod round;
mod schedule;
mod state;

use std::path::Path;

use fgauth_core::error::Error;
use fgauth_core::sib1::{Anchor, Fingerprint};

pub(crate) use self::renewer::{Event, Renewer, Settings};
use self::state::{State, Station};
use super::client::{Connection, Fault};
use super::wire::TOKEN_UNKNOWN;
use crate::pkg::Token;

/// Why a station did not get what it wanted.
#[derive(Clone, Debug)]
pub(crate) enum Trouble {
    Server(Fault),
    /// The server sent the anchor of another PKG than the token names.
    OtherPkg {
        expected: Fingerprint,
        found: Fingerprint,
    },
    NotRising {
        held: u32,
        offered: u32,
    },
    NotEnrolled,
    /// The state directory is that of another station, or of another PKG's.
    OtherStation(String),
    /// A file cannot be used, or what the server sent fails a check.
    Unusable(Error),
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Server(fault)
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Unusable(error)
    }
}

/// An anchor from the server, if it is signed by the PKG that we expect and its points are sound.
fn checked_anchor(file: &[u8], expected: Fingerprint) -> Result<Anchor, Trouble> {
    let anchor = Anchor::parse(file).map_err(|error| error.about("the server's anchor"))?;
    if anchor.fingerprint() != expected {
        return Err(Trouble::OtherPkg { expected, found: anchor.fingerprint() });
    }
    anchor.check_points()?;
    Ok(anchor)
}

/// Spends a token. It can be run again after any failure, and until it succeeds an earlier
/// enrolment in `dir` stays as it is.
pub(crate) fn enrol(token: &Token, server: &str, dir: &Path) -> Result<Station, Trouble> {
    let state = State::create(dir)?;
    let fresh = Station::new(token, server);
    let earlier = match state.station()? {
        Some(held) if (&held.name, held.pkg) != (&fresh.name, fresh.pkg) => {
            return Err(Trouble::OtherStation(held.name));
        }
        Some(held) if held.token == fresh.token => Some(held),
        _ => state.candidate(&fresh)?,
    };
    // The server binds the token to the first key that shows it, so that key must outlive a crash.
    let mut station = match earlier {
        Some(earlier) => Station { secret: earlier.secret, ..fresh },
        None => state.save_candidate(&fresh).map(|()| fresh)?,
    };
    let welcome = super::runtime()?.block_on(async {
        Connection::open(server, &station.credentials()).await?.enrol(&token.secret.0).await
    });
    if matches!(&welcome, Err(Fault::Refused(code)) if code == TOKEN_UNKNOWN) {
        state.forget_candidate(&station)?;
    }
    let welcome = welcome?;
    state.save_anchor(&checked_anchor(welcome.anchor.as_bytes(), station.pkg)?)?;
    (station.name, station.cells, station.lifetime) =
        (welcome.station, welcome.cells, welcome.lifetime);
    state.save_station(&station)?;
    state.forget_candidate(&station)?;
    Ok(station)
}
