//! `--coprocess`: exactly one reply to each line, for a stack that waits for it.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::nr::{Arrival, Mib};
use fgauth_core::text::joined;
use serde::Serialize;
use serde_json::Value;

use crate::Timestamp;
use crate::capture::request::{Message, Request};
use crate::cli::output::{Output, Status as Exit};
use crate::cli::{input, interrupt};
use crate::host::files::NewFile;
use crate::host::source::{MAX_LINE, Next, Source};
use crate::host::text::{counted, json_text, printable};

/// The first word of a reply. No status is the start of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Signed,
    Refused,
    Passed,
    Failed,
    /// A SIB1 of other networks or cells.
    Skipped,
    Mib,
    Other,
    Empty,
    BadRequest,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Signed => "signed",
            Self::Refused => "refused",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Mib => "mib",
            Self::Other => "other",
            Self::Empty => "empty",
            Self::BadRequest => "bad-request",
        }
    }
}

impl Serialize for Status {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

pub(super) struct Reply {
    status: Status,
    /// A JSON object, or null.
    fields: Value,
    /// For people.
    reason: Option<String>,
}

impl Reply {
    pub fn new(status: Status, fields: impl Serialize, reason: Option<String>) -> Self {
        Self { status, fields: serde_json::to_value(fields).expect("its keys are strings"), reason }
    }

    fn json(&self, line: u64) -> String {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "reply")]
        struct Record<'a> {
            status: Status,
            #[serde(flatten)]
            fields: &'a Value,
            line: u64,
            reason: Option<&'a str>,
        }
        let Self { status, fields, reason } = self;
        json_text(&Record { status: *status, fields, line, reason: reason.as_deref() })
    }

    /// The same as words, without what is null or empty.
    fn words(&self, line: u64) -> String {
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let mut text = String::from(self.status.name());
        for (name, value) in self.fields.as_object().into_iter().flatten() {
            let value = match value {
                Value::Null => String::new(),
                Value::Array(items) => joined(items.iter().map(word), ","),
                value => word(value),
            };
            if !value.is_empty() {
                text += &format!(" {name}={value}");
            }
        }
        text += &format!(" line={line}");
        if let Some(reason) = &self.reason {
            // A reason may quote a request, which must not come back looking like a field.
            text += &format!(" # {}", printable(reason).replace('=', "\\u{3d}"));
        }
        text
    }
}

/// A request that holds a SIB1.
pub(super) struct Sib1Request<'a> {
    pub line: u64,
    pub arrival: Arrival,
    pub wrapped: &'a [u8],
    pub bare: bool,
    pub request: &'a Request,
}

/// The signer's half or the verifier's. No call can fail, so no request goes without its reply.
pub(super) trait Responder {
    /// The time at which a request counts, given the one that it states.
    fn time(&self, stated: Option<Timestamp>) -> Timestamp;
    fn mib(&mut self, mib: Mib, arrival: Arrival);
    fn sib1(&mut self, asked: &Sib1Request<'_>, out: &mut Output) -> Reply;
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "replies")]
struct Summary<'a> {
    requests: u64,
    statuses: &'a BTreeMap<Status, u64>,
}

/// Answers the lines of `path` into `replies` until they end, and then sums up.
pub(super) fn serve(
    path: &Path,
    mut replies: NewFile,
    responder: &mut impl Responder,
    out: &mut Output,
) -> Result<()> {
    let (mut source, name) = (input::open(path)?, input::name(path));
    interrupt::defer();
    let (mut line, mut statuses, mut first_bad) = (0, BTreeMap::new(), None);
    let unreadable = |cause| Error::io("read", Path::new(&name), &cause);
    while let Some(request) = next_request(&mut source).map_err(unreadable)? {
        line += 1;
        let reply = match request {
            Ok(request) => answer(line, &request, responder, out),
            Err(why) => {
                first_bad.get_or_insert_with(|| Error::input(&why).at(&name, line));
                Reply::new(Status::BadRequest, (), Some(why.to_string()))
            }
        };
        *statuses.entry(reply.status).or_insert(0) += 1;
        let text = if out.json { reply.json(line) } else { reply.words(line) };
        replies.write((text + "\n").as_bytes())?;
        replies.flush()?;
    }
    // Replies to a part of a stored file must not take the place of anything.
    if !(interrupt::requested() && input::stored_size(path).is_some()) {
        replies.commit()?;
    }

    let counts = statuses.iter().map(|(status, count)| format!("{count} {}", status.name()));
    let mut text = format!("answered {}", counted(line, "request"));
    if line > 0 {
        text += &format!(": {}", joined(counts, ", "));
    }
    out.result(&Summary { requests: line, statuses: &statuses }, text)?;
    if let Some(error) = first_bad {
        let hint = "a request is one message in hex, and then fields such as sfn=16";
        out.error(Some(path), &error.hint(hint));
    }
    if statuses.contains_key(&Status::Refused) || statuses.contains_key(&Status::Failed) {
        out.raise(Exit::No);
    } else if !statuses.contains_key(&Status::Signed) && !statuses.contains_key(&Status::Passed) {
        out.nothing_to_check(format_args!("no request in {name} had a SIB1 that counts"));
    }
    Ok(())
}

fn answer(line: u64, request: &Request, responder: &mut impl Responder, out: &mut Output) -> Reply {
    let time = responder.time(request.time);
    let arrival = Arrival { interface: 0, sender: request.sender, time };
    match request.message {
        Message::Nothing => Reply::new(Status::Empty, (), None),
        Message::Other => Reply::new(Status::Other, (), None),
        Message::Mib(mib) => {
            responder.mib(mib, arrival);
            Reply::new(Status::Mib, (), None)
        }
        Message::Sib1 { ref wrapped, bare } => {
            responder.sib1(&Sib1Request { line, arrival, wrapped, bare, request }, out)
        }
    }
}

/// Waits for the next line.
///
/// Unlike [`Source::line`], this ends a line at LF alone, takes no bytes for a change of encoding,
/// and outlives a line that is too long. So nothing in a line can put the replies out of step.
fn next_request(
    source: &mut Source,
) -> io::Result<Option<std::result::Result<Request, ParseError>>> {
    let (mut searched, mut dropped) = (0, 0);
    let length = loop {
        let held = source.buffered();
        if let Some(at) = held[searched..].iter().position(|&byte| byte == b'\n') {
            break searched + at + 1;
        }
        searched = held.len();
        if searched > MAX_LINE {
            dropped += source.take(searched).len();
            searched = 0;
        }
        if source.need(searched + 1)? == Next::End {
            if dropped + searched == 0 || interrupt::requested() {
                return Ok(None);
            }
            break searched;
        }
    };
    let line = source.take(length);
    if dropped + length > MAX_LINE {
        return Ok(Some(Err(ParseError::new(format!("it is longer than {} MiB", MAX_LINE >> 20)))));
    }
    Ok(Some(Request::parse(line)))
}
