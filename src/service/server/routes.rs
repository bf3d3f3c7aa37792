//! One connection: its handshake, and the answer to each of its requests.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use fgauth_core::duration::Span;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::keyfile::Issued;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde::Serialize;
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use super::{Event, Shared, Task, lock};
use crate::pkg::{self, Ask, Refusal, StationKey, TokenSecret};
use crate::service::channel;
use crate::service::wire::{
    self, Answer, Answers, Call, Complaint, Denial, Enrol, UNKNOWN_STATION, Welcome, Wish,
};

const KEYS_IN_A_TURN: usize = 8;

type Reply = Response<Full<Bytes>>;

pub(super) async fn serve(
    shared: Arc<Shared>,
    id: u64,
    tls: TlsAcceptor,
    stream: TcpStream,
    peer: SocketAddr,
) {
    let _ = stream.set_nodelay(true);
    if let Ok(stream) = tls.accept(stream).await
        && let Some([certificate, ..]) = stream.get_ref().1.peer_certificates()
        && let Ok(key) = channel::key_in(certificate)
    {
        let client = Client { shared: &shared, id, key: StationKey(key), peer };
        let is_station = matches!(client.station(), Ok(Some(_)));
        if is_station {
            lock(&shared.connections).recognise(id);
        }
        client.set_waiting(Some(Instant::now()));
        let service = service_fn(|request| client.reply(request));
        // What goes wrong from here on is the client's affair, and only ends its connection.
        let _ = wire::http().serve_connection(TokioIo::new(stream), service).await;
    }
    lock(&shared.connections).close(id);
}

/// Whoever has proved that they hold `key`.
struct Client<'a> {
    shared: &'a Shared,
    id: u64,
    key: StationKey,
    peer: SocketAddr,
}

fn body(content_type: &'static str, bytes: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(bytes.into()));
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}

fn json(value: &impl Serialize) -> Reply {
    body("application/json", serde_json::to_vec(value).expect("a reply is plain data"))
}

impl Client<'_> {
    fn set_waiting(&self, since: Option<Instant>) {
        lock(&self.shared.connections).set_waiting(self.id, since);
    }

    /// What was read from the ledger. Only a change that succeeds shows that it has recovered.
    fn read<T>(&self, result: pkg::Result<T>) -> Result<T, Denial> {
        result.map_err(|failure| {
            self.shared.watch::<()>(Task::Ledger, Err(failure.into()));
            Denial::Unavailable
        })
    }

    fn station(&self) -> Result<Option<String>, Denial> {
        self.read(lock(&self.shared.directory).station(self.key))
    }

    fn anchor(&self) -> Result<String, Denial> {
        Ok(self.read(lock(&self.shared.sealed).anchor(false))?.to_text())
    }

    fn count_refusal(&self, code: &'static str) {
        *lock(&self.shared.counts).refusals.entry(code).or_default() += 1;
    }

    fn tell_refusal(&self, station: Option<&str>, cell: Option<CellId>, refusal: Refusal) {
        let (station, peer) = (station.map(String::from), self.peer);
        self.shared.tell(Event::Refused { station, peer, cell, refusal });
    }

    async fn reply(&self, request: Request<Incoming>) -> Result<Reply, Infallible> {
        let answered = self.answer(request).await;
        self.set_waiting(Some(Instant::now()));
        Ok(answered.unwrap_or_else(|denial| {
            let (status, code) = denial.status_and_code();
            self.count_refusal(code);
            let mut reply = json(&Complaint { error: code.into() });
            *reply.status_mut() = status;
            // So a stranger gets one try for each handshake.
            reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            if denial == Denial::Unavailable {
                reply.headers_mut().insert(RETRY_AFTER, 1.into());
            }
            reply
        }))
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Reply, Denial> {
        let station = self.station()?;
        let call = wire::read(request, station.is_some()).await.inspect_err(|denial| {
            if *denial == Denial::Forbidden(UNKNOWN_STATION) {
                self.tell_refusal(None, None, Refusal::UnknownStation);
            }
        })?;
        self.set_waiting(None);
        match (call, station) {
            (Call::Enrol(enrol), _) => self.enrol(enrol).await,
            (Call::Keys(wishes), Some(station)) => self.keys(&station, &wishes.requests).await,
            (Call::Anchor, Some(_)) => Ok(body("application/toml", self.anchor()?)),
            (_, None) => Err(Denial::Forbidden(UNKNOWN_STATION)),
        }
    }

    async fn enrol(&self, Enrol { token }: Enrol) -> Result<Reply, Denial> {
        let enrolled = self.shared.queue.enrol(TokenSecret(token.0.into()), self.key).await?;
        let pkg::Enrolled { station, cells, is_repeat } = enrolled.map_err(|refusal| {
            let code = refusal.code();
            self.tell_refusal(None, None, refusal);
            Denial::Forbidden(code)
        })?;
        lock(&self.shared.connections).recognise(self.id);
        lock(&self.shared.counts).enrolments += u64::from(!is_repeat);
        self.shared.tell(Event::Enrolled { station: station.clone(), peer: self.peer, is_repeat });
        let lifetime = Span(self.shared.settings.lifetime);
        Ok(json(&Welcome { station, cells, lifetime, anchor: self.anchor()? }))
    }

    async fn keys(&self, station: &str, wishes: &[Wish]) -> Result<Reply, Denial> {
        let (mut answers, mut cells, mut keys, mut holder) = (Vec::new(), None, 0, None);
        if wishes.is_empty() {
            cells = Some(self.read(lock(&self.shared.directory).cells(station))?);
        } else {
            let ask =
                |wish: &Wish| Ask { station: self.key, cell: wish.cell, point: wish.request.0 };
            let outcomes = self.shared.queue.issue(wishes.iter().map(ask).collect()).await?;
            for (wish, outcome) in wishes.iter().zip(outcomes) {
                // Others' handshakes and time limits run while a large batch is made.
                if answers.len() % KEYS_IN_A_TURN == KEYS_IN_A_TURN - 1 {
                    tokio::task::yield_now().await;
                }
                answers.push(match outcome {
                    Ok(grant) => {
                        if !grant.is_repeat {
                            keys += 1;
                            holder.get_or_insert_with(|| grant.station.clone());
                        }
                        Answer::Response(Issued::Response(grant.respond()).to_file().to_string())
                    }
                    Err(refusal) => {
                        let code = refusal.code();
                        self.count_refusal(code);
                        self.tell_refusal(Some(station), Some(wish.cell), refusal);
                        Answer::Refusal(code.into())
                    }
                });
            }
        }
        if let Some(station) = holder {
            lock(&self.shared.counts).keys += keys as u64;
            self.shared.tell(Event::Issued { station, peer: self.peer, keys });
        }
        let (time, lifetime) = ((self.shared.clock)(), Span(self.shared.settings.lifetime));
        Ok(json(&Answers { time, lifetime, answers, cells }))
    }
}
