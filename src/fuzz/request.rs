//! What a client sends the key service inside TLS: HTTP, JSON, and the points in it.

use std::cell::Cell;
use std::convert::Infallible;
use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use fgauth_core::e2ibs::{Request, RequestSecret};
use http_body_util::Empty;
use hyper::body::Bytes;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;

use crate::service::wire::{self, Call, MAX_REQUESTS};

/// Past the server's limits, and within what a socket holds unread.
const MAX_INPUT: usize = 48 << 10;
/// So that the replies fit the socket too.
const MAX_CALLS: usize = 8;

fn is_sound(call: Call, is_station: bool) -> bool {
    assert!(is_station || matches!(call, Call::Enrol(_)), "a stranger got past the enrolment");
    let Call::Keys(wishes) = call else { return true };
    assert!(wishes.requests.len() <= MAX_REQUESTS);
    wishes.requests.iter().all(|wish| match Request::decode(&wish.request.0) {
        Ok(point) => {
            assert_eq!(point.encode(), wish.request.0, "one point has two encodings");
            true
        }
        Err(_) => false,
    })
}

/// Whether the input is one or more requests, all sound.
fn is_accepted(input: &[u8], is_station: bool) -> bool {
    let (mut client, server) = UnixStream::pair().unwrap();
    client.set_nonblocking(true).unwrap();
    let _ = client.write(&input[..input.len().min(MAX_INPUT)]);
    client.shutdown(Shutdown::Write).unwrap();
    server.set_nonblocking(true).unwrap();

    let (calls, sound) = (Cell::new(0), Cell::new(0));
    let reply = async |request| {
        let call = wire::read(request, is_station).await;
        calls.set(calls.get() + 1);
        sound.set(sound.get() + usize::from(call.is_ok_and(|call| is_sound(call, is_station))));
        let connection = if calls.get() < MAX_CALLS { "keep-alive" } else { "close" };
        let reply = hyper::Response::builder().header("connection", connection);
        Ok::<_, Infallible>(reply.body(Empty::<Bytes>::new()).unwrap())
    };
    let served = crate::service::runtime().unwrap().block_on(async {
        let server = TokioIo::new(tokio::net::UnixStream::from_std(server).unwrap());
        wire::http().serve_connection(server, service_fn(&reply)).await
    });
    served.is_ok() && calls.get() > 0 && sound == calls
}

pub(super) fn check(input: &[u8]) -> bool {
    is_accepted(input, false) | is_accepted(input, true)
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let post = |path, body: &str| {
        format!(
            "POST {path} HTTP/1.1\r\nhost: fgauth\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
    };
    let mut secret = [0; 32];
    secret[0] = 7;
    let point = hex::encode(RequestSecret::from_bytes(&secret).unwrap().request().encode());
    let keys = format!(r#"{{"requests":[{{"cell":"0x0000019b0","request":"{point}"}}]}}"#);
    let anchor = "GET /v1/anchor HTTP/1.1\r\nhost: fgauth\r\n\r\n";
    let seeds = [
        post("/v1/enrol", &format!(r#"{{"token":"{}"}}"#, "5a".repeat(32))),
        post("/v1/keys", &keys),
        post("/v1/keys", r#"{"requests":[]}"#) + anchor,
        format!(
            "POST /v1/keys HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n{:x}\r\n{keys}\r\n0\r\n\r\n",
            keys.len()
        ),
    ];
    seeds.map(Vec::from).into()
}
