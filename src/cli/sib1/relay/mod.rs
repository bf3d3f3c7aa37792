//! `sib1 relay`, and what its two commands share.

mod guard;
mod print;
mod recording;
mod sign;

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use clap::{Args, Subcommand};
use fgauth_core::error::{Error, ParseError, Result};

use self::recording::Recording;
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::service::stopped;
use crate::cli::{Context, interrupt};
use crate::service::Clock;
use crate::service::relay::{Filter, Route, Switch, rls};

#[derive(Subcommand)]
pub(in crate::cli) enum Command {
    /// Stand before a UERANSIM gNB, and sign its SIB1s
    ///
    /// Put the address of --listen in the UE's gnbSearchList. All else passes untouched, and so does
    /// a SIB1 that cannot be signed, with a warning.
    #[command(after_help = "Examples:
  fgauth sib1 relay sign --listen 127.0.0.2 --gnb 127.0.0.1 --key keys
  fgauth sib1 relay sign --listen 127.0.0.2 --gnb 127.0.0.1 --key keys --pcap cell.pcap")]
    Sign(sign::Sign),
    /// Stand before a UERANSIM UE, and show it only the cells that verify
    ///
    /// Put the address of --listen in the UE's gnbSearchList, and no gNB's own. A cell that --plmn or
    /// --cell leaves out is refused. One that passes only through --allow is the UE's last choice.
    #[command(after_help = "Examples:
  fgauth sib1 relay guard --listen 127.0.0.3 --gnb 127.0.0.2 --trust anchor.toml
  fgauth sib1 relay guard --listen 127.0.0.3,127.0.0.5 --gnb 127.0.0.2,127.0.0.4 \\
    --trust anchor.toml --revocations revocations.toml --allow unsigned")]
    Guard(guard::Guard),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Sign(command) => command.run(context),
            Self::Guard(command) => command.run(&mut context.out),
        }
    }
}

#[derive(Args)]
struct RelayArgs {
    /// The IP address at which UEs reach the gNB. The port is 4997 unless given; 0 takes a free one
    #[arg(long, value_name = "ADDR", required = true, value_delimiter = ',', value_parser = parse_address)]
    listen: Vec<SocketAddr>,
    /// The gNB's linkIp, or another relay. For several, give as many of --listen, in the same order
    #[arg(long, value_name = "ADDR", required = true, value_delimiter = ',', value_parser = parse_address)]
    gnb: Vec<SocketAddr>,
    /// Write what passes between the UEs and the relay to a pcap, as it passes; - is stdout
    #[arg(long, value_name = "FILE")]
    pcap: Option<OutputPath>,
    /// Replace an existing pcap
    #[arg(long)]
    force: bool,
}

fn parse_address(text: &str) -> std::result::Result<SocketAddr, ParseError> {
    let text = text.trim();
    let with_usual_port = || text.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, rls::PORT));
    text.parse().or_else(|_| with_usual_port()).map_err(|_| {
        ParseError::new("write an IP address, as in 127.0.0.2, 127.0.0.2:4997 or [::1]:4997")
    })
}

impl RelayArgs {
    fn routes(&self) -> Result<Vec<Route>> {
        let (listens, gnbs) = (self.listen.len(), self.gnb.len());
        if listens != gnbs {
            return Err(Error::input(format!("--listen has {listens} and --gnb {gnbs} addresses"))
                .hint("give each gNB its own --listen, since what a UE sends names no gNB"));
        }
        for (at, gnb) in self.gnb.iter().enumerate() {
            let is_ours = |listen: &SocketAddr| {
                let takes_all = listen.ip().is_unspecified() && gnb.ip().is_loopback();
                listen.port() == gnb.port() && (listen.ip() == gnb.ip() || takes_all)
            };
            if gnb.port() == 0 || gnb.ip().is_unspecified() {
                return Err(Error::input(format!("no gNB can be reached at {gnb}"))
                    .hint("give --gnb the gNB's linkIp"));
            } else if self.listen.iter().any(is_ours) {
                return Err(Error::input(format!("the relay would send to itself at {gnb}"))
                    .hint("give --listen another address than the gNB's, such as 127.0.0.2"));
            } else if self.gnb[..at].contains(gnb) {
                return Err(Error::input(format!("--gnb names {gnb} twice")).hint("name it once"));
            }
        }
        let pairs = self.listen.iter().zip(&self.gnb);
        Ok(pairs.map(|(&listen, &gnb)| Route { listen, gnb }).collect())
    }

    /// Relays until it is told to stop. The filter is made and run on a thread of its own, which
    /// waits for neither the log nor the pcap.
    fn serve<F: Filter>(
        &self,
        routes: &[Route],
        clock: Clock,
        filter: impl FnOnce() -> F + Send,
        out: &mut Output,
    ) -> Result<()> {
        let (mut switch, events) = Switch::bind(routes, clock)?;
        let routes = switch.routes().to_vec();
        let to = self.pcap.as_ref().map(|path| Destination::of(path, self.force));
        let mut recording = to.map(|to| Recording::start(&to, out)).transpose()?;
        switch.tap = recording.as_ref().map(Recording::tap);
        interrupt::defer();
        print::listening(out, &routes)?;

        let counts = std::thread::scope(|scope| {
            let relaying = std::thread::Builder::new()
                .spawn_scoped(scope, move || switch.run(&mut filter(), interrupt::requested))
                .map_err(Error::input)?;
            while !relaying.is_finished() {
                if let Ok(event) = events.recv_timeout(Duration::from_millis(50)) {
                    print::event(out, &routes, event);
                }
                recording.iter_mut().for_each(|recording| recording.report(out));
            }
            relaying.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        events.try_iter().for_each(|event| print::event(out, &routes, event));
        let is_whole = recording.map_or(Ok(()), |recording| recording.finish(out));
        print::summary(out, &counts);
        is_whole.and_then(|()| stopped(out))
    }
}
