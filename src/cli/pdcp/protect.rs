//! `pdcp protect`: SDUs in, PDUs out.

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::hex::to_hex;

use super::bearer::Bearer;
use super::lines::{Event, Lines, print_hex};
use super::wireshark::Capture;
use super::{Record, values};
use crate::cli::args::OutputPath;
use crate::cli::output::{Output, Status};
use crate::cli::{input, interrupt};
use crate::host::text::counted;
use crate::pdcp::{self, Algorithm, Channel, Sender};

#[derive(Args)]
pub(in crate::cli) struct Protect {
    #[command(flatten)]
    bearer: Bearer,
    /// The COUNT of the first PDU
    #[arg(long, value_name = "N", value_parser = values::count, default_value = "0")]
    count: u32,
    /// Also write the PDUs to a capture, for Wireshark with the heuristic pdcp_nr_udp enabled
    #[arg(long, value_name = "FILE")]
    pcap: Option<OutputPath>,
    /// Replace an existing capture
    #[arg(long)]
    force: bool,
}

struct Stream<'a> {
    bearer: &'a Bearer,
    channel: Channel,
    sender: Sender,
    capture: Option<Capture>,
    pdus: u64,
    errors: u64,
    pdu: Vec<u8>,
    text: Vec<u8>,
}

impl Protect {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let bearer = &self.bearer;
        let (channel, security) = (bearer.channel()?, bearer.security(&bearer.keys()?)?);
        let has_mac = security.mac_bytes(channel) > 0;
        let capture = self.pcap.as_deref().map(|path| {
            out.writes_file(path);
            Capture::create(path, self.force, channel, has_mac)
        });
        let mut stream = Stream {
            bearer,
            channel,
            sender: Sender::new(channel, security, self.count),
            capture: capture.transpose()?,
            pdus: 0,
            errors: 0,
            pdu: Vec::new(),
            text: Vec::new(),
        };
        interrupt::defer();
        let lines = Lines::open(&bearer.input)?;
        // Whatever stops the stream, the COUNTs that it used have to be reported.
        let result = lines.read(out, |out, event| stream.take(out, event));
        out.carry_on(&bearer.input, result)?;
        stream.finish(out)
    }
}

impl Stream<'_> {
    fn take(&mut self, out: &mut Output, event: Event<'_>) -> Result<()> {
        let error = match event {
            Event::Pause => return self.capture.as_mut().map_or(Ok(()), Capture::flush),
            Event::Fault(error) => error,
            Event::Line { number, bytes } => {
                let name = || input::name(&self.bearer.input);
                match self.sender.protect(bytes, &mut self.pdu) {
                    Ok(count) => return self.emit(out, number, count),
                    Err(why @ pdcp::Error::CountExhausted) => {
                        let hint = "protect this line and the rest under new keys";
                        return Err(Error::refused(why).at(name(), number).hint(hint));
                    }
                    Err(why) => Error::input(why).at(name(), number).hint("give one SDU a line"),
                }
            }
        };
        self.errors += 1;
        out.error(Some(&self.bearer.input), &error);
        Ok(())
    }

    fn emit(&mut self, out: &mut Output, line: u64, count: u32) -> Result<()> {
        self.pdus += 1;
        if out.json {
            let (sn, pdu) = (self.channel.sn_of(count), to_hex(&self.pdu));
            out.record(&Record::Pdu { line, count, sn, pdu: &pdu })?;
        } else {
            print_hex(out, &self.pdu, &mut self.text)?;
        }
        let ciphered = self.bearer.cipher != Algorithm::Null && count >= self.bearer.cipher_from;
        let Some(mut capture) = self.capture.take() else { return Ok(()) };
        // A capture that cannot be written whole is dropped.
        capture.write(&self.pdu, ciphered)?;
        self.capture = Some(capture);
        Ok(())
    }

    fn finish(self, out: &mut Output) -> Result<()> {
        let Self { bearer, pdus, errors, .. } = self;
        let next = self.sender.next_count();
        if out.json {
            let file = &bearer.input.to_string_lossy();
            out.record(&Record::Summary { file, pdus, errors, next_count: next })?;
        }
        if pdus == 0 {
            if errors == 0 {
                out.warn(format_args!("{} holds no SDU", input::name(&bearer.input)));
            }
            out.raise(Status::NothingToCheck);
            return Ok(());
        }
        let next =
            next.map_or("no COUNT is left".into(), |next| format!("the next COUNT is {next}"));
        out.note(format_args!("protected {}; {next}", counted(pdus, "SDU")));
        self.capture.map_or(Ok(()), Capture::commit)
    }
}
