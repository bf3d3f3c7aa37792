//! The routes, their JSON bodies, and how the server reads a request.

use std::time::Duration;

use fgauth_core::document::Hex;
use fgauth_core::duration::Span;
use fgauth_core::nr::CellId;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::{Method, Request, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

pub(super) const ENROL: &str = "/v1/enrol";
pub(super) const KEYS: &str = "/v1/keys";
pub(super) const ANCHOR: &str = "/v1/anchor";

pub(crate) const MAX_REQUESTS: usize = 64;
const MAX_BODY: usize = 32 << 10;
const MAX_HEAD: usize = 8 << 10;
/// The time for a handshake, and for a request to arrive.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);

/// The codes that the service itself acts on. `Refusal::code` has the rest.
pub(super) const UNKNOWN_STATION: &str = "unknown-station";
pub(super) const TOKEN_UNKNOWN: &str = "token-unknown";
pub(super) const REQUEST_SPENT: &str = "request-spent";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Enrol {
    pub token: Hex<32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub station: String,
    pub cells: Vec<CellId>,
    pub lifetime: Span,
    /// The text of the anchor file.
    pub anchor: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wishes {
    pub requests: Vec<Wish>,
}

/// The two fields of a request file. The point is tested only once the cell is known to be the
/// station's.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wish {
    pub cell: CellId,
    pub request: Hex<32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Answers {
    /// The server's clock, by which a station tells how long a key has left.
    pub time: Timestamp,
    pub lifetime: Span,
    pub answers: Vec<Answer>,
    /// The station's cells, if it asked for no key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cells: Option<Vec<CellId>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Answer {
    /// The text of a response file.
    Response(String),
    Refusal(String),
}

/// The body of any status but 200.
#[derive(Serialize, Deserialize)]
pub(super) struct Complaint {
    pub error: String,
}

/// A request that is well formed.
pub(crate) enum Call {
    Enrol(Enrol),
    Keys(Wishes),
    Anchor,
}

/// Why a whole request is turned down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denial {
    Malformed,
    TooLarge,
    NoRoute,
    WrongMethod,
    /// With its code.
    Forbidden(&'static str),
    /// The queue is full, or the ledger is held or cannot be written.
    Unavailable,
}

impl Denial {
    pub fn status_and_code(self) -> (StatusCode, &'static str) {
        match self {
            Self::Malformed => (StatusCode::BAD_REQUEST, "malformed"),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too-large"),
            Self::NoRoute => (StatusCode::NOT_FOUND, "no-route"),
            Self::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, "wrong-method"),
            Self::Forbidden(code) => (StatusCode::FORBIDDEN, code),
            Self::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        }
    }
}

/// HTTP as the server speaks it. The table of connections keeps the time limits.
pub(crate) fn http() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder
        .max_header_size(MAX_HEAD)
        .max_buf_size(MAX_BODY)
        .header_read_timeout(None)
        .half_close(true)
        .auto_date_header(false);
    builder
}

/// Reads a request. A client that is no station gets no further than the path, unless it enrols.
pub(crate) async fn read(request: Request<Incoming>, is_station: bool) -> Result<Call, Denial> {
    let (head, body) = request.into_parts();
    match (head.uri.path(), head.method) {
        (ENROL, Method::POST) => Ok(Call::Enrol(json(body).await?)),
        (KEYS | ANCHOR, _) if !is_station => Err(Denial::Forbidden(UNKNOWN_STATION)),
        (KEYS, Method::POST) => {
            let wishes: Wishes = json(body).await?;
            if wishes.requests.len() > MAX_REQUESTS {
                return Err(Denial::TooLarge);
            }
            Ok(Call::Keys(wishes))
        }
        (ANCHOR, Method::GET) => Ok(Call::Anchor),
        (ENROL | KEYS | ANCHOR, _) => Err(Denial::WrongMethod),
        _ => Err(Denial::NoRoute),
    }
}

async fn json<T: DeserializeOwned>(body: Incoming) -> Result<T, Denial> {
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(Denial::TooLarge);
    }
    match Limited::new(body, MAX_BODY).collect().await {
        Ok(body) => serde_json::from_slice(&body.to_bytes()).map_err(|_| Denial::Malformed),
        Err(cause) if cause.is::<LengthLimitError>() => Err(Denial::TooLarge),
        Err(_) => Err(Denial::Malformed),
    }
}
