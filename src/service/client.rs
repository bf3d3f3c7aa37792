//! A station's connection to the server.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use fgauth_core::document::Hex;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{CONTENT_TYPE, HOST};
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use rustls::{CertificateError, ClientConfig};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::channel;
use super::wire::{self, Answers, Complaint, Enrol, PATIENCE, Welcome, Wish, Wishes};

/// Room for an anchor with a dozen PKG keys of the largest shape.
const MAX_REPLY: usize = 64 << 20;
/// Longer than the server waits for its ledger, so that we hear its 503.
const REPLY_PATIENCE: Duration = Duration::from_secs(10);

/// Why a call brought nothing.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// No connection, or it broke. With the system's words for it.
    Link(String),
    TimedOut,
    /// The other end did not prove that it holds the pinned key. Nothing was sent to it.
    WrongServer,
    Unavailable,
    /// With the server's code.
    Refused(String),
    /// The reply is not what the protocol says.
    Garbled,
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        let forged = rustls::Error::from(CertificateError::BadSignature);
        match cause.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
            Some(tls) if *tls == channel::NOT_PINNED || *tls == forged => Self::WrongServer,
            _ => Self::Link(cause.to_string()),
        }
    }
}

fn broken(cause: impl ToString) -> Fault {
    Fault::Link(cause.to_string())
}

/// A station's own key, and the pin of its server.
#[derive(Clone)]
pub(crate) struct Credentials(pub(super) Arc<ClientConfig>);

impl Credentials {
    pub fn new(seed: &[u8; 32], pin: [u8; 32]) -> Self {
        Self(channel::client(channel::certified(seed), pin))
    }
}

pub(crate) struct Connection(SendRequest<Full<Bytes>>);

impl Connection {
    /// `server` is HOST:PORT.
    pub async fn open(server: &str, credentials: &Credentials) -> Result<Self, Fault> {
        let opening = async {
            let stream = TcpStream::connect(server).await?;
            stream.set_nodelay(true)?;
            let name = channel::NAME.try_into().expect("it is a valid name");
            let stream = TlsConnector::from(credentials.0.clone()).connect(name, stream).await?;
            let (sender, driver) = http1::handshake(TokioIo::new(stream)).await.map_err(broken)?;
            tokio::spawn(driver);
            Ok(Self(sender))
        };
        timeout(PATIENCE, opening).await.map_err(|_| Fault::TimedOut)?
    }

    pub async fn enrol(&mut self, token: &[u8; 32]) -> Result<Welcome, Fault> {
        self.post(wire::ENROL, &Enrol { token: Hex(*token) }).await
    }

    /// One answer for each request, in order.
    pub async fn keys(&mut self, requests: Vec<Wish>) -> Result<Answers, Fault> {
        let asked = requests.len();
        let reply: Answers = self.post(wire::KEYS, &Wishes { requests }).await?;
        if reply.answers.len() == asked { Ok(reply) } else { Err(Fault::Garbled) }
    }

    pub async fn anchor(&mut self) -> Result<Bytes, Fault> {
        self.call(Method::GET, wire::ANCHOR, Vec::new()).await
    }

    async fn post<T: DeserializeOwned>(
        &mut self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, Fault> {
        let body = serde_json::to_vec(body).expect("a request is plain data");
        let reply = self.call(Method::POST, path, body).await?;
        serde_json::from_slice(&reply).map_err(|_| Fault::Garbled)
    }

    async fn call(&mut self, method: Method, path: &str, body: Vec<u8>) -> Result<Bytes, Fault> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(HOST, channel::NAME)
            .header(CONTENT_TYPE, "application/json")
            .body(Full::from(body))
            .expect("our paths and headers are valid");
        let exchange = async {
            self.0.ready().await.map_err(broken)?;
            let (head, body) = self.0.send_request(request).await.map_err(broken)?.into_parts();
            let body = Limited::new(body, MAX_REPLY).collect().await.map_err(broken)?.to_bytes();
            match (head.status, body) {
                (StatusCode::OK, body) => Ok(body),
                (StatusCode::SERVICE_UNAVAILABLE, _) => Err(Fault::Unavailable),
                (_, body) => match serde_json::from_slice(&body) {
                    Ok(Complaint { error }) => Err(Fault::Refused(error)),
                    Err(_) => Err(Fault::Garbled),
                },
            }
        };
        timeout(REPLY_PATIENCE, exchange).await.map_err(|_| Fault::TimedOut)?
    }
}
